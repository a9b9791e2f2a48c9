/* Finds the part of the calling thread's stack that is safe to copy. A signal handler cannot ask
 * libc for the bounds, and the thread may be running on some other stack, such as a coroutine's. */
#pragma once

#include "profiler/kinds/cpu/unwinder.h"
#include "profiler/shared/base/macros.h"

enum {
    OWN_STACK_MAX_COPY_BYTES = 64 << 10
};

/* Once, before the other. False if this kernel cannot tell readable memory from unreadable. */
MUST_USE bool own_stack_prepare(void);

/* The innermost part, where it lies; no bytes if `stack_pointer` is not in the thread's own stack.
 * For a signal handler too, but it changes errno. */
struct stack_copy own_stack_from(uintptr_t stack_pointer);

/* Whether that much lies between `stack_pointer` and the guard page. It too changes errno. */
bool own_stack_has_room(uintptr_t stack_pointer, size_t size_bytes);

/* Finds the callers in a copy of a thread's registers and stack: by .eh_frame for ELF code, by the
 * prolog or epilog for managed code, and by frame pointers otherwise. Resolver's thread only. */
#pragma once

#include "profiler/kinds/cpu/registers.h"
#include "profiler/shared/base/macros.h"
#include "profiler/shared/base/reader.h"
#include "profiler/stacks/addresses.h"

struct stack_copy {
    uintptr_t address; /* where its first byte was */
    struct reader bytes;
    bool is_whole; /* it reaches the thread's first frame */
};

struct unwinder;

/* NULL when out of memory. Any thread. */
MUST_USE struct unwinder *unwinder_create(void);
void unwinder_destroy(struct unwinder *unwinder); /* accepts NULL */

/* The result lives until the next call. Short of the thread's first frame, it ends with ADDRESS_CUT
 * if the copy ran out, and with ADDRESS_UNKNOWN if a caller could not be found. */
struct addresses unwinder_run(struct unwinder *unwinder, const struct registers *registers,
                              const struct stack_copy *stack);

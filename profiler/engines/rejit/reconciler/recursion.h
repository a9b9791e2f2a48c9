/* Keeps a recursion from overflowing its stack in code that we have had compiled. That code has
 * larger frames: probes have locals and make no tail calls, and even unchanged IL starts again at
 * the JIT's first tier. So all of it compares its place on the stack with the thread's window.
 * Past a quarter of the stack, the thread has the methods that recur there reverted, and waits. */
#pragma once

#include "profiler/runtime/app_threads.h"

/* Safe in a probe. `place` is an address in the innermost frame. */
static inline bool recursion_look_is_due(struct app_thread *thread, uintptr_t place)
{
    return !stack_window_holds(&thread->stack, place) &&
           stack_window_is_passed(&thread->stack, place);
}

/* In an ordinary unmanaged call. It waits for half a second at most. */
void recursion_look(struct app_thread *thread, uintptr_t place);

/* The same in the Enter hook of `function`, whose return address lies just below `place`. A hook
 * holds up collections, so it waits for a millisecond, and again in each deeper call. */
void recursion_look_in_hook(struct app_thread *thread, uintptr_t function, uintptr_t place);

/* For the IL of a method that has no probe; see profiler/engines/rejit/rewrite/stack_check.h. */
intptr_t recursion_check(void);
void recursion_wait(void);

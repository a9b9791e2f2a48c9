/* The stretch of a thread's stack in which a call needs no look for recursion; see
 * profiler/engines/rejit/reconciler/recursion.h. It is the top quarter, or a short stretch around
 * the place of the latest look. Only its own thread uses it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stack_window {
    uintptr_t low, span_bytes;
    uintptr_t stack_top, stack_bytes; /* 0 if they are not known, and the window is then endless */
};

/* For the calling thread. May allocate, so never in a probe. */
void stack_window_open(struct stack_window *window);

static inline bool stack_window_holds(const struct stack_window *window, uintptr_t place)
{
    return place - window->low <= window->span_bytes;
}

/* For a place outside the window. True if it lies deeper in the thread's stack, so that a look is
 * due. Otherwise the window follows it. */
bool stack_window_is_passed(struct stack_window *window, uintptr_t place);

/* After a look, each sets how much deeper the next one is due. */
void stack_window_pass(struct stack_window *window, uintptr_t place);
void stack_window_pass_briefly(struct stack_window *window, uintptr_t place);

/* A thread's way down the trees of all captures: a step for each traced call on its stack. */
#pragma once

#include <stdint.h>

enum {
    TRACE_STACK_MAX_STEPS = 512
};

enum step_kind {
    STEP_HIDES, /* a call that belongs to no tree, and so neither do its callees */
    STEP_CUT,   /* a call that has no room in its tree; it hides too */
    STEP_CALL,  /* leaving it ends the call; a step further up holds the tree */
    STEP_RUN,   /* a root, or a stretch of an async call; it holds the tree */
    STEP_TASK,  /* a task that was started at this node is running; it holds the tree */
    STEP_SPENT, /* a run whose call has ended; it hides, and still holds */

    /* These belong to no capture, and their serial is 0. */
    STEP_SCOPE,      /* other work runs from here on, so it hides every tree */
    STEP_ASYNC_CALL, /* see profiler/calls/delays.h; `node` is an invocation's tag */
};

struct trace_step {
    uint32_t node;
    uint16_t serial; /* tells the captures that have used one slot apart */
    uint8_t slot;
    uint8_t kind; /* enum step_kind */
};

struct trace_stack {
    uint32_t depth;
    struct trace_step steps[TRACE_STACK_MAX_STEPS];
};

/* Where to go back to when a call leaves, given the depth before it began. 0 if it added no step.
 */
static inline uint32_t trace_stack_mark(const struct trace_stack *trace_stack,
                                        uint32_t depth_before)
{
    return trace_stack->depth > depth_before ? depth_before + 1 : 0;
}

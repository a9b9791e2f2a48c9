/* The inside of a watch, for watch.c and the watch_*.c beside it. */
#pragma once

#include "profiler/calls/call_capture.h"
#include "profiler/calls/method_context.h"
#include "profiler/calls/trees/tracer.h"
#include "profiler/capture/admission.h"

enum call_state {
    CALL_NONE,
    CALL_TIMED,    /* it matched, and is past a limit */
    CALL_PARKED,   /* its condition needs the outcome */
    CALL_RECORDED, /* its entry is in the ring */
    CALL_CALLEE,   /* an async call that is no more than a node of a tree */
    CALL_PLACE,    /* no call, but a task that is to run below a node */
};

struct open_call {
    uint64_t id;
    struct call_time start;
    /* CALL_PARKED: the memo as a block, then the entry record unless max_events was reached. */
    uint32_t ticket;
    uint16_t row;
    uint8_t state;
    _Atomic uint32_t node; /* in its tree, or NO_NODE */
};

struct watch {
    struct counters counters;
    struct capture *callers_of; /* NULL unless stacks are wanted */
    const struct sieve *sieve;
    struct gate *gates;    /* by row; NULL without a sieve */
    struct tracer *tracer; /* NULL unless trees are wanted */
    uint32_t root_count;
    struct condition *condition;
    struct selection *selection;
    struct parking *parking;
    struct value_limits limits;
    int64_t least_wanted_ns; /* a quicker call fails the condition */
    uint16_t serial;
    uint8_t slot;
    bool with_this, keep_counting, parks_every_call, has_workspaces, has_jit_mask;
    _Alignas(64) struct admission admission;
    _Alignas(64) struct open_call calls[INVOCATION_COUNT];
};

/* One watch's dealings with one call. */
struct task {
    struct watch *watch;
    struct visit *visit;
    uint32_t row;
};

static inline void count(struct task task, enum counter counter, int amount)
{
    counters_add_own(&task.watch->counters, task.visit->thread->number, task.row, counter, amount);
}

static inline void settle(struct task task)
{
    atomic_fetch_add(task.watch->counters.settled, 1);
}

static inline void drop(struct task task)
{
    count(task, COUNTER_DROPPED, 1);
    settle(task);
}

static inline struct open_call *call_of(const struct watch *watch, const struct visit *visit)
{
    return (struct open_call *)&watch->calls[invocation_index(visit->invocation->id)];
}

/* After one watch's long work, the probe leaves before the next of `slots` has its turn. */
static inline bool lets_collector_in(const struct visit *visit, uint32_t slots)
{
    return (slots & (slots - 1)) != 0 && !visit->frame.last_try;
}

static inline uint8_t node_flags(const struct point *point)
{
    return point->awaited ? NODE_AWAITED : point->hands_task ? NODE_HANDS_TASK : 0;
}

/* The slots of the watches that build trees. */
extern _Atomic uint32_t watches_with_trees;

/* For a watch with trees: gives the call its place in one. Whether it is then done with the call.
 */
bool watch_place_callee(struct task task);

/* Control thread, once no probe can see the watch. */
void watch_judge_open_calls(struct watch *watch);

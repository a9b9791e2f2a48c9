/* The inside of a call capture, for call_capture.c and the files that handle entries and exits. */
#pragma once

#include "profiler/calls/call_capture.h"
#include "profiler/calls/method_context.h"
#include "profiler/calls/method_rules.h"
#include "profiler/calls/trees/tracer.h"
#include "profiler/capture/admission.h"

enum call_state {
    CALL_NONE,
    CALL_TIMED,    /* it matched, and is past a limit */
    CALL_PENDING,  /* its condition needs the outcome */
    CALL_RECORDED, /* its entry is in the ring */
    CALL_CALLEE,   /* an async call that is no more than a node of a tree */
    CALL_PLACE,    /* no call, but a task that is to run below a node */
};

struct open_call {
    uint64_t id;
    struct call_time start;
    /* CALL_PENDING: the memo as a block, then the entry record unless max_events was reached. */
    uint32_t ticket;
    uint16_t row;
    uint8_t state;
    _Atomic uint32_t node; /* in its tree, or NO_NODE */
};

struct call_capture {
    struct counters counters;
    struct capture *callers_of; /* NULL unless stacks are wanted */
    const struct prefilter *prefilter;
    struct fast_reject *fast_rejects; /* by row; NULL without a prefilter */
    struct tracer *tracer;            /* NULL unless trees are wanted */
    uint32_t root_count;
    struct condition *condition;
    struct selection *selection;
    const struct method_rules *rules; /* in place of those two and of all limits, or NULL */
    _Atomic uint64_t first_tag;       /* of the requests whose beginning it sees */
    _Atomic int64_t armed_ns;         /* 0 until all its methods are */
    struct pending_entries *pending_entries;
    struct exit_locals *exit_locals; /* NULL unless they are wanted */
    uint32_t max_events;
    struct value_limits limits;
    int64_t least_wanted_ns; /* a quicker call fails the condition */
    uint16_t serial;
    uint8_t slot;
    bool with_this, keep_counting, defers_every_call, has_workspaces, has_jit_mask;
    _Alignas(64) struct admission admission;
    _Alignas(64) struct open_call calls[INVOCATION_COUNT];
};

/* One capture's turn at a probe hit. */
struct capture_turn {
    struct call_capture *capture;
    struct probe_hit *hit;
    uint32_t row;
};

static inline const struct condition *condition_of(struct capture_turn turn)
{
    const struct method_rules *rules = turn.capture->rules;
    return rules ? rules->at[turn.row].condition : turn.capture->condition;
}

static inline const struct selection *selection_of(struct capture_turn turn)
{
    const struct method_rules *rules = turn.capture->rules;
    return rules ? rules->at[turn.row].selection : turn.capture->selection;
}

/* The method's index in those two. */
static inline uint32_t index_of(struct capture_turn turn)
{
    return turn.capture->rules ? 0 : turn.row;
}

static inline bool has_rule(struct capture_turn turn, enum rule_flag flag)
{
    return turn.capture->rules && turn.capture->rules->at[turn.row].flags & flag;
}

static inline bool admits(struct capture_turn turn)
{
    return turn.capture->rules || admission_admit(&turn.capture->admission);
}

static inline void count(struct capture_turn turn, enum counter counter, int amount)
{
    counters_add_own(&turn.capture->counters, turn.hit->thread->number, turn.row, counter, amount);
}

/* With rules, the agent decides what is a match and when the capture has enough. */
static inline void count_match(struct capture_turn turn)
{
    if (!turn.capture->rules)
        count(turn, COUNTER_MATCHED, 1);
}

static inline void settle(struct capture_turn turn)
{
    if (!turn.capture->rules)
        atomic_fetch_add(turn.capture->counters.settled, 1);
}

static inline void drop(struct capture_turn turn)
{
    count(turn, COUNTER_DROPPED, 1);
    settle(turn);
}

static inline struct open_call *call_of(const struct call_capture *capture,
                                        const struct probe_hit *hit)
{
    return (struct open_call *)&capture->calls[invocation_index(hit->invocation->id)];
}

/* After one capture's long work, the probe leaves before the next of `slots` has its turn. */
static inline bool lets_collector_in(const struct probe_hit *hit, uint32_t slots)
{
    return (slots & (slots - 1)) != 0 && !hit->frame.last_try;
}

static inline uint8_t node_flags(const struct method_context *method)
{
    return method->awaited ? NODE_AWAITED : method->hands_task ? NODE_HANDS_TASK : 0;
}

/* The slots of the captures that build trees. */
extern _Atomic uint32_t call_captures_with_trees;

/* For a capture with trees: gives the call its place in one. Whether it is then done with the call.
 */
bool call_capture_place_callee(struct capture_turn turn);

/* Control thread, once no probe can see the capture. */
void call_capture_judge_open_calls(struct call_capture *capture);

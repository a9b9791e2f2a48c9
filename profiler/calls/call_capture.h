/* One capture's view of the calls of its methods: it judges, counts, times and records them.
 * It does not know how a call was noticed, so every engine can drive it.
 *
 * For call trees, watches_dismiss and watches_call_begins may add steps to the thread's trail. The
 * engine takes a trail_mark around them, and gives it to watches_leave however the call leaves. */
#pragma once

#include "profiler/calls/invocations.h"
#include "profiler/calls/progress.h"
#include "profiler/capture/capture.h"
#include "profiler/conditions/condition.h"
#include "profiler/conditions/selection.h"
#include "profiler/runtime/app_threads.h"
#include "profiler/shared/wire/trace.h"

struct watch;

/* Control thread. */
MUST_USE struct watch *watch_create(struct capture *capture,
                                    const struct arguments_request *request, uint32_t method_count,
                                    struct error *err);
/* Before it is published: has it build call trees. The methods that follow those which it was
 * created with are callees. */
MUST_USE bool watch_add_trees(struct watch *watch, const struct trace_request *request,
                              struct error *err);
/* For a watch with trees, a few times a second. */
void watch_send_sums(struct watch *watch);
/* The calls so far, if a gate may have rejected them. Otherwise 0. */
uint64_t watch_count_gated_calls(const struct watch *watch);
/* Some calls of this method cannot be seen. */
void watch_note_partial(struct watch *watch, uint32_t row);
/* Makes it the watch of its slot. */
void watch_publish(struct watch *watch);
/* Takes it from its slot, waits for probes, settles the calls that are still open, and frees it.
 * Accepts NULL, and one that was never published. */
void watch_end(struct watch *watch);

extern struct watch *_Atomic watches[CAPTURE_SLOT_COUNT];

static inline uint32_t lowest_slot(uint32_t slots)
{
    return (uint32_t)__builtin_ctz(slots);
}

/* Control thread. The gate for the slots that are armed now, or NULL. */
const struct gate *watches_gate(const struct point *point);

/* Counts a call for each watch whose condition it plainly fails, and places it in the trees of
 * those for which it is a callee. True if that is all of them; otherwise it sets the slots of
 * those. `arguments` is as for sieve_rejects. */
bool watches_dismiss(const struct point *point, struct app_thread *thread,
                     const void *const *arguments, uint32_t *done_slots);

/* As watches_dismiss where the method is a mere callee to every watch, which needs no arguments.
 * Otherwise it is false, and does nothing. The point is not `awaited`. */
bool watches_place_callee(const struct point *point, struct app_thread *thread);

enum short_way {
    SHORT_WAY_CLOSED,
    SHORT_WAY_TAKEN,
    SHORT_WAY_NEEDS_THREAD, /* the call's values will be kept, so ask for a second round at once */
};

/* For a first round, in place of watches_call_begins. If it is taken, `*call` is the call's id. */
enum short_way watches_begin_briefly(const struct point *point, struct app_thread *thread,
                                     uint64_t *call);
/* For the first round of a return, in place of watches_call_ends. True if the call is closed. */
bool watches_return_briefly(struct app_thread *thread, uint64_t call);

/* Takes the steps from `mark` on off the thread's trail. It comes before watches_call_ends. */
void watches_leave(struct app_thread *thread, uint32_t mark);

/* We have delayed the thread by this much. */
void watches_charge_delay(struct app_thread *thread, int64_t delay_ns);

/* Whether a call that began now would be in some tree. */
bool watches_are_in_tree(struct app_thread *thread);

struct visit;
/* For each of these slots, adds a step with the place of the visit's invocation in that watch's
 * tree. Where it has none, or is NULL, the step hides the tree. */
void watches_resume(const struct visit *visit, uint32_t slots);

/* A probe's run. The rest of this file is for use between app_thread_enter and app_thread_leave. */
struct visit {
    struct app_thread *thread;
    struct frame frame;
    struct progress progress;
    const struct point *point;
    /* On entry it is NULL until a watch wants to see the call's end. */
    struct invocation *invocation;
    bool wants_callers; /* rather than layouts, from its PROBE_WAIT */
    bool end_is_unseen; /* the call goes on, but cannot be followed: the frame has no outcome */
};

/* Opens one if need be. False when too many calls are open. */
bool visit_has_invocation(struct visit *visit);

/* Gives visit->invocation the current place in each tree, until watches_call_lost. */
void watches_keep_place(struct visit *visit);

/* Shows the call to each armed watch that is not among progress.done_slots, and adds it there. One
 * that asks for another round has counted nothing. */
enum probe_reply watches_call_begins(struct visit *visit);
/* Each of these is for the watches of visit->invocation, which the caller closes afterwards. */
enum probe_reply watches_call_ends(struct visit *visit);
/* The call's end will never be seen, by those that have not seen it yet. */
void watches_call_lost(const struct visit *visit);

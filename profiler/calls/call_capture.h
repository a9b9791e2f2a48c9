/* A call capture judges, counts, times and records the calls of its methods.
 * It does not know how a call was noticed, so every engine can drive it.
 *
 * For call trees, call_captures_prefilter and call_captures_call_begins may add steps to the
 * thread's trace stack. The engine takes a trace_stack_mark around them, and gives it to
 * call_captures_leave however the call leaves. */
#pragma once

#include "profiler/calls/invocations.h"
#include "profiler/calls/progress.h"
#include "profiler/capture/capture.h"
#include "profiler/conditions/condition.h"
#include "profiler/conditions/selection.h"
#include "profiler/runtime/app_threads.h"
#include "profiler/shared/wire/trace.h"

struct call_capture;
struct method_rules;
struct throw_part;

/* Control thread. */
MUST_USE struct call_capture *call_capture_create(struct capture *owner,
                                                  const struct arguments_request *request,
                                                  uint32_t method_count, struct error *err);
/* Before it is published: has it build call trees. The methods that follow those which it was
 * created with are callees. */
MUST_USE bool call_capture_add_trees(struct call_capture *capture,
                                     const struct trace_request *request, struct error *err);
/* Before it is published, for one with no condition: `rules` are borrowed until its end. */
MUST_USE bool call_capture_add_rules(struct call_capture *capture, const struct method_rules *rules,
                                     struct error *err);
/* Before it is published: its later rows are watches for WATCH_EXITS. */
MUST_USE bool call_capture_add_exit_locals(struct call_capture *capture, struct error *err);
/* For a capture with trees, a few times a second. */
void call_capture_send_sums(struct call_capture *capture);
/* The calls so far, if the capture has a fast reject. Otherwise 0. */
uint64_t call_capture_count_fast_rejects(const struct call_capture *capture);
/* Some calls of this method cannot be seen. */
void call_capture_note_partial(struct call_capture *capture, uint32_t row);
/* Makes it the capture of its slot. */
void call_capture_publish(struct call_capture *capture);
/* Once all its methods are. A request whose tag is older began before the capture. */
void call_capture_note_armed(struct call_capture *capture);
/* Any thread, in a probe too. See profiler/shared/wire/requests.h. */
uint64_t call_captures_new_tag(void);
/* Takes it from its slot, waits for probes, settles the calls that are still open, and frees it.
 * Accepts NULL, and one that was never published. */
void call_capture_end(struct call_capture *capture);

extern struct call_capture *_Atomic call_captures[CAPTURE_SLOT_COUNT];

static inline uint32_t lowest_slot(uint32_t slots)
{
    return (uint32_t)__builtin_ctz(slots);
}

/* Control thread. The fast reject for the slots that are armed now, or NULL. */
const struct fast_reject *call_captures_fast_reject(const struct method_context *method);

/* Counts a call for each capture whose condition it plainly fails, and places it in the trees of
 * those for which it is a callee. True if that is all of them; otherwise it sets the slots of
 * those. `arguments` is as for prefilter_rejects. */
bool call_captures_prefilter(const struct method_context *method, struct app_thread *thread,
                             const void *const *arguments, uint32_t *done_slots);

/* As call_captures_prefilter where the method is a mere callee to every capture, which needs no
 * arguments. Otherwise it is false, and does nothing. The method is not `awaited`. */
bool call_captures_place_callee(const struct method_context *method, struct app_thread *thread);

enum fast_path {
    FAST_PATH_CLOSED,
    FAST_PATH_TAKEN,
    FAST_PATH_NEEDS_THREAD, /* the call's values will be kept, so ask for a second attempt at once
                             */
};

/* For a first attempt, in place of call_captures_call_begins. If it is taken, `*call` is the call's
 * id. */
enum fast_path call_captures_fast_begin(const struct method_context *method,
                                        struct app_thread *thread, uint64_t *call);
/* For the first attempt of a return, in place of call_captures_call_ends. True if the call is
 * closed. */
bool call_captures_fast_return(struct app_thread *thread, uint64_t call);

/* Takes the steps from `mark` on off the thread's trace stack. It comes before
 * call_captures_call_ends. */
void call_captures_leave(struct app_thread *thread, uint32_t mark);

/* We have delayed the thread by this much. */
void call_captures_charge_delay(struct app_thread *thread, int64_t delay_ns);

/* Whether a call that began now would be in some tree. */
bool call_captures_are_in_tree(struct app_thread *thread);

struct probe_hit;
/* For each of these slots, adds a step with the place of the hit's invocation in that capture's
 * tree. Where it has none, or is NULL, the step hides the tree. */
void call_captures_resume(const struct probe_hit *hit, uint32_t slots);

/* A probe hit is one run of a probe. The rest of this file is for use between app_thread_enter and
 * app_thread_leave. */
struct probe_hit {
    struct app_thread *thread;
    struct frame frame;
    struct progress progress;
    const struct method_context *method;
    /* On entry it is NULL until a capture wants to see the call's end. */
    struct invocation *invocation;
    const struct throw_part *throw; /* for a watch of throws */
    uintptr_t place;      /* an address in the frame, at a call's end and for a watch of exits */
    uint64_t request_tag; /* once a capture with rules has looked for it */
    bool lacks_tag;       /* there may be one, but the wait for its layouts was in vain */
    bool wants_callers;   /* rather than layouts, from its PROBE_WAIT */
    bool end_is_unseen;   /* the call goes on, but cannot be followed: the frame has no outcome */
};

/* Opens one if need be. False when too many calls are open. */
bool hit_has_invocation(struct probe_hit *hit);

/* Gives hit->invocation the current place in each tree, until call_captures_call_lost. */
void call_captures_keep_place(struct probe_hit *hit);

/* Shows the call to each armed capture that is not among progress.done_slots, and adds it there.
 * One that asks for another attempt has counted nothing. */
enum probe_reply call_captures_call_begins(struct probe_hit *hit);
/* The same for a watch of exits: each keeps the values for the end of that call. In a MoveNext,
 * which does not know its call, the id is 0 and they are kept for hit->place. */
enum probe_reply call_captures_keep_locals(struct probe_hit *hit, uint64_t call_id, uint32_t site);
/* Each of these is for the captures of hit->invocation, which the caller closes afterwards. */
enum probe_reply call_captures_call_ends(struct probe_hit *hit);
/* The call's end will never be seen, by those that have not seen it yet. */
void call_captures_call_lost(const struct probe_hit *hit);

/* The probes at a method's entry and exits. */
#include "profiler/probes/gate.h"
#include "profiler/probes/probes.h"
#include "profiler/probes/rounds.h"

/* The IL's `call` is an invocation's id, with a mark of the thread's trail in bits that ids lack.
 */
enum {
    MARK_SHIFT = 16
};
_Static_assert(INVOCATION_COUNT <= 1 << MARK_SHIFT && TRAIL_MAX_STEPS < UINT16_MAX, "both fit");

static uint32_t take_mark(uint64_t *call)
{
    uint32_t mark = (uint16_t)(*call >> MARK_SHIFT);
    *call ^= (uint64_t)mark << MARK_SHIFT;
    return mark;
}

static void put_mark(uint64_t *call, uint32_t mark)
{
    *call |= (uint64_t)mark << MARK_SHIFT;
}

/* Returns the id for the IL to keep. */
static uint64_t keep_if_wanted(struct visit *visit)
{
    struct invocation *invocation = visit->invocation;
    if (invocation->slots == 0) {
        invocation_close(invocation);
        return 0;
    }
    if (visit->point->awaited) {
        invocation->outer_starting_call = visit->thread->starting_call;
        visit->thread->starting_call = invocation->id;
    }
    return invocation->id;
}

/* As sieve_rejects wants them. Without a `this`, the first is some other slot, and is not used. */
static const void *const *arguments_in(const void *const *slots, const struct point *point)
{
    return slots + point->type_argument_count + point->has_this;
}

NEVER_INLINE static enum probe_reply begin_call(const struct point *point, uint64_t *call,
                                                uint64_t *progress, const void *const *slots,
                                                uint32_t dismissed)
{
    struct visit visit = round_begin(point, progress);
    if (!visit.thread)
        return round_register_thread(&visit, progress);
    visit.progress.done_slots |= dismissed;
    visit.frame.thread = slots[0];
    const void *const *values = round_take_type_arguments(&visit, slots + 1);
    visit.frame.self = point->has_this ? values[0] : NULL;
    visit.frame.parameters = values + point->has_this;
    uint32_t mark = take_mark(call), depth = visit.thread->trail.depth;
    visit.invocation = *call ? invocation_from_id(*call) : NULL;

    app_thread_enter(visit.thread);
    enum probe_reply reply = watches_call_begins(&visit);
    app_thread_leave(visit.thread);
    if (visit.invocation)
        *call = reply == PROBE_DONE ? keep_if_wanted(&visit) : visit.invocation->id;
    put_mark(call, mark ? mark : trail_mark(&visit.thread->trail, depth));
    return round_answer(&visit, progress, reply);
}

NEVER_INLINE static enum probe_reply dismiss_or_begin(const struct point *point, uint64_t *call,
                                                      uint64_t *progress, const void *const *slots)
{
    struct app_thread *thread = app_thread_current();
    if (!thread)
        return begin_call(point, call, progress, slots, 0);
    uint32_t dismissed = 0, depth = thread->trail.depth;
    bool is_done = (point->callees && !point->awaited && watches_place_callee(point, thread)) ||
                   watches_dismiss(point, thread, arguments_in(slots, point), &dismissed);
    put_mark(call, trail_mark(&thread->trail, depth));
    return is_done ? PROBE_DONE : begin_call(point, call, progress, slots, dismissed);
}

/* Most calls under a condition end here, so this does as little as it can. */
intptr_t probe_entry(PROBE_PARAMETERS)
{
    /* By a later round the call may have been admitted, and must go on. */
    if (*progress != 0)
        return begin_call(point, call, progress, slots.at, 0);
    struct app_thread *thread = app_thread_hinted();
    if (thread && gate_dismisses(point, thread, arguments_in(slots.at, point)))
        return PROBE_DONE;
    return dismiss_or_begin(point, call, progress, slots.at);
}

/* The kickoff method of an async call is leaving. As a rule MoveNext has taken the call over; it
 * has not if the probes were removed in between. */
static enum probe_reply leave_kickoff(struct visit *visit, uint64_t call)
{
    if (!visit->thread || visit->thread->starting_call != call)
        return PROBE_DONE;
    visit->invocation = invocation_from_id(call);
    visit->thread->starting_call = visit->invocation->outer_starting_call;
    app_thread_enter(visit->thread);
    watches_call_lost(visit);
    app_thread_leave(visit->thread);
    invocation_close(visit->invocation);
    return PROBE_DONE;
}

/* Whether the method, which is leaving, was on the trail and nothing more. */
static inline bool leave_trail(uint64_t *call)
{
    uint32_t mark = take_mark(call);
    if (mark != 0)
        watches_leave(app_thread_current(), mark);
    return *call == 0;
}

intptr_t probe_return(PROBE_PARAMETERS)
{
    if (leave_trail(call))
        return PROBE_DONE;
    struct visit visit = round_begin(point, progress);
    if (point->awaited)
        return leave_kickoff(&visit, *call);
    const void *const *values = round_take_type_arguments(&visit, slots.at);
    visit.frame.result = point->has_result ? values[0] : NULL;
    visit.frame.parameters = values + point->has_result;
    return round_end_call(&visit, call, progress);
}

intptr_t probe_throw(PROBE_PARAMETERS)
{
    if (leave_trail(call))
        return PROBE_DONE;
    struct visit visit = round_begin(point, progress);
    if (point->awaited)
        return leave_kickoff(&visit, *call);
    visit.frame.exception = slots.at[0];
    return round_end_call(&visit, call, progress);
}

/* A shorter way for the calls that one watch times and does not record: those past its limits, and
 * those too quick for its condition. Each function does what the usual way would, or nothing. */
#include "profiler/calls/call_capture_state.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/pending_entries.h"
#include "profiler/os/quick_clock.h"

/* NULL unless the slots are one, and its watch has no trees. */
static struct watch *sole_watch(uint32_t slots)
{
    struct watch *watch = slots && !(slots & (slots - 1)) ? watches[lowest_slot(slots)] : NULL;
    return watch && !watch->tracer ? watch : NULL;
}

static uint64_t start_timing(struct watch *watch, const struct point *point,
                             struct app_thread *thread)
{
    struct invocation *invocation = invocation_open(point);
    if (!invocation)
        return 0;
    delays_start_call(thread, invocation);
    uint16_t row = point->rows[watch->slot];
    counters_add_own(&watch->counters, thread->number, row, COUNTER_CALLS, 1);
    counters_add_own(&watch->counters, thread->number, row, COUNTER_MATCHED, 1);
    counters_add_own(&watch->counters, thread->number, row, COUNTER_SKIPPED, 1);
    counters_add_own(&watch->counters, thread->number, row, COUNTER_IN_FLIGHT, 1);

    uint64_t id = atomic_load_explicit(&invocation->id, memory_order_relaxed);
    struct open_call *call = &watch->calls[invocation_index(id)];
    call->id = id;
    call->row = row;
    call->state = CALL_TIMED;
    atomic_store_explicit(&call->node, NO_NODE, memory_order_relaxed);
    invocation_add_slot(invocation, watch->slot);
    call->start = delays_time_of(invocation, quick_clock_ns());
    return id;
}

enum short_way watches_begin_briefly(const struct point *point, struct app_thread *thread,
                                     uint64_t *call)
{
    if (!point->sees_end || point->awaited)
        return SHORT_WAY_CLOSED;
    enum short_way way = SHORT_WAY_CLOSED;
    app_thread_enter(thread);
    struct watch *watch = sole_watch(point->armed);
    if (watch && watch->parks_every_call)
        way = SHORT_WAY_NEEDS_THREAD;
    else if (watch && watch->keep_counting && !watch->condition &&
             admission_would_refuse(&watch->admission) &&
             (*call = start_timing(watch, point, thread)) != 0)
        way = SHORT_WAY_TAKEN;
    app_thread_leave(thread);
    return way;
}

static bool finish(struct watch *watch, const struct app_thread *thread,
                   const struct invocation *invocation, int64_t now_ns)
{
    struct open_call *call = &watch->calls[invocation_index(invocation->id)];
    struct call_time end = delays_time_of(invocation, now_ns);
    int64_t duration_ns = delays_own_duration_ns(&call->start, &end);
    if (call->state == CALL_TIMED)
        counters_add_duration(&watch->counters, thread->number, call->row, (uint64_t)duration_ns);
    else if (call->state == CALL_PARKED &&
             MAX_OF(duration_ns, now_ns - call->start.most_ns) < watch->least_wanted_ns)
        parking_release(watch->parking, call->ticket);
    else
        return false;
    call->state = CALL_NONE;
    counters_add_own(&watch->counters, thread->number, call->row, COUNTER_IN_FLIGHT, -1);
    return true;
}

bool watches_return_briefly(struct app_thread *thread, uint64_t call)
{
    int64_t now_ns = quick_clock_ns();
    struct invocation *invocation = invocation_from_id(call);
    if (!invocation || invocation->thread != thread)
        return false;
    app_thread_enter(thread);
    struct watch *watch = sole_watch(invocation->slots);
    bool is_done = watch && finish(watch, thread, invocation, now_ns);
    app_thread_leave(thread);
    if (is_done)
        invocation_close(invocation);
    else
        invocation->end = delays_time_of(invocation, now_ns);
    return is_done;
}

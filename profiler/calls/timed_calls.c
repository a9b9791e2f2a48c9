/* A shorter way for the calls that one capture times and does not record: those past its limits,
 * and those too quick for its condition. Each function does what the usual way would, or nothing.
 */
#include "profiler/calls/call_capture_state.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/pending_entries.h"
#include "profiler/os/quick_clock.h"

/* NULL unless the slots are one, and its capture has no trees. */
static struct call_capture *sole_capture(uint32_t slots)
{
    struct call_capture *capture =
        slots && !(slots & (slots - 1)) ? call_captures[lowest_slot(slots)] : NULL;
    return capture && !capture->tracer ? capture : NULL;
}

static uint64_t start_timing(struct call_capture *capture, const struct method_context *method,
                             struct app_thread *thread)
{
    struct invocation *invocation = invocation_open(method);
    if (!invocation)
        return 0;
    delays_start_call(thread, invocation);
    uint16_t row = method->rows[capture->slot];
    counters_add_own(&capture->counters, thread->number, row, COUNTER_CALLS, 1);
    counters_add_own(&capture->counters, thread->number, row, COUNTER_MATCHED, 1);
    counters_add_own(&capture->counters, thread->number, row, COUNTER_SKIPPED, 1);
    counters_add_own(&capture->counters, thread->number, row, COUNTER_IN_FLIGHT, 1);

    uint64_t id = atomic_load_explicit(&invocation->id, memory_order_relaxed);
    struct open_call *call = &capture->calls[invocation_index(id)];
    call->id = id;
    call->row = row;
    call->state = CALL_TIMED;
    atomic_store_explicit(&call->node, NO_NODE, memory_order_relaxed);
    invocation_add_slot(invocation, capture->slot);
    call->start = delays_time_of(invocation, quick_clock_ns());
    return id;
}

enum fast_path call_captures_fast_begin(const struct method_context *method,
                                        struct app_thread *thread, uint64_t *call)
{
    if (!method->sees_end || method->awaited)
        return FAST_PATH_CLOSED;
    enum fast_path way = FAST_PATH_CLOSED;
    app_thread_enter(thread);
    struct call_capture *capture = sole_capture(method->armed);
    if (capture && capture->defers_every_call)
        way = FAST_PATH_NEEDS_THREAD;
    else if (capture && capture->keep_counting && !capture->condition &&
             admission_would_refuse(&capture->admission) &&
             (*call = start_timing(capture, method, thread)) != 0)
        way = FAST_PATH_TAKEN;
    app_thread_leave(thread);
    return way;
}

static bool finish(struct call_capture *capture, const struct app_thread *thread,
                   const struct invocation *invocation, int64_t now_ns)
{
    struct open_call *call = &capture->calls[invocation_index(invocation->id)];
    struct call_time end = delays_time_of(invocation, now_ns);
    int64_t duration_ns = delays_own_duration_ns(&call->start, &end);
    if (call->state == CALL_TIMED)
        counters_add_duration(&capture->counters, thread->number, call->row, (uint64_t)duration_ns);
    else if (call->state == CALL_PENDING &&
             MAX_OF(duration_ns, now_ns - call->start.most_ns) < capture->least_wanted_ns)
        pending_entries_release(capture->pending_entries, call->ticket);
    else
        return false;
    call->state = CALL_NONE;
    counters_add_own(&capture->counters, thread->number, call->row, COUNTER_IN_FLIGHT, -1);
    return true;
}

bool call_captures_fast_return(struct app_thread *thread, uint64_t call)
{
    int64_t now_ns = quick_clock_ns();
    struct invocation *invocation = invocation_from_id(call);
    if (!invocation || invocation->thread != thread)
        return false;
    app_thread_enter(thread);
    struct call_capture *capture = sole_capture(invocation->slots);
    bool is_done = capture && finish(capture, thread, invocation, now_ns);
    app_thread_leave(thread);
    if (is_done)
        invocation_close(invocation);
    else
        invocation->end = delays_time_of(invocation, now_ns);
    return is_done;
}

/* The probes at a method's entry and exits. */
#include "profiler/calls/attempt.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/fast_reject.h"
#include "profiler/calls/overhead.h"
#include "profiler/engines/rejit/probes/probes.h"
#include "profiler/engines/rejit/reconciler/recursion.h"

/* The IL's `call` is an invocation's id, with a mark of the thread's trace stack and
 * CALL_IS_AWAITING in bits that ids lack. */
enum {
    MARK_SHIFT = 16,
    /* The runtime dispatches an exception on top of the stack of the one before, which takes far
     * more than this. One exception's filters and handlers run within this of each other, or the
     * handlers further down. */
    SAME_DISPATCH_BYTES = 1024,
};
_Static_assert(INVOCATION_COUNT <= CALL_IS_AWAITING && TRACE_STACK_MAX_STEPS < UINT16_MAX &&
                   CALL_TRACE_MARK == (uint64_t)UINT16_MAX << MARK_SHIFT,
               "all three fit");

static uint32_t take_mark(uint64_t *call)
{
    uint32_t mark = (uint16_t)(*call >> MARK_SHIFT);
    *call &= ~(CALL_TRACE_MARK | CALL_IS_AWAITING);
    return mark;
}

static void put_mark(uint64_t *call, uint32_t mark)
{
    *call |= (uint64_t)mark << MARK_SHIFT;
}

/* Returns the id for the IL to keep. */
static uint64_t keep_if_wanted(struct probe_hit *hit)
{
    struct invocation *invocation = hit->invocation;
    if (invocation->slots == 0) {
        invocation_close(invocation);
        return 0;
    }
    if (hit->method->has_state_machine) {
        invocation->outer_starting_call = hit->thread->starting_call;
        hit->thread->starting_call = invocation->id;
    }
    uint64_t id = invocation->id;
    if (hit->method->is_runtime_async)
        invocation_release(invocation);
    return id;
}

/* As prefilter_rejects wants them. Without a `this`, the first is some other slot, and is not used.
 */
static const void *const *arguments_in(const void *const *slots,
                                       const struct method_context *method)
{
    return slots + method->type_argument_count + method->has_this;
}

/* A step makes each await of a runtime-async method allocate a task, so there it is added only
 * where trees need one anyway, or delays are to be expected. */
static bool is_worth_a_step(const struct probe_hit *hit)
{
    return !hit->method->is_runtime_async || hit->method->traced || delays_are_recent();
}

/* A returned task is read by the method's layouts. By then its work has begun, and a wait could not
 * be told from that work's time. */
static enum probe_reply show_beginning(struct probe_hit *hit)
{
    if (hit->method->returned_task != NO_TASK && !values_are_laid_out(&hit->frame))
        return PROBE_WAIT;
    return call_captures_call_begins(hit);
}

NEVER_INLINE static enum probe_reply begin_call(const struct method_context *method, uint64_t *call,
                                                uint64_t *progress, const void *const *slots,
                                                uint32_t dismissed)
{
    struct probe_hit hit = attempt_begin(method, progress);
    if (!hit.thread)
        return attempt_register_thread(&hit, progress);
    hit.progress.done_slots |= dismissed;
    hit.frame.thread = slots[0];
    const void *const *values = attempt_take_type_arguments(&hit, slots + 1);
    hit.frame.self = method->has_this ? values[0] : NULL;
    hit.frame.parameters = values + method->has_this;
    uint32_t mark = take_mark(call), depth = hit.thread->trace_stack.depth;
    hit.invocation = *call ? invocation_from_id(*call) : NULL;

    app_thread_enter(hit.thread);
    enum probe_reply reply = show_beginning(&hit);
    app_thread_leave(hit.thread);
    if (hit.invocation && method->awaited && *call == 0 && is_worth_a_step(&hit))
        delays_run_call(hit.thread, hit.invocation);
    if (hit.invocation)
        *call = reply == PROBE_DONE ? keep_if_wanted(&hit) : hit.invocation->id;
    put_mark(call, mark ? mark : trace_stack_mark(&hit.thread->trace_stack, depth));
    return attempt_answer(&hit, progress, reply);
}

/* If this call is not followed, its state machine would take over an outer call that has yet to
 * start its own. So that one is left to the task that it returns. */
static void note_reentry(const struct method_context *method, const struct app_thread *thread)
{
    struct invocation *outer = invocation_from_id(thread->starting_call);
    if (outer && outer->method == method)
        outer->was_reentered = true;
}

NEVER_INLINE static enum probe_reply dismiss_or_begin(const struct method_context *method,
                                                      uint64_t *call, uint64_t *progress,
                                                      const void *const *slots)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    struct app_thread *thread = app_thread_current();
    if (!thread)
        return begin_call(method, call, progress, slots, 0);
    if (method->may_reenter)
        note_reentry(method, thread);
    if (recursion_look_is_due(thread, (uintptr_t)progress))
        return progress_wait_for(progress, (struct progress){0}, WAIT_FOR_REVERT);
    if (method->armed == 0)
        return PROBE_DONE;
    enum fast_path way =
        method->traced ? FAST_PATH_CLOSED : call_captures_fast_begin(method, thread, call);
    if (way != FAST_PATH_CLOSED)
        return way == FAST_PATH_TAKEN ? PROBE_DONE : progress_again(progress, (struct progress){0});
    uint32_t dismissed = 0, depth = thread->trace_stack.depth;
    bool is_done =
        (method->callees && !method->awaited && call_captures_place_callee(method, thread)) ||
        call_captures_prefilter(method, thread, arguments_in(slots, method), &dismissed);
    put_mark(call, trace_stack_mark(&thread->trace_stack, depth));
    return is_done ? PROBE_DONE : begin_call(method, call, progress, slots, dismissed);
}

NEVER_INLINE static enum probe_reply go_on_beginning(const struct method_context *method,
                                                     uint64_t *call, uint64_t *progress,
                                                     const void *const *slots)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    if (method->armed == 0 && *call == 0)
        return progress_done(progress);
    return begin_call(method, call, progress, slots, 0);
}

/* Most calls under a condition end here, so this does as little as it can. */
PROBE(probe_entry)
{
    /* By a later attempt the call may have been admitted, and must go on. */
    if (*progress != 0)
        return go_on_beginning(method, call, progress, slots);
    struct app_thread *thread = app_thread_hinted();
    if (thread && stack_window_holds(&thread->stack, (uintptr_t)progress) &&
        fast_reject_call(method, thread, arguments_in(slots, method)))
        return PROBE_DONE;
    return dismiss_or_begin(method, call, progress, slots);
}

/* To its captures, each pass of a line is a call whose end is not seen. The IL's `call` is that of
 * the method's own probes. */
PROBE(probe_line)
{
    uint64_t no_call = 0;
    return probe_entry_body(method, &no_call, progress, slots);
}

PROBE(probe_tag)
{
    return method->tagging ? (intptr_t)call_captures_new_tag() : 0;
}

/* A source's GetResult runs this whether or not any capture is armed for it. */
PROBE(probe_source_entry)
{
    enum probe_reply reply = *progress != 0       ? go_on_beginning(method, call, progress, slots)
                             : method->armed != 0 ? dismiss_or_begin(method, call, progress, slots)
                                                  : PROBE_DONE;
    if (reply == PROBE_DONE) {
        uint32_t mark = take_mark(call);
        source_consumed(method, call, slots);
        put_mark(call, mark);
    }
    return reply;
}

/* The kickoff method of a state machine is leaving. As a rule MoveNext has taken the call over. It
 * has not if the method has code of its own, as in F#, or if the probes were removed in between.
 * A runtime-async call has been taken, and closed, if its captures ended while it was suspended. */
static bool is_taken_over(const struct method_context *method, uint64_t call, uint64_t progress)
{
    if (method->is_runtime_async && progress == 0)
        return !invocation_claim(call);
    if (!method->has_state_machine || progress != 0)
        return false;
    struct app_thread *thread = app_thread_current();
    if (!thread || thread->starting_call != call)
        return true;
    thread->starting_call = invocation_from_id(call)->outer_starting_call;
    return false;
}

/* Whether the method, which is leaving, was on the trace stack and nothing more. */
static inline bool pop_trace_stack(uint64_t *call)
{
    uint32_t mark = take_mark(call);
    if (mark != 0)
        call_captures_leave(app_thread_current(), mark);
    return *call == 0;
}

static enum probe_reply end_call(struct probe_hit *hit, uint64_t *call, uint64_t *progress)
{
    enum probe_reply reply =
        hit->method->gives_source_result ? source_answered(hit, *call, progress) : PROBE_DONE;
    return reply == PROBE_DONE ? attempt_end_call(hit, call, progress) : reply;
}

/* Its steps stay on the trace stack meanwhile, so that the call is charged with the waits. */
NEVER_INLINE static enum probe_reply return_task(const struct method_context *method,
                                                 uint64_t *call, uint64_t *progress,
                                                 const void *const *slots)
{
    uint32_t mark = take_mark(call);
    enum probe_reply reply = *call == 0 || is_taken_over(method, *call, *progress)
                                 ? PROBE_DONE
                                 : task_returned(method, call, progress, slots);
    put_mark(call, mark);
    if (reply == PROBE_DONE)
        pop_trace_stack(call);
    return reply;
}

PROBE(probe_return)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    if (method->returned_task != NO_TASK)
        return return_task(method, call, progress, slots);
    if (pop_trace_stack(call) || is_taken_over(method, *call, *progress))
        return progress_done(progress);
    struct app_thread *thread =
        *progress || method->gives_source_result ? NULL : app_thread_hinted();
    if (thread && call_captures_fast_return(thread, *call)) {
        *call = 0;
        return PROBE_DONE;
    }
    struct probe_hit hit = attempt_begin(method, progress);
    const void *const *values = attempt_take_type_arguments(&hit, slots);
    hit.end_is_unseen = method->has_state_machine;
    hit.frame.result = method->has_result ? values[0] : NULL;
    hit.frame.parameters = values + method->has_result;
    return end_call(&hit, call, progress);
}

PROBE(probe_awaiting)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    pop_trace_stack(call);
    *call |= CALL_IS_AWAITING;
    return PROBE_DONE;
}

PROBE(probe_awaited)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    take_mark(call);
    const struct probe_hit hit = {.thread = app_thread_current_or_new(),
                                  .method = method,
                                  .invocation = invocation_claim(*call)};
    if (hit.thread)
        put_mark(call, attempt_resume_call(&hit));
    if (hit.invocation)
        invocation_release(hit.invocation);
    return PROBE_DONE;
}

/* Exceptions
 *
 * A `finally` that runs for one exception can throw another. That one passes our filter too, and
 * may then leave in place of the first, or be replaced by a third that is caught. The IL keeps the
 * latest few. Each is dispatched further down the stack than those that are still in flight, and
 * our handler runs from the dispatch of the one that leaves. */

/* The index of the latest whose dispatch lies above this place on the stack. */
static uint32_t latest_above(const struct invocation *invocation, uintptr_t place)
{
    uint32_t index = 0;
    while (index < invocation->exception_count && invocation->exception_places[index] <= place)
        index++;
    return index;
}

static void keep_exceptions(struct invocation *invocation, const void *const *slots)
{
    const void *kept[PROBE_EXCEPTION_COUNT] = {NULL};
    uintptr_t places[PROBE_EXCEPTION_COUNT] = {(uintptr_t)slots};
    uint32_t count = 1;
    for (uint32_t i = latest_above(invocation, places[0] + SAME_DISPATCH_BYTES);
         i < invocation->exception_count && count < PROBE_EXCEPTION_COUNT; i++) {
        kept[count] = *(const void *const *)slots[i];
        places[count++] = invocation->exception_places[i];
    }
    for (uint32_t i = 0; i < PROBE_EXCEPTION_COUNT; i++)
        *(const void **)slots[i] = kept[i];
    memcpy(invocation->exception_places, places, sizeof places);
    invocation->exception_count = count;
}

PROBE(probe_filter)
{
    uint64_t id = *call & ~(CALL_TRACE_MARK | CALL_IS_AWAITING);
    struct invocation *invocation =
        method->is_runtime_async ? invocation_claim(id) : invocation_from_id(id);
    if (invocation)
        keep_exceptions(invocation, slots);
    if (invocation && method->is_runtime_async)
        invocation_release(invocation);
    return PROBE_DONE;
}

PROBE(probe_throw)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    if (pop_trace_stack(call) || is_taken_over(method, *call, *progress))
        return progress_done(progress);
    const struct invocation *invocation = invocation_from_id(*call);
    if (!invocation)
        return progress_done(progress);
    struct probe_hit hit = attempt_begin(method, progress);
    uint32_t index = latest_above(invocation, (uintptr_t)slots - SAME_DISPATCH_BYTES);
    bool is_kept = index < invocation->exception_count;
    hit.frame.exception = slots[is_kept ? index : 0];
    hit.frame.outcome_place = is_kept ? OUTCOME_HERE : OUTCOME_FORGOTTEN;
    return end_call(&hit, call, progress);
}

/* What a capture does with the calls that it does not record: those that its prefilter rejects, and
 * the callees in its trees. */
#include "profiler/calls/call_capture_state.h"
#include "profiler/calls/delays.h"
#include "profiler/conditions/prefilter.h"
#include "profiler/os/quick_clock.h"

static bool may_be_root(const struct call_capture *capture, const struct app_thread *thread,
                        uint32_t row)
{
    return row < capture->root_count && !tracer_is_below_cut(capture->tracer, &thread->trace_stack);
}

/* Gives a call that is not awaited its place in a tree, if it has one. */
static inline bool place_below_current(const struct call_capture *capture,
                                       const struct method_context *method,
                                       struct app_thread *thread, uint32_t row)
{
    uint32_t parent = tracer_current(capture->tracer, &thread->trace_stack);
    if (parent == NO_NODE && row >= capture->root_count)
        tracer_leave_out(capture->tracer, (uint16_t)row);
    return parent != NO_NODE && (method->sees_end || method->hands_task) &&
           tracer_begin_callee(capture->tracer, &thread->trace_stack, parent, (uint16_t)row,
                               node_flags(method)) != NO_NODE;
}

/* Whether the capture is then done with the call. */
static bool place_callee(const struct call_capture *capture, const struct method_context *method,
                         struct app_thread *thread, uint32_t row)
{
    return place_below_current(capture, method, thread, row) || !may_be_root(capture, thread, row);
}

/* The same for one that is awaited, which needs an invocation to be found again. */
static bool place_awaited_callee(struct capture_turn turn)
{
    struct call_capture *capture = turn.capture;
    struct trace_stack *trace_stack = &turn.hit->thread->trace_stack;
    uint32_t parent = tracer_current(capture->tracer, trace_stack), node = NO_NODE;
    if (parent == NO_NODE)
        return place_callee(capture, turn.hit->method, turn.hit->thread, turn.row);
    struct call_time start = {0};
    if (hit_has_invocation(turn.hit)) {
        start = delays_time_of(turn.hit->invocation, quick_clock_ns());
        node = tracer_begin_awaited(capture->tracer, trace_stack, parent, (uint16_t)turn.row,
                                    start.own_ns);
    } else {
        tracer_cut_callee(capture->tracer, trace_stack, parent);
    }
    if (node == NO_NODE)
        return !may_be_root(capture, turn.hit->thread, turn.row);
    *call_of(capture, turn.hit) =
        (struct open_call){.start = start, .state = CALL_CALLEE, .node = node};
    invocation_add_slot(turn.hit->invocation, capture->slot);
    return true;
}

bool call_capture_place_callee(struct capture_turn turn)
{
    return turn.hit->method->awaited
               ? place_awaited_callee(turn)
               : place_callee(turn.capture, turn.hit->method, turn.hit->thread, turn.row);
}

static bool dismiss(const struct call_capture *capture, const struct method_context *method,
                    struct app_thread *thread, const void *const *arguments)
{
    uint32_t row = method->rows[capture->slot];
    if (capture->tracer) {
        if (method->awaited && tracer_current(capture->tracer, &thread->trace_stack) != NO_NODE)
            return false;
        if (place_callee(capture, method, thread, row))
            return true;
    }
    if (!capture->prefilter || !prefilter_rejects(capture->prefilter, row, arguments))
        return false;
    counters_add_own(&capture->counters, thread->number, row, COUNTER_CALLS, 1);
    return true;
}

bool call_captures_prefilter(const struct method_context *method, struct app_thread *thread,
                             const void *const *arguments, uint32_t *done_slots)
{
    app_thread_enter(thread);
    uint32_t armed = method->armed, done = 0;
    for (uint32_t todo = armed; todo; todo &= todo - 1) {
        const struct call_capture *capture = call_captures[lowest_slot(todo)];
        if (capture && dismiss(capture, method, thread, arguments))
            done |= UINT32_C(1) << capture->slot;
    }
    app_thread_leave(thread);
    *done_slots = done;
    return done == armed;
}

/* A slot's bit in `callees` goes before its capture does, so one that is seen here is that
 * capture's.
 */
bool call_captures_place_callee(const struct method_context *method, struct app_thread *thread)
{
    app_thread_enter(thread);
    uint32_t callees = method->callees;
    bool is_callee = method->armed == callees;
    for (uint32_t todo = is_callee ? callees : 0; todo; todo &= todo - 1) {
        const struct call_capture *capture = call_captures[lowest_slot(todo)];
        if (capture)
            place_below_current(capture, method, thread, method->rows[capture->slot]);
    }
    app_thread_leave(thread);
    return is_callee;
}

/* NULL unless the slot's capture builds trees. */
static struct tracer *tracer_in(uint32_t slot)
{
    const struct call_capture *capture = call_captures[slot];
    return capture ? capture->tracer : NULL;
}

void call_captures_resume(const struct probe_hit *hit, uint32_t slots)
{
    struct trace_stack *trace_stack = &hit->thread->trace_stack;
    app_thread_enter(hit->thread);
    for (uint32_t todo = slots; todo; todo &= todo - 1) {
        const struct call_capture *capture = call_captures[lowest_slot(todo)];
        if (!capture || !capture->tracer)
            continue;
        if (hit->invocation && hit->invocation->slots >> capture->slot & 1)
            tracer_resume(capture->tracer, trace_stack,
                          call_of(capture, hit)->state == CALL_PLACE ? STEP_TASK : STEP_RUN,
                          &call_of(capture, hit)->node);
        else
            tracer_hide(capture->tracer, trace_stack);
    }
    app_thread_leave(hit->thread);
}

bool call_captures_are_in_tree(struct app_thread *thread)
{
    bool is_in_tree = false;
    app_thread_enter(thread);
    for (uint32_t todo = thread->trace_stack.depth > 0 ? call_captures_with_trees : 0; todo;
         todo &= todo - 1) {
        const struct tracer *tracer = tracer_in(lowest_slot(todo));
        is_in_tree |= tracer && tracer_current(tracer, &thread->trace_stack) != NO_NODE;
    }
    app_thread_leave(thread);
    return is_in_tree;
}

void call_captures_keep_place(struct probe_hit *hit)
{
    for (uint32_t todo = call_captures_with_trees; todo; todo &= todo - 1) {
        struct call_capture *capture = call_captures[lowest_slot(todo)];
        uint32_t node = capture && capture->tracer
                            ? tracer_keep_place(capture->tracer, &hit->thread->trace_stack)
                            : NO_NODE;
        if (node == NO_NODE)
            continue;
        *call_of(capture, hit) = (struct open_call){.state = CALL_PLACE, .node = node};
        invocation_add_slot(hit->invocation, capture->slot);
    }
}

void call_captures_charge_delay(struct app_thread *thread, int64_t delay_ns)
{
    app_thread_enter(thread);
    for (uint32_t i = 0; i < thread->trace_stack.depth; i++) {
        struct tracer *tracer = tracer_in(thread->trace_stack.steps[i].slot);
        if (tracer)
            tracer_charge_delay(tracer, thread->trace_stack.steps[i], delay_ns);
    }
    app_thread_leave(thread);
}

void call_captures_leave(struct app_thread *thread, uint32_t mark)
{
    struct trace_stack *trace_stack = &thread->trace_stack;
    app_thread_enter(thread);
    while (trace_stack->depth >= mark) {
        struct trace_step step = trace_stack->steps[--trace_stack->depth];
        struct tracer *tracer = tracer_in(step.slot);
        if (tracer)
            tracer_leave(tracer, step);
    }
    app_thread_leave(thread);
}

/* What a watch does with the calls that it does not record: those that its sieve rejects, and the
 * callees in its trees. */
#include "profiler/calls/call_capture_state.h"
#include "profiler/calls/delays.h"
#include "profiler/conditions/prefilter.h"
#include "profiler/os/quick_clock.h"

static bool may_be_root(const struct watch *watch, const struct app_thread *thread, uint32_t row)
{
    return row < watch->root_count && !tracer_is_below_cut(watch->tracer, &thread->trail);
}

/* Gives a call that is not awaited its place in a tree, if it has one. */
static inline bool place_below_current(const struct watch *watch, const struct point *point,
                                       struct app_thread *thread, uint32_t row)
{
    uint32_t parent = tracer_current(watch->tracer, &thread->trail);
    if (parent == NO_NODE && row >= watch->root_count)
        tracer_leave_out(watch->tracer, (uint16_t)row);
    return parent != NO_NODE && (point->sees_end || point->hands_task) &&
           tracer_begin_callee(watch->tracer, &thread->trail, parent, (uint16_t)row,
                               node_flags(point)) != NO_NODE;
}

/* Whether the watch is then done with the call. */
static bool place_callee(const struct watch *watch, const struct point *point,
                         struct app_thread *thread, uint32_t row)
{
    return place_below_current(watch, point, thread, row) || !may_be_root(watch, thread, row);
}

/* The same for one that is awaited, which needs an invocation to be found again. */
static bool place_awaited_callee(struct task task)
{
    struct watch *watch = task.watch;
    struct trail *trail = &task.visit->thread->trail;
    uint32_t parent = tracer_current(watch->tracer, trail), node = NO_NODE;
    if (parent == NO_NODE)
        return place_callee(watch, task.visit->point, task.visit->thread, task.row);
    struct call_time start = {0};
    if (visit_has_invocation(task.visit)) {
        start = delays_time_of(task.visit->invocation, quick_clock_ns());
        node = tracer_begin_awaited(watch->tracer, trail, parent, (uint16_t)task.row, start.own_ns);
    } else {
        tracer_cut_callee(watch->tracer, trail, parent);
    }
    if (node == NO_NODE)
        return !may_be_root(watch, task.visit->thread, task.row);
    *call_of(watch, task.visit) =
        (struct open_call){.start = start, .state = CALL_CALLEE, .node = node};
    invocation_add_slot(task.visit->invocation, watch->slot);
    return true;
}

bool watch_place_callee(struct task task)
{
    return task.visit->point->awaited
               ? place_awaited_callee(task)
               : place_callee(task.watch, task.visit->point, task.visit->thread, task.row);
}

static bool dismiss(const struct watch *watch, const struct point *point, struct app_thread *thread,
                    const void *const *arguments)
{
    uint32_t row = point->rows[watch->slot];
    if (watch->tracer) {
        if (point->awaited && tracer_current(watch->tracer, &thread->trail) != NO_NODE)
            return false;
        if (place_callee(watch, point, thread, row))
            return true;
    }
    if (!watch->sieve || !sieve_rejects(watch->sieve, row, arguments))
        return false;
    counters_add_own(&watch->counters, thread->number, row, COUNTER_CALLS, 1);
    return true;
}

bool watches_dismiss(const struct point *point, struct app_thread *thread,
                     const void *const *arguments, uint32_t *done_slots)
{
    app_thread_enter(thread);
    uint32_t armed = point->armed, done = 0;
    for (uint32_t todo = armed; todo; todo &= todo - 1) {
        const struct watch *watch = watches[lowest_slot(todo)];
        if (watch && dismiss(watch, point, thread, arguments))
            done |= UINT32_C(1) << watch->slot;
    }
    app_thread_leave(thread);
    *done_slots = done;
    return done == armed;
}

/* A slot's bit in `callees` goes before its watch does, so one that is seen here is that watch's.
 */
bool watches_place_callee(const struct point *point, struct app_thread *thread)
{
    app_thread_enter(thread);
    uint32_t callees = point->callees;
    bool is_callee = point->armed == callees;
    for (uint32_t todo = is_callee ? callees : 0; todo; todo &= todo - 1) {
        const struct watch *watch = watches[lowest_slot(todo)];
        if (watch)
            place_below_current(watch, point, thread, point->rows[watch->slot]);
    }
    app_thread_leave(thread);
    return is_callee;
}

/* NULL unless the slot's watch builds trees. */
static struct tracer *tracer_in(uint32_t slot)
{
    const struct watch *watch = watches[slot];
    return watch ? watch->tracer : NULL;
}

void watches_resume(const struct visit *visit, uint32_t slots)
{
    struct trail *trail = &visit->thread->trail;
    app_thread_enter(visit->thread);
    for (uint32_t todo = slots; todo; todo &= todo - 1) {
        const struct watch *watch = watches[lowest_slot(todo)];
        if (!watch || !watch->tracer)
            continue;
        if (visit->invocation && visit->invocation->slots >> watch->slot & 1)
            tracer_resume(watch->tracer, trail,
                          call_of(watch, visit)->state == CALL_PLACE ? STEP_TASK : STEP_RUN,
                          &call_of(watch, visit)->node);
        else
            tracer_hide(watch->tracer, trail);
    }
    app_thread_leave(visit->thread);
}

bool watches_are_in_tree(struct app_thread *thread)
{
    bool is_in_tree = false;
    app_thread_enter(thread);
    for (uint32_t todo = thread->trail.depth > 0 ? watches_with_trees : 0; todo; todo &= todo - 1) {
        const struct tracer *tracer = tracer_in(lowest_slot(todo));
        is_in_tree |= tracer && tracer_current(tracer, &thread->trail) != NO_NODE;
    }
    app_thread_leave(thread);
    return is_in_tree;
}

void watches_keep_place(struct visit *visit)
{
    for (uint32_t todo = watches_with_trees; todo; todo &= todo - 1) {
        struct watch *watch = watches[lowest_slot(todo)];
        uint32_t node = watch && watch->tracer
                            ? tracer_keep_place(watch->tracer, &visit->thread->trail)
                            : NO_NODE;
        if (node == NO_NODE)
            continue;
        *call_of(watch, visit) = (struct open_call){.state = CALL_PLACE, .node = node};
        invocation_add_slot(visit->invocation, watch->slot);
    }
}

void watches_charge_delay(struct app_thread *thread, int64_t delay_ns)
{
    app_thread_enter(thread);
    for (uint32_t i = 0; i < thread->trail.depth; i++) {
        struct tracer *tracer = tracer_in(thread->trail.steps[i].slot);
        if (tracer)
            tracer_charge_delay(tracer, thread->trail.steps[i], delay_ns);
    }
    app_thread_leave(thread);
}

void watches_leave(struct app_thread *thread, uint32_t mark)
{
    struct trail *trail = &thread->trail;
    app_thread_enter(thread);
    while (trail->depth >= mark) {
        struct trail_step step = trail->steps[--trail->depth];
        struct tracer *tracer = tracer_in(step.slot);
        if (tracer)
            tracer_leave(tracer, step);
    }
    app_thread_leave(thread);
}

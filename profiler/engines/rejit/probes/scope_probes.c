/* Keeps each call in its own request's tree while threads run other work.
 *
 * Completing a task, cancelling a token or waiting for a task can run anyone's code on this thread.
 * CoreLib does that in a few methods, and each of them is a scope: the trees on the thread's trail
 * are hidden inside it. A task that was started in a tree carries that place with it, and takes it
 * up again in the scope that runs it. */
#include "profiler/calls/call_capture.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/method_context.h"
#include "profiler/engines/rejit/probes/probes.h"
#include "profiler/engines/rejit/probes/task_object.h"

/* Stands for the method of a task that waits to be run. */
static const struct point task_point = {.awaited = true};

/* The IL has no local for a mark, so a scope is known by the place of its argument on the stack. */
static uint32_t name_of_scope(const void *const *argument)
{
    return (uint32_t)(uintptr_t)argument;
}

/* A full trail hides its trees by itself. */
static void open_scope(struct app_thread *thread, const void *const *argument)
{
    struct trail *trail = &thread->trail;
    if (trail->depth < TRAIL_MAX_STEPS)
        trail->steps[trail->depth++] =
            (struct trail_step){.node = name_of_scope(argument), .kind = STEP_SCOPE};
}

const void *probe_scope_ends(const void *const *argument)
{
    struct app_thread *thread = app_thread_current();
    if (!thread || thread->trail.depth == 0)
        return NULL;
    uint32_t mark = thread->trail.depth;
    while (mark > 0 && thread->trail.steps[mark - 1].kind != STEP_SCOPE)
        mark--;
    thread->beginning_task = NULL;
    if (mark > 0 && thread->trail.steps[mark - 1].node == name_of_scope(argument))
        watches_leave(thread, mark);
    return NULL;
}

const void *probe_other_work_begins(const void *const *argument)
{
    struct app_thread *thread = app_thread_current();
    if (thread && thread->trail.depth > 0)
        open_scope(thread, argument);
    return NULL;
}

/* A task runs its own code in an execution context too, and is then that context's state. */
const void *probe_context_begins(const void *const *state)
{
    struct app_thread *thread = app_thread_current();
    if (!thread || thread->trail.depth == 0)
        return NULL;
    if (!thread->beginning_task || *thread->beginning_task != *state)
        open_scope(thread, state);
    thread->beginning_task = NULL;
    return NULL;
}

/* NULL unless the task was started in a tree, and has not run yet. */
static struct invocation *take_place_of(const void *task)
{
    uint32_t id = task_object_id(task);
    return id ? invocation_from_id(invocations_take_waiting(WAITING_TO_RUN | id)) : NULL;
}

/* Starting a task twice throws, but not before our probe has run. */
static void drop_places(struct visit *visit)
{
    while (visit->invocation) {
        struct invocation *next = invocation_from_id(visit->invocation->next_waiting);
        app_thread_enter(visit->thread);
        watches_call_lost(visit);
        app_thread_leave(visit->thread);
        invocation_close(visit->invocation);
        visit->invocation = next;
    }
}

void scope_forget_task(struct app_thread *thread, const void *task)
{
    drop_places(&(struct visit){.thread = thread, .invocation = take_place_of(task)});
}

const void *probe_task_begins(const void *const *task)
{
    struct visit visit = {.invocation = take_place_of(*task)};
    visit.thread = visit.invocation ? app_thread_current_or_new() : NULL;
    if (!visit.thread)
        return probe_other_work_begins(task);
    open_scope(visit.thread, task);
    delays_run_call(visit.thread, invocation_from_tag(visit.invocation->awaiter));
    watches_resume(&visit, visit.invocation->slots);
    visit.thread->beginning_task = task;
    drop_places(&visit);
    return NULL;
}

const void *probe_task_scheduled(const void *const *task)
{
    struct visit visit = {.thread = app_thread_current(), .point = &task_point};
    if (!visit.thread || !watches_are_in_tree(visit.thread))
        return NULL;
    uint32_t id = task_object_id(*task);
    if (id == 0)
        return *task;
    if (!visit_has_invocation(&visit))
        return NULL;
    app_thread_enter(visit.thread);
    watches_keep_place(&visit);
    bool waits =
        visit.invocation->slots != 0 && invocation_wait_for(visit.invocation, WAITING_TO_RUN | id);
    app_thread_leave(visit.thread);
    if (!waits)
        drop_places(&visit);
    else if (task_object_state(*task) != TASK_PENDING) /* it was cancelled beforehand */
        scope_forget_task(visit.thread, *task);
    return NULL;
}

/* Keeps each call in its own request's tree while threads run other work.
 *
 * Completing a task, cancelling a token or waiting for a task can run anyone's code on this thread.
 * CoreLib does that in a few methods, and each of them is a scope: the trees on the thread's trace
 * stack are hidden inside it. A task that was started in a tree carries that place with it, and
 * takes it up again in the scope that runs it. */
#include "profiler/calls/call_capture.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/method_context.h"
#include "profiler/engines/rejit/probes/probes.h"
#include "profiler/engines/rejit/probes/task_object.h"

/* Stands for the method of a task that waits to be run. */
static const struct method_context task_point = {.awaited = true};

/* The IL has no local for a mark, so a scope is known by the place of its argument on the stack. */
static uint32_t name_of_scope(const void *const *argument)
{
    return (uint32_t)(uintptr_t)argument;
}

/* A full trace stack hides its trees by itself. */
static void open_scope(struct app_thread *thread, const void *const *argument)
{
    struct trace_stack *trace_stack = &thread->trace_stack;
    if (trace_stack->depth < TRACE_STACK_MAX_STEPS)
        trace_stack->steps[trace_stack->depth++] =
            (struct trace_step){.node = name_of_scope(argument), .kind = STEP_SCOPE};
}

const void *probe_scope_ends(const void *const *argument)
{
    struct app_thread *thread = app_thread_current();
    if (!thread || thread->trace_stack.depth == 0)
        return NULL;
    uint32_t mark = thread->trace_stack.depth;
    while (mark > 0 && thread->trace_stack.steps[mark - 1].kind != STEP_SCOPE)
        mark--;
    thread->beginning_task = NULL;
    if (mark > 0 && thread->trace_stack.steps[mark - 1].node == name_of_scope(argument))
        call_captures_leave(thread, mark);
    return NULL;
}

const void *probe_other_work_begins(const void *const *argument)
{
    struct app_thread *thread = app_thread_current();
    if (thread && thread->trace_stack.depth > 0)
        open_scope(thread, argument);
    return NULL;
}

/* A task runs its own code in an execution context too, and is then that context's state. */
const void *probe_context_begins(const void *const *state)
{
    struct app_thread *thread = app_thread_current();
    if (!thread || thread->trace_stack.depth == 0)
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
static void drop_places(struct probe_hit *hit)
{
    while (hit->invocation) {
        struct invocation *next = invocation_from_id(hit->invocation->next_waiting);
        app_thread_enter(hit->thread);
        call_captures_call_lost(hit);
        app_thread_leave(hit->thread);
        invocation_close(hit->invocation);
        hit->invocation = next;
    }
}

void scope_forget_task(struct app_thread *thread, const void *task)
{
    drop_places(&(struct probe_hit){.thread = thread, .invocation = take_place_of(task)});
}

const void *probe_task_begins(const void *const *task)
{
    struct probe_hit hit = {.invocation = take_place_of(*task)};
    hit.thread = hit.invocation ? app_thread_current_or_new() : NULL;
    if (!hit.thread)
        return probe_other_work_begins(task);
    open_scope(hit.thread, task);
    delays_run_call(hit.thread, invocation_from_tag(hit.invocation->awaiter));
    call_captures_resume(&hit, hit.invocation->slots);
    hit.thread->beginning_task = task;
    drop_places(&hit);
    return NULL;
}

const void *probe_task_scheduled(const void *const *task)
{
    struct probe_hit hit = {.thread = app_thread_current(), .method = &task_point};
    if (!hit.thread || !call_captures_are_in_tree(hit.thread))
        return NULL;
    uint32_t id = task_object_id(*task);
    if (id == 0)
        return *task;
    if (!hit_has_invocation(&hit))
        return NULL;
    app_thread_enter(hit.thread);
    call_captures_keep_place(&hit);
    bool waits =
        hit.invocation->slots != 0 && invocation_wait_for(hit.invocation, WAITING_TO_RUN | id);
    app_thread_leave(hit.thread);
    if (!waits)
        drop_places(&hit);
    else if (task_object_state(*task) != TASK_PENDING) /* it was cancelled beforehand */
        scope_forget_task(hit.thread, *task);
    return NULL;
}

/* Follows a call that returns a task to that task's end. The call waits under the task's Id, or
 * under its source's identity, and is ended by whichever thread completes or consumes the task.
 * The app's task is only read: it gets no continuation, and its exception stays unobserved. */
#include "profiler/calls/attempt.h"
#include "profiler/calls/overhead.h"
#include "profiler/engines/rejit/probes/probes.h"
#include "profiler/engines/rejit/probes/task_object.h"
#include "profiler/engines/rejit/probes/task_sources.h"
#include "profiler/os/quick_clock.h"

/* Two live sources can share a hash, about once in 67 million, so the key also holds the type. */
static uint64_t key_of_source(const void *source, uint32_t hash)
{
    const uint64_t type = *(const uintptr_t *)source / sizeof(uintptr_t) % (UINT64_C(1) << 31);
    return WAITING_FOR_SOURCE | type << 32 | hash;
}

static void stop_clocks(struct app_thread *thread, uint64_t calls)
{
    struct invocation *invocation = invocation_from_id(calls);
    for (int64_t now_ns = invocation ? quick_clock_ns() : 0; invocation;
         invocation = invocation_from_id(invocation->next_waiting))
        attempt_stop_clock(thread, invocation, now_ns);
}

/* Ends the list of calls that starts at *calls, with the outcome in hit->frame. After an answer
 * other than PROBE_DONE, *calls is the rest of it. */
static enum probe_reply end_calls(struct probe_hit *hit, uint64_t *calls, uint64_t *progress)
{
    const void *result = hit->frame.result;
    while ((hit->invocation = invocation_from_id(*calls))) {
        hit->method = hit->invocation->method;
        hit->frame.shape = hit->method->shape;
        hit->frame.result = hit->method->has_result ? result : NULL;
        hit->frame.result_secrecy = hit->invocation->result_secrecy;
        app_thread_enter(hit->thread);
        enum probe_reply reply = call_captures_call_ends(hit);
        app_thread_leave(hit->thread);
        if (reply != PROBE_DONE)
            return attempt_answer(hit, progress, reply);
        *calls = hit->invocation->next_waiting;
        invocation_close(hit->invocation);
    }
    *calls = 0;
    return progress_done(progress);
}

static void end_unseen(struct app_thread *thread, uint64_t calls)
{
    uint64_t progress = 0;
    stop_clocks(thread, calls);
    end_calls(&(struct probe_hit){.thread = thread, .frame.last_try = true, .end_is_unseen = true},
              &calls, &progress);
}

/* A source serves one use at a time. Code that was running before its GetResult was probed may have
 * inlined that, and then a call of an earlier use is still waiting. Such calls are ended here, and
 * those of this use are returned: they have its token, and began no earlier than `since_ns`. */
static uint64_t take_calls_of_use(struct app_thread *thread, uint64_t key, uint16_t token,
                                  int64_t since_ns)
{
    uint64_t calls = invocations_take_waiting(key), earlier = 0, *link = &calls;
    for (struct invocation *invocation; (invocation = invocation_from_id(*link));) {
        if (invocation->source_token == token && invocation->opened_ns >= since_ns) {
            link = &invocation->next_waiting;
            continue;
        }
        *link = invocation->next_waiting;
        invocation->next_waiting = earlier;
        earlier = invocation->id;
    }
    end_unseen(thread, earlier);
    return calls;
}

/* Tasks */

/* `task` is the address of a reference to one that has ended. */
static void take_outcome(struct frame *frame, const void *const *task)
{
    bool failed = task_object_state(*task) == TASK_FAILED;
    frame->outcome_place = OUTCOME_IN_TASK;
    frame->result = failed ? NULL : task;
    frame->exception = failed ? task : NULL;
}

static uint64_t take_calls_of(struct app_thread *thread, const void *task)
{
    uint64_t calls = invocations_take_waiting(WAITING_FOR_TASK | task_object_id(task));
    stop_clocks(thread, calls);
    return calls;
}

static enum probe_reply end_calls_of(struct app_thread *thread, const void *const *task,
                                     uint64_t *calls, uint64_t *progress)
{
    struct probe_hit hit = {.thread = thread, .progress = progress_load(progress)};
    hit.frame.last_try = hit.progress.last_try;
    take_outcome(&hit.frame, task);
    return end_calls(&hit, calls, progress);
}

const void *probe_task_completed(const void *const *task)
{
    OVERHEAD_UNTIL_RETURN(0);
    struct app_thread *thread = app_thread_current_or_new();
    if (!thread)
        return NULL;
    struct completion *completion = &thread->completion;
    if (completion->calls == 0) {
        scope_forget_task(thread, *task);
        completion->calls = take_calls_of(thread, *task);
    }
    return end_calls_of(thread, task, &completion->calls, &completion->progress) == PROBE_DONE
               ? NULL
               : *task;
}

int32_t probe_task_wait(intptr_t zero)
{
    (void)zero;
    probe_wait(&app_thread_current()->completion.progress);
    return 0;
}

/* The return */

static enum probe_reply give_up(struct probe_hit *hit, uint64_t *call, uint64_t *progress)
{
    hit->end_is_unseen = true;
    hit->frame.last_try = true;
    return attempt_end_call(hit, call, progress);
}

/* The task may end at any moment, and then its hook may have found nobody waiting. So its state is
 * read again afterwards: whoever takes the calls ends them. */
static enum probe_reply wait_for_task(struct probe_hit *hit, uint64_t *call, uint64_t *progress,
                                      const void *const *task)
{
    uint32_t id = task_object_id(*task);
    if (id == 0) {
        progress_again(progress, hit->progress);
        return PROBE_NAME_TASK;
    }
    app_thread_enter(hit->thread);
    bool waits =
        hit->invocation->slots != 0 && invocation_wait_for(hit->invocation, WAITING_FOR_TASK | id);
    app_thread_leave(hit->thread);
    if (!waits)
        return give_up(hit, call, progress);
    *call = task_object_state(*task) == TASK_PENDING ? 0 : take_calls_of(hit->thread, *task);
    return end_calls_of(hit->thread, task, call, progress);
}

/* Calls inside this one may have returned the same ValueTask. They wait again, ahead of it. */
static void wait_for_use(struct app_thread *thread, struct invocation *own, uint64_t key)
{
    uint64_t calls = take_calls_of_use(thread, key, own->source_token, own->opened_ns);
    uint64_t *last = &calls;
    for (struct invocation *inner; (inner = invocation_from_id(*last));)
        last = &inner->next_waiting;
    *last = own->id;
    for (struct invocation *invocation; (invocation = invocation_from_id(calls));) {
        uint64_t id = calls;
        calls = invocation->next_waiting;
        invocation->next_waiting = 0;
        app_thread_enter(thread);
        bool waits = invocation->slots != 0 && invocation_wait_for(invocation, key);
        app_thread_leave(thread);
        if (!waits)
            end_unseen(thread, id);
    }
}

static enum probe_reply wait_for_source(struct probe_hit *hit, uint64_t *call, uint64_t *progress,
                                        const struct returned_task *returned, uint32_t hash)
{
    if (hash == 0) {
        progress_again(progress, hit->progress);
        return PROBE_NAME_SOURCE;
    }
    app_thread_enter(hit->thread);
    enum source_state state =
        hit->invocation->slots != 0 ? task_sources_ask(returned->object) : SOURCE_OUT_OF_REACH;
    app_thread_leave(hit->thread);
    if (state == SOURCE_WANTED && !hit->progress.last_try)
        return progress_wait_for(progress, hit->progress, WAIT_FOR_SOURCE);
    if (state != SOURCE_PROBED)
        return give_up(hit, call, progress);
    hit->invocation->source_token = returned->token;
    wait_for_use(hit->thread, hit->invocation, key_of_source(returned->object, hash));
    *call = 0;
    return progress_done(progress);
}

enum probe_reply task_returned(const struct method_context *method, uint64_t *call,
                               uint64_t *progress, const void *const *slots)
{
    const void **object = (const void **)slots[0];
    struct probe_hit hit = attempt_begin(method, progress);
    hit.invocation = invocation_from_id(*call);
    if (!hit.invocation || !hit.thread)
        return progress_done(progress);
    if (hit.invocation->is_waiting)
        return end_calls_of(hit.thread, object, call, progress);

    const void *const *values = attempt_take_type_arguments(&hit, slots + 2);
    struct returned_task returned;
    app_thread_enter(hit.thread);
    bool is_read =
        hit.invocation->slots != 0 && values_read_returned_task(&hit.frame, values[0], &returned);
    app_thread_leave(hit.thread);
    if (!is_read)
        return hit.invocation->slots != 0 && !hit.progress.last_try
                   ? progress_wait_for(progress, hit.progress, WAIT_FOR_LAYOUTS)
                   : give_up(&hit, call, progress);

    *object = returned.object;
    hit.frame.parameters = values + 1;
    hit.frame.result_secrecy = hit.invocation->result_secrecy = returned.result_secrecy;
    if (!returned.object) {
        hit.frame.result = returned.result;
        if (method->has_result && !returned.result)
            hit.frame.outcome_place = OUTCOME_IN_NULL_TASK;
        return attempt_end_call(&hit, call, progress);
    }
    if (!task_object_is_task(returned.object))
        return wait_for_source(&hit, call, progress, &returned, (uint32_t)(uintptr_t)slots[1]);
    if (task_object_state(returned.object) == TASK_PENDING)
        return wait_for_task(&hit, call, progress, object);
    take_outcome(&hit.frame, object);
    return attempt_end_call(&hit, call, progress);
}

/* GetResult of a source. Captures may probe it as they do any method, so the usual probes run too.
 * Its invocation carries the calls that it consumes, whether or not any capture probes it. */

void source_consumed(const struct method_context *method, uint64_t *call, const void *const *slots)
{
    const void *const *values = slots + 1 + method->type_argument_count;
    const void *source = *(const void *const *)values[0];
    uint64_t key = key_of_source(source, (uint32_t)(uintptr_t)values[2]);
    struct probe_hit hit = {.thread =
                                invocations_may_wait_for(key) ? app_thread_current_or_new() : NULL,
                            .method = method,
                            .invocation = invocation_from_id(*call)};
    uint64_t calls =
        hit.thread ? take_calls_of_use(hit.thread, key, *(const uint16_t *)values[1], 0) : 0;
    if (calls == 0)
        return;
    if (hit_has_invocation(&hit)) {
        hit.invocation->next_waiting = calls;
        *call = hit.invocation->id;
    } else {
        end_unseen(hit.thread, calls);
    }
}

enum probe_reply source_answered(const struct probe_hit *own, uint64_t call, uint64_t *progress)
{
    struct invocation *carrier = invocation_from_id(call);
    if (!carrier || carrier->next_waiting == 0)
        return PROBE_DONE;
    struct probe_hit hit = {.thread = own->thread,
                            .progress = own->progress,
                            .frame = {.last_try = own->frame.last_try,
                                      .exception = own->frame.exception,
                                      .result = own->frame.exception ? NULL : &own->frame,
                                      .outcome_place = OUTCOME_FROM_SOURCE}};
    stop_clocks(hit.thread, carrier->next_waiting);
    return end_calls(&hit, &carrier->next_waiting, progress);
}

/* The probes in an async method's MoveNext. */
#include "profiler/calls/attempt.h"
#include "profiler/calls/overhead.h"
#include "profiler/engines/rejit/probes/probes.h"

PROBE(probe_first_run)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    struct app_thread *thread = app_thread_current();
    const struct invocation *invocation = thread ? invocation_from_id(thread->starting_call) : NULL;
    if (invocation && invocation->method == method && !invocation->was_reentered) {
        *call = thread->starting_call;
        thread->starting_call = invocation->outer_starting_call;
    }
    return progress_done(progress);
}

/* The point's counts are the only part of it that probes change. */
static struct method_context *counts_of(const struct method_context *method)
{
    return (struct method_context *)method;
}

PROBE(probe_suspending)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    struct app_thread *thread = app_thread_current();
    struct invocation *invocation = invocation_from_id(*call);
    if (!thread || !invocation)
        return progress_done(progress);

    invocation->suspending_box = slots[0];
    /* The method may have caught an exception from an earlier attempt. */
    if (invocation->suspending)
        return progress_done(progress);
    invocation->outer_suspending_call = thread->suspending_call;
    thread->suspending_call = *call;
    invocation->missed_before_suspending = method->missed_count;
    invocation->suspending = true;
    counts_of(method)->suspending_count++;
    return progress_done(progress);
}

/* The thread still owns the call. Counting it out of its method is left to the caller. */
static void unlink_suspending(struct app_thread *thread, struct invocation *invocation)
{
    invocation->suspending = false;
    uint64_t *link = &thread->suspending_call;
    struct invocation *inner;
    while ((inner = invocation_from_id(*link)) && inner != invocation)
        link = &inner->outer_suspending_call;
    *link = invocation->outer_suspending_call;
}

PROBE(probe_suspended)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    struct probe_hit hit = attempt_begin(method, progress);
    hit.invocation = invocation_from_id(*call);
    *call = 0;
    if (!hit.thread || !hit.invocation)
        return progress_done(progress);

    uint64_t key = (uintptr_t)slots[0];
    unlink_suspending(hit.thread, hit.invocation);
    /* A completion that gave up may have been this call's, and a pooled box serves others next. */
    bool may_be_over = hit.invocation->missed_before_suspending != method->missed_count;
    app_thread_enter(hit.thread);
    if (hit.invocation->slots == 0 || may_be_over || !invocation_suspend(hit.invocation, key)) {
        call_captures_call_lost(&hit);
        invocation_close(hit.invocation);
    }
    app_thread_leave(hit.thread);
    counts_of(method)->suspending_count--;
    return progress_done(progress);
}

/* `box` is the address of a pointer to a reference. */
static const void *object_of(const void *box)
{
    return **(const void *const *const *)box;
}

/* An awaiter may run the continuation at once, below the MoveNext that is handing it over.
 * `own_count` gets the number of other calls of the method that this thread is handing over. */
static struct invocation *completes_inline(const struct probe_hit *hit, const void *box,
                                           uint32_t *own_count)
{
    struct invocation *own = invocation_from_id(hit->thread ? hit->thread->suspending_call : 0);
    for (; own; own = invocation_from_id(own->outer_suspending_call)) {
        if (own->method != hit->method)
            continue;
        if (object_of(own->suspending_box) == object_of(box))
            return own;
        ++*own_count;
    }
    return NULL;
}

/* Sets *call to the completing call's id, if it is followed. False if that cannot be told yet. */
static bool find_completing_call(const struct probe_hit *hit, uint64_t key, const void *box,
                                 uint64_t *call)
{
    const struct method_context *method = hit->method;
    /* Read before the search, since a call is filed before it is counted out. */
    uint32_t suspending_count = method->suspending_count, own_count = 0;
    struct invocation *invocation = invocation_resume(method, key);
    if (!invocation)
        invocation = completes_inline(hit, box, &own_count);
    if (invocation) {
        *call = invocation->id;
        return true;
    }
    if (suspending_count <= own_count)
        return true;
    if (hit->progress.last_try)
        counts_of(method)->missed_count++;
    return hit->progress.last_try;
}

PROBE(probe_resumed)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    struct probe_hit hit = attempt_begin(method, progress);
    if (!hit.thread)
        return attempt_register_thread(&hit, progress);
    uint64_t key = (uintptr_t)slots[0];
    const void *box = slots[1];
    uintptr_t *mark = (uintptr_t *)slots[2];

    /* As in find_completing_call. */
    uint32_t suspending_count = method->suspending_count, own_count = 0;
    hit.invocation = invocation_find_suspended(method, key);
    if (!hit.invocation)
        hit.invocation = completes_inline(&hit, box, &own_count);
    /* Without a tree to rejoin, all that is at stake is the charging of delays. */
    if (!hit.invocation && suspending_count > own_count && method->traced && !hit.progress.last_try)
        return progress_wait_for(progress, hit.progress, WAIT_FOR_SUSPENSION);
    *mark = attempt_resume_call(&hit);
    return progress_done(progress);
}

PROBE(probe_leaving)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    call_captures_leave(app_thread_current(), (uint32_t)(uintptr_t)slots[0]);
    return PROBE_DONE;
}

static enum probe_reply complete(struct probe_hit *hit, uint64_t key, const void *box,
                                 uint64_t *call, uint64_t *progress)
{
    if (*call == 0 && key != 0) {
        if (!find_completing_call(hit, key, box, call))
            return progress_wait_for(progress, hit->progress, WAIT_FOR_SUSPENSION);
        hit->progress.attempt = 0;
    }
    /* It ran inline, or handing over the continuation threw: POINT_SUSPENDED will not see it. */
    struct invocation *invocation = invocation_from_id(*call);
    if (invocation && invocation->suspending) {
        unlink_suspending(hit->thread, invocation);
        counts_of(hit->method)->suspending_count--;
    }
    return attempt_end_call(hit, call, progress);
}

PROBE(probe_result)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    struct probe_hit hit = attempt_begin(method, progress);
    const void *const *values = attempt_take_type_arguments(&hit, slots + 2);
    hit.frame.result = method->has_result ? values[0] : NULL;
    return complete(&hit, (uintptr_t)slots[0], slots[1], call, progress);
}

PROBE(probe_failure)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    struct probe_hit hit = attempt_begin(method, progress);
    hit.frame.exception = slots[2];
    return complete(&hit, (uintptr_t)slots[0], slots[1], call, progress);
}

/* The probes in an async method's MoveNext. */
#include "profiler/calls/attempt.h"
#include "profiler/calls/overhead.h"
#include "profiler/engines/rejit/probes/probes.h"

intptr_t probe_first_run(PROBE_PARAMETERS)
{
    OVERHEAD_UNTIL_RETURN(point->armed);
    struct app_thread *thread = app_thread_current();
    const struct invocation *invocation = thread ? invocation_from_id(thread->starting_call) : NULL;
    if (invocation && invocation->point == point && !invocation->was_reentered) {
        *call = thread->starting_call;
        thread->starting_call = invocation->outer_starting_call;
    }
    return progress_done(progress);
}

/* The point's counts are the only part of it that probes change. */
static struct point *counts_of(const struct point *point)
{
    return (struct point *)point;
}

intptr_t probe_suspending(PROBE_PARAMETERS)
{
    OVERHEAD_UNTIL_RETURN(point->armed);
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
    invocation->missed_before_suspending = point->missed_count;
    invocation->suspending = true;
    counts_of(point)->suspending_count++;
    return progress_done(progress);
}

/* The thread still owns the call. Counting it out of its point is left to the caller. */
static void unlink_suspending(struct app_thread *thread, struct invocation *invocation)
{
    invocation->suspending = false;
    uint64_t *link = &thread->suspending_call;
    struct invocation *inner;
    while ((inner = invocation_from_id(*link)) && inner != invocation)
        link = &inner->outer_suspending_call;
    *link = invocation->outer_suspending_call;
}

intptr_t probe_suspended(PROBE_PARAMETERS)
{
    OVERHEAD_UNTIL_RETURN(point->armed);
    struct visit visit = round_begin(point, progress);
    visit.invocation = invocation_from_id(*call);
    *call = 0;
    if (!visit.thread || !visit.invocation)
        return progress_done(progress);

    uint64_t key = (uintptr_t)slots[0];
    unlink_suspending(visit.thread, visit.invocation);
    /* A completion that gave up may have been this call's, and a pooled box serves others next. */
    bool may_be_over = visit.invocation->missed_before_suspending != point->missed_count;
    app_thread_enter(visit.thread);
    if (visit.invocation->slots == 0 || may_be_over || !invocation_suspend(visit.invocation, key)) {
        watches_call_lost(&visit);
        invocation_close(visit.invocation);
    }
    app_thread_leave(visit.thread);
    counts_of(point)->suspending_count--;
    return progress_done(progress);
}

/* `box` is the address of a pointer to a reference. */
static const void *object_of(const void *box)
{
    return **(const void *const *const *)box;
}

/* An awaiter may run the continuation at once, below the MoveNext that is handing it over.
 * `own_count` gets the number of other calls of the method that this thread is handing over. */
static struct invocation *completes_inline(const struct visit *visit, const void *box,
                                           uint32_t *own_count)
{
    struct invocation *own = invocation_from_id(visit->thread ? visit->thread->suspending_call : 0);
    for (; own; own = invocation_from_id(own->outer_suspending_call)) {
        if (own->point != visit->point)
            continue;
        if (object_of(own->suspending_box) == object_of(box))
            return own;
        ++*own_count;
    }
    return NULL;
}

/* Sets *call to the completing call's id, if it is followed. False if that cannot be told yet. */
static bool find_completing_call(const struct visit *visit, uint64_t key, const void *box,
                                 uint64_t *call)
{
    const struct point *point = visit->point;
    /* Read before the search, since a call is filed before it is counted out. */
    uint32_t suspending_count = point->suspending_count, own_count = 0;
    struct invocation *invocation = invocation_resume(point, key);
    if (!invocation)
        invocation = completes_inline(visit, box, &own_count);
    if (invocation) {
        *call = invocation->id;
        return true;
    }
    if (suspending_count <= own_count)
        return true;
    if (visit->progress.last_try)
        counts_of(point)->missed_count++;
    return visit->progress.last_try;
}

intptr_t probe_resumed(PROBE_PARAMETERS)
{
    OVERHEAD_UNTIL_RETURN(point->armed);
    struct visit visit = round_begin(point, progress);
    if (!visit.thread)
        return round_register_thread(&visit, progress);
    uint64_t key = (uintptr_t)slots[0];
    const void *box = slots[1];
    uintptr_t *mark = (uintptr_t *)slots[2];

    /* As in find_completing_call. */
    uint32_t suspending_count = point->suspending_count, own_count = 0;
    visit.invocation = invocation_find_suspended(point, key);
    if (!visit.invocation)
        visit.invocation = completes_inline(&visit, box, &own_count);
    /* Without a tree to rejoin, all that is at stake is the charging of delays. */
    if (!visit.invocation && suspending_count > own_count && point->traced &&
        !visit.progress.last_try)
        return progress_wait_for(progress, visit.progress, WAIT_FOR_SUSPENSION);
    *mark = round_resume_call(&visit);
    return progress_done(progress);
}

intptr_t probe_leaving(PROBE_PARAMETERS)
{
    OVERHEAD_UNTIL_RETURN(point->armed);
    watches_leave(app_thread_current(), (uint32_t)(uintptr_t)slots[0]);
    return PROBE_DONE;
}

static enum probe_reply complete(struct visit *visit, uint64_t key, const void *box, uint64_t *call,
                                 uint64_t *progress)
{
    if (*call == 0 && key != 0) {
        if (!find_completing_call(visit, key, box, call))
            return progress_wait_for(progress, visit->progress, WAIT_FOR_SUSPENSION);
        visit->progress.round = 0;
    }
    /* It ran inline, or handing over the continuation threw: POINT_SUSPENDED will not see it. */
    struct invocation *invocation = invocation_from_id(*call);
    if (invocation && invocation->suspending) {
        unlink_suspending(visit->thread, invocation);
        counts_of(visit->point)->suspending_count--;
    }
    return round_end_call(visit, call, progress);
}

intptr_t probe_result(PROBE_PARAMETERS)
{
    OVERHEAD_UNTIL_RETURN(point->armed);
    struct visit visit = round_begin(point, progress);
    const void *const *values = round_take_type_arguments(&visit, slots + 2);
    visit.frame.result = point->has_result ? values[0] : NULL;
    return complete(&visit, (uintptr_t)slots[0], slots[1], call, progress);
}

intptr_t probe_failure(PROBE_PARAMETERS)
{
    OVERHEAD_UNTIL_RETURN(point->armed);
    struct visit visit = round_begin(point, progress);
    visit.frame.exception = slots[2];
    return complete(&visit, (uintptr_t)slots[0], slots[1], call, progress);
}

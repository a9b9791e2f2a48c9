/* One round of a probe's retry loop: what the probes of calls and of MoveNext share. Those that
 * return a reply have stored the progress. */
#pragma once

#include "profiler/calls/call_capture.h"
#include "profiler/calls/method_context.h"

static inline struct visit round_begin(const struct point *point, const uint64_t *progress)
{
    struct progress loaded = progress_load(progress);
    return (struct visit){.thread = app_thread_current(),
                          .frame = {.shape = point->shape, .last_try = loaded.last_try},
                          .progress = loaded,
                          .point = point};
}

/* Returns the slots that follow them. */
static inline const void *const *round_take_type_arguments(struct visit *visit,
                                                           const void *const *slots)
{
    uint32_t count = visit->point->type_argument_count;
    visit->frame.type_arguments = count > 0 ? (const uintptr_t *)slots : NULL;
    return slots + count;
}

/* Without a record, which only a lack of memory denies, the thread's calls go unseen. */
static inline enum probe_reply round_register_thread(const struct visit *visit, uint64_t *progress)
{
    return visit->progress.last_try
               ? progress_done(progress)
               : progress_wait_for(progress, visit->progress, WAIT_FOR_THREAD_RECORD);
}

/* `reply` is that of the watches. */
static inline enum probe_reply round_answer(const struct visit *visit, uint64_t *progress,
                                            enum probe_reply reply)
{
    if (reply == PROBE_DONE)
        return progress_done(progress);
    return reply == PROBE_AGAIN
               ? progress_again(progress, visit->progress)
               : progress_wait_for(progress, visit->progress,
                                   visit->wants_callers ? WAIT_FOR_CALLERS : WAIT_FOR_LAYOUTS);
}

/* The call ends at this time, unless it has an end already. `thread` is the one that ends it. */
void round_stop_clock(struct app_thread *thread, struct invocation *invocation, int64_t now_ns);

/* An async call goes on, on the visit's thread. Its invocation is NULL if it is not followed.
 * Returns a mark for watches_leave, or 0. */
uint32_t round_resume_call(const struct visit *visit);

/* Shows the watches the end of *call, with the outcome in visit->frame. */
enum probe_reply round_end_call(struct visit *visit, uint64_t *call, uint64_t *progress);

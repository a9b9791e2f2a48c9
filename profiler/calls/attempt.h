/* One attempt of a probe's retry loop: what the probes of calls and of MoveNext share. Those that
 * return a reply have stored the progress. */
#pragma once

#include "profiler/calls/call_capture.h"
#include "profiler/calls/method_context.h"

static inline struct probe_hit attempt_begin(const struct method_context *method,
                                             const uint64_t *progress)
{
    struct progress loaded = progress_load(progress);
    return (struct probe_hit){.thread = app_thread_current(),
                              .frame = {.shape = method->shape,
                                        .presences = method->presences,
                                        .last_try = loaded.last_try},
                              .progress = loaded,
                              .method = method};
}

/* Returns the slots that follow them. */
static inline const void *const *attempt_take_type_arguments(struct probe_hit *hit,
                                                             const void *const *slots)
{
    uint32_t count = hit->method->type_argument_count;
    hit->frame.type_arguments = count > 0 ? (const uintptr_t *)slots : NULL;
    return slots + count;
}

/* Without a record, which only a lack of memory denies, the thread's calls go unseen. */
static inline enum probe_reply attempt_register_thread(const struct probe_hit *hit,
                                                       uint64_t *progress)
{
    return hit->progress.last_try
               ? progress_done(progress)
               : progress_wait_for(progress, hit->progress, WAIT_FOR_THREAD_RECORD);
}

/* `reply` is that of the captures. */
static inline enum probe_reply attempt_answer(const struct probe_hit *hit, uint64_t *progress,
                                              enum probe_reply reply)
{
    if (reply == PROBE_DONE)
        return progress_done(progress);
    return reply == PROBE_AGAIN
               ? progress_again(progress, hit->progress)
               : progress_wait_for(progress, hit->progress,
                                   hit->wants_callers ? WAIT_FOR_CALLERS : WAIT_FOR_LAYOUTS);
}

/* The call ends at this time, unless it has an end already. `thread` is the one that ends it. */
void attempt_stop_clock(struct app_thread *thread, struct invocation *invocation, int64_t now_ns);

/* An async call goes on, on the hit's thread. Its invocation is NULL if it is not followed.
 * Returns a mark for call_captures_leave, or 0. */
uint32_t attempt_resume_call(const struct probe_hit *hit);

/* Shows the captures the end of *call, with the outcome in hit->frame. */
enum probe_reply attempt_end_call(struct probe_hit *hit, uint64_t *call, uint64_t *progress);

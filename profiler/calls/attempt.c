#include "profiler/calls/attempt.h"

#include "profiler/calls/delays.h"
#include "profiler/os/quick_clock.h"

void round_stop_clock(struct app_thread *thread, struct invocation *invocation, int64_t now_ns)
{
    if (invocation->end.own_ns != 0)
        return;
    delays_catch_up(thread, invocation);
    invocation->end = delays_time_of(invocation, now_ns);
}

uint32_t round_resume_call(const struct visit *visit)
{
    uint32_t depth = visit->thread->trail.depth;
    if (visit->invocation)
        delays_catch_up(visit->thread, visit->invocation);
    delays_run_call(visit->thread, visit->invocation);
    watches_resume(visit, visit->point->traced);
    return trail_mark(&visit->thread->trail, depth);
}

enum probe_reply round_end_call(struct visit *visit, uint64_t *call, uint64_t *progress)
{
    visit->invocation = invocation_from_id(*call);
    if (!visit->invocation)
        return progress_done(progress);
    if (!visit->thread)
        return round_register_thread(visit, progress);
    round_stop_clock(visit->thread, visit->invocation, quick_clock_ns());

    app_thread_enter(visit->thread);
    enum probe_reply reply = watches_call_ends(visit);
    app_thread_leave(visit->thread);
    if (reply == PROBE_DONE) {
        invocation_close(visit->invocation);
        *call = 0;
    }
    return round_answer(visit, progress, reply);
}

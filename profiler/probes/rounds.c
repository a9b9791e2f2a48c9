#include "profiler/probes/rounds.h"

#include "profiler/base/clock.h"

enum probe_reply round_end_call(struct visit *visit, uint64_t *call, uint64_t *progress)
{
    visit->invocation = invocation_from_id(*call);
    if (!visit->invocation)
        return progress_done(progress);
    if (visit->invocation->end_ns == 0)
        visit->invocation->end_ns = clock_monotonic_ns();
    if (!visit->thread)
        return round_register_thread(visit, progress);

    app_thread_enter(visit->thread);
    enum probe_reply reply = watches_call_ends(visit);
    app_thread_leave(visit->thread);
    if (reply == PROBE_DONE) {
        invocation_close(visit->invocation);
        *call = 0;
    }
    return round_answer(visit, progress, reply);
}

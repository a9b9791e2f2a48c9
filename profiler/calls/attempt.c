#include "profiler/calls/attempt.h"

#include "profiler/calls/delays.h"
#include "profiler/os/quick_clock.h"

void attempt_stop_clock(struct app_thread *thread, struct invocation *invocation, int64_t now_ns)
{
    if (invocation->end.own_ns != 0)
        return;
    delays_catch_up(thread, invocation);
    invocation->end = delays_time_of(invocation, now_ns);
}

uint32_t attempt_resume_call(const struct probe_hit *hit)
{
    uint32_t depth = hit->thread->trace_stack.depth;
    if (hit->invocation)
        delays_catch_up(hit->thread, hit->invocation);
    delays_run_call(hit->thread, hit->invocation);
    call_captures_resume(hit, hit->method->traced);
    return trace_stack_mark(&hit->thread->trace_stack, depth);
}

enum probe_reply attempt_end_call(struct probe_hit *hit, uint64_t *call, uint64_t *progress)
{
    hit->invocation = invocation_from_id(*call);
    if (!hit->invocation)
        return progress_done(progress);
    if (!hit->thread)
        return attempt_register_thread(hit, progress);
    attempt_stop_clock(hit->thread, hit->invocation, quick_clock_ns());
    hit->place = (uintptr_t)progress;

    app_thread_enter(hit->thread);
    enum probe_reply reply = call_captures_call_ends(hit);
    app_thread_leave(hit->thread);
    if (reply == PROBE_DONE) {
        invocation_close(hit->invocation);
        *call = 0;
    }
    return attempt_answer(hit, progress, reply);
}

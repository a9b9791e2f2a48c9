/* The shortest way out of a probe, for a method that has one capture whose condition most calls
 * fail. It is the first test of that capture's sieve, with all that is needed to count the call.
 *
 * A watch owns its gates, and a point has one only while the watch's slot is the only one armed.
 * Disarming takes it away, and comes before watch_end, which waits for probes. So a gate that a
 * probe loads after app_thread_enter stays valid until it leaves, as the watch itself does. */
#pragma once

#include "profiler/calls/method_context.h"
#include "profiler/conditions/prefilter.h"
#include "profiler/runtime/app_threads.h"
#include "profiler/shared/wire/counters.h"

struct gate {
    struct sieve_opening test;
    uint32_t row;
    struct counters counters; /* borrowed */
};

/* Counts the call if the point's gate rejects it. `arguments` is as for sieve_rejects. It calls
 * nothing, so that its caller need save no registers. */
static inline bool gate_dismisses(const struct point *point, struct app_thread *thread,
                                  const void *const *arguments)
{
    app_thread_enter(thread);
    const struct gate *gate = point->gate;
    bool is_rejected =
        gate && route_judge(gate->test.route, arguments, true) == gate->test.rejecting;
    if (is_rejected)
        counters_add_own(&gate->counters, thread->number, gate->row, COUNTER_CALLS, 1);
    app_thread_leave(thread);
    return is_rejected;
}

/* The shortest way out of a probe, for a method that has one capture whose condition most calls
 * fail. It is the first test of that capture's prefilter, with all that is needed to count the
 * call.
 *
 * A capture owns its fast rejects, and a method has one only while the capture's slot is the only
 * one armed. Disarming takes it away, and comes before call_capture_end, which waits for probes. So
 * a fast reject that a probe loads after app_thread_enter stays valid until it leaves, as the
 * capture itself does. */
#pragma once

#include "profiler/calls/method_context.h"
#include "profiler/conditions/prefilter.h"
#include "profiler/runtime/app_threads.h"
#include "profiler/shared/wire/counters.h"

struct fast_reject {
    struct prefilter_first_test test;
    uint32_t row;
    struct counters counters; /* borrowed */
};

/* Counts the call if the method's fast reject turns it down. `arguments` is as for
 * prefilter_rejects. It calls nothing, so that its caller need save no registers. */
static inline bool fast_reject_call(const struct method_context *method, struct app_thread *thread,
                                    const void *const *arguments)
{
    app_thread_enter(thread);
    const struct fast_reject *fast_reject = method->fast_reject;
    bool is_rejected = fast_reject && bound_test_judge(fast_reject->test.bound, arguments, true) ==
                                          fast_reject->test.rejecting;
    if (is_rejected)
        counters_add_own(&fast_reject->counters, thread->number, fast_reject->row, COUNTER_CALLS,
                         1);
    app_thread_leave(thread);
    return is_rejected;
}

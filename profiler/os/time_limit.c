#include "profiler/os/time_limit.h"

#include "profiler/shared/base/clock.h"

enum {
    /* The rest of the millisecond is for the steps before the first check, and for the copying of
     * the record. */
    LIMIT_NS = 900 * NS_PER_US,
    STEPS_PER_CHECK = 128,
};

int64_t time_limit_used_ns(const struct time_limit *limit)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - limit->start_cpu_ns;
}

/* The limit is on CPU time, or a thread that was preempted would cut its values for nothing. That
 * clock takes a system call, so it is read only when the other has run out. */
bool time_limit_check(struct time_limit *limit)
{
    if (limit->is_over || limit->steps < limit->next_check)
        return !limit->is_over;
    int64_t now_ns = clock_monotonic_ns();
    if (limit->next_check == 0) {
        limit->start_cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        limit->start_ns = now_ns;
        limit->deadline_ns = now_ns + LIMIT_NS;
    } else if (now_ns >= limit->deadline_ns) {
        limit->deadline_ns = now_ns + LIMIT_NS - time_limit_used_ns(limit);
        limit->is_over = limit->deadline_ns <= now_ns;
    }
    limit->next_check = limit->steps + STEPS_PER_CHECK;
    return !limit->is_over;
}

#include "profiler/capture/admission.h"

#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/macros.h"

void admission_init(struct admission *admission, uint32_t max_events, uint32_t max_per_second)
{
    admission->left = max_events;
    admission->interval_ns = NS_PER_S / MAX_OF(max_per_second, 1);
    admission->due_ns = 0;
}

static bool is_within_rate(struct admission *admission, int64_t now_ns)
{
    int64_t due_ns = atomic_load_explicit(&admission->due_ns, memory_order_relaxed);
    for (;;) {
        int64_t next_ns = MAX_OF(due_ns, now_ns) + admission->interval_ns;
        if (next_ns - now_ns > NS_PER_S)
            return false;
        if (atomic_compare_exchange_weak(&admission->due_ns, &due_ns, next_ns))
            return true;
    }
}

bool admission_admit_at(struct admission *admission, int64_t now_ns)
{
    if (!is_within_rate(admission, now_ns))
        return false;
    for (uint32_t left = admission->left; left > 0;)
        if (atomic_compare_exchange_weak(&admission->left, &left, left - 1))
            return true;
    return false;
}

/* The coarse clock is a third of the price, and a tick's error does not add up. */
bool admission_admit(struct admission *admission)
{
    return !admission_is_over(admission) &&
           admission_admit_at(admission, clock_read_ns(CLOCK_MONOTONIC_COARSE));
}

bool admission_would_refuse(const struct admission *admission)
{
    if (admission_is_over(admission))
        return true;
    int64_t due_ns = atomic_load_explicit(&admission->due_ns, memory_order_relaxed);
    return due_ns + admission->interval_ns - clock_read_ns(CLOCK_MONOTONIC_COARSE) > NS_PER_S;
}

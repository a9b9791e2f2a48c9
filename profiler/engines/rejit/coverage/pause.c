#include "profiler/engines/rejit/coverage/pause.h"

#include "profiler/calls/delays.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"

enum {
    LONG_PAUSE_US = 2000,
    RETRY_NAP_US = 200,
};

static int64_t began_ns;

bool budget_is_spent(const struct budget *budget)
{
    return budget->cancelled || clock_monotonic_ns() >= budget->deadline_ns;
}

void budget_nap(const struct budget *budget, int64_t nap_ms)
{
    for (int64_t until_ns = clock_deadline_ns(nap_ms);
         clock_monotonic_ns() < until_ns && !budget_is_spent(budget);)
        clock_nap(NS_PER_MS);
}

bool pause_begin(const struct budget *budget)
{
    for (; !budget_is_spent(budget); clock_nap(RETRY_NAP_US * NS_PER_US)) {
        if (runtime_suspend()) {
            delay_begin();
            began_ns = clock_monotonic_ns();
            return true;
        }
    }
    return false;
}

bool pause_is_long(void)
{
    return clock_monotonic_ns() - began_ns > LONG_PAUSE_US * NS_PER_US;
}

void pause_end(void)
{
    bool was_long = pause_is_long();
    delay_end();
    runtime_resume();
    /* Pauses that came back to back would be one long one to the app. */
    if (was_long)
        clock_nap(LONG_PAUSE_US * NS_PER_US);
}

/* The waits between the attempts of a probe; see profiler/calls/progress.h. */
#include "profiler/calls/callers.h"
#include "profiler/calls/delays.h"
#include "profiler/engines/rejit/probes/probes.h"
#include "profiler/engines/rejit/reconciler/recursion.h"
#include "profiler/os/wakeup.h"
#include "profiler/shared/base/clock.h"
#include "profiler/values/values.h"

#include <errno.h>

enum {
    WAIT_LIMIT_MS = 200,
    WAIT_STEP_MS = 2, /* of progress.waited_steps */
    FIRST_NAP_US = 5,
    LONGEST_NAP_US = 10000,
};

static bool wait_once(const struct progress *progress)
{
    if (progress->cause == WAIT_FOR_THREAD_RECORD)
        return app_thread_register();
    if (progress->cause == WAIT_FOR_LAYOUTS)
        return values_wait(WAIT_LIMIT_MS - progress->waited_steps * WAIT_STEP_MS);
    if (progress->cause == WAIT_FOR_SOURCE)
        wakeup_send();
    const struct timespec nap = clock_timespec(
        MIN_OF((int64_t)FIRST_NAP_US << progress->attempt, LONGEST_NAP_US) * NS_PER_US);
    nanosleep(&nap, NULL);
    return true;
}

static void wait_within_limit(uint64_t *local, struct progress progress)
{
    int64_t start_ns = clock_monotonic_ns();
    bool in_time = wait_once(&progress);
    int64_t waited_ms =
        progress.waited_steps * WAIT_STEP_MS + (clock_monotonic_ns() - start_ns) / NS_PER_MS;
    progress.waited_steps = MIN_OF(waited_ms, WAIT_LIMIT_MS) / WAIT_STEP_MS;
    progress.last_try |= !in_time || waited_ms >= WAIT_LIMIT_MS;
    memcpy(local, &progress, sizeof progress);
}

void probe_wait(uint64_t *local)
{
    int saved_errno = errno;
    struct progress progress = progress_load(local);
    delay_begin();
    if (progress.cause == WAIT_FOR_CALLERS)
        callers_take(app_thread_current(), WAIT_LIMIT_MS);
    else if (progress.cause == WAIT_FOR_REVERT)
        recursion_look(app_thread_current(), (uintptr_t)local);
    else
        wait_within_limit(local, progress);
    delay_end();
    errno = saved_errno;
}

#include "profiler/os/stall_guard.h"

#include "profiler/shared/base/clock.h"

#include <pthread.h>

enum {
    STEP_MS = 200
};

static _Atomic pthread_t control_thread;
static void (*on_step)(bool may_revert);

void stall_guard_start(void (*meanwhile)(bool may_revert))
{
    on_step = meanwhile;
    control_thread = pthread_self();
}

void stall_guard_stop(void)
{
    control_thread = 0;
}

int64_t stall_guard_deadline_ns(void)
{
    return pthread_self() == control_thread ? clock_deadline_ns(STEP_MS) : INT64_MAX;
}

void stall_guard_step(bool may_revert)
{
    static bool is_reverting;
    bool was_reverting = is_reverting;
    is_reverting |= may_revert;
    on_step(may_revert && !was_reverting);
    is_reverting = was_reverting;
}

/* Lets any thread use a capture's slot until the control thread closes it. Entering takes no lock
 * and makes no system call, so a signal handler may do it. A zeroed guard is closed. Probes use the
 * cheaper profiler/runtime/app_threads.h, for which a thread needs a record. */
#pragma once

#include "profiler/shared/base/clock.h"

#include <stdbool.h>

enum {
    GUARD_OPEN = 1,
    GUARD_THREAD = 2, /* added by each thread that is inside */
    GUARD_NAP_US = 50,
};

struct slot_guard {
    _Alignas(64) _Atomic uint32_t state;
};

static inline void slot_guard_open(struct slot_guard *guard)
{
    guard->state |= GUARD_OPEN;
}

static inline void slot_guard_leave(struct slot_guard *guard)
{
    guard->state -= GUARD_THREAD;
}

/* False if it is closed, and there is then nothing to leave. */
static inline bool slot_guard_enter(struct slot_guard *guard)
{
    if (!(guard->state & GUARD_OPEN))
        return false;
    if ((guard->state += GUARD_THREAD) & GUARD_OPEN)
        return true;
    slot_guard_leave(guard);
    return false;
}

/* Returns once every thread has left. */
static inline void slot_guard_close(struct slot_guard *guard)
{
    for (guard->state &= ~(uint32_t)GUARD_OPEN; guard->state != 0;)
        clock_nap(GUARD_NAP_US * NS_PER_US);
}

/* Times calls. The monotonic clock would be half of what timing one costs, so where the kernel
 * trusts the processor's counter this reads it directly. Only differences between its readings mean
 * anything.
 */
#pragma once

#include "profiler/os/arch.h"
#include "profiler/shared/base/clock.h"

/* Nanoseconds per tick, times 2^32. 0 if the counter is not used. */
extern uint64_t quick_clock_scale;

/* Control thread, before any reading. The first call takes some milliseconds. */
void quick_clock_start(void);

static inline int64_t quick_clock_ns(void)
{
    return quick_clock_scale ? (int64_t)((unsigned __int128)arch_ticks() * quick_clock_scale >> 32)
                             : clock_monotonic_ns();
}

/* Bounds the time that one capture's work in a probe may take, since every GC waits for it. Work is
 * counted in steps of some tens of nanoseconds. Most probes take too few to read any clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero it before the work. */
struct time_limit {
    uint32_t steps, next_check;
    bool is_over;
    /* From the first check on. */
    int64_t start_cpu_ns, start_ns, deadline_ns;
};

enum {
    TIME_LIMIT_FREE_STEPS = 512,
    /* Loops report their steps this many at a time. */
    TIME_LIMIT_STRIDE = 32,
};

bool time_limit_check(struct time_limit *limit);

/* False once the time is up. A NULL limit is none. */
static inline bool time_limit_spend(struct time_limit *limit, uint32_t steps)
{
    return !limit || (limit->steps += steps) < TIME_LIMIT_FREE_STEPS || time_limit_check(limit);
}

/* Whether the work was long enough to be timed. */
static inline bool time_limit_has_started(const struct time_limit *limit)
{
    return limit->steps >= TIME_LIMIT_FREE_STEPS;
}

/* The thread's CPU time since then. */
int64_t time_limit_used_ns(const struct time_limit *limit);

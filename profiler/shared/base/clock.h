#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* For durations and deadlines. */
static inline int64_t clock_monotonic_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

/* Since 1970, UTC. */
static inline int64_t clock_wall_ns(void)
{
    return clock_read_ns(CLOCK_REALTIME);
}

static inline int64_t clock_deadline_ns(int64_t timeout_ms)
{
    return clock_monotonic_ns() + timeout_ms * NS_PER_MS;
}

/* A timeout for poll: rounded up, never negative, and at most an hour. */
static inline int clock_ms_until(int64_t deadline_ns)
{
    int64_t left_ns = deadline_ns - clock_monotonic_ns();
    if (left_ns <= 0)
        return 0;
    return left_ns > 3600 * NS_PER_S ? 3600 * 1000 : (int)((left_ns + NS_PER_MS - 1) / NS_PER_MS);
}

static inline struct timespec clock_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S};
}

/* A signal may cut it short. */
static inline void clock_nap(int64_t ns)
{
    const struct timespec time = clock_timespec(ns);
    nanosleep(&time, NULL);
}

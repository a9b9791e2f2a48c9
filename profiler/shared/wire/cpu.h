/* The `cpu` kind on the wire. Its reply is a string: why no timers are used, or "". A byte of 1
 * follows. A profiler that sends none takes samples by pausing the app where it has no timers. */
#pragma once

#include <stdint.h>

enum {
    CPU_MAX_HZ = 1000,
    CPU_THREAD_NAME_BYTES = 16,
};

struct cpu_request {
    uint32_t hz;
};

/* RECORD_CPU_SAMPLE is a stack and this.
 * RECORD_CPU_THREAD_END is the same with an empty stack, and with all the time that the thread has
 * used since its last such record. It comes when a thread's timer ends, and often for a thread that
 * has none. */
struct cpu_sample {
    int64_t cpu_ns;
    uint32_t thread_id;
    /* In a sample: the thread's first was taken at once, not after a period, so that one's time is
     * a period too long. At an end: the thread began during the capture, and had a timer. */
    uint32_t thread_is_new;
    char thread_name[CPU_THREAD_NAME_BYTES]; /* ends with a zero byte */
};

/* RECORD_CPU_TOTALS comes often, and last of all. Each counts from the capture's start. */
struct cpu_totals {
    int64_t wall_ns;
    int64_t throttled_ns; /* -1 where it can't be read */
    uint64_t dropped_samples;
    uint64_t untimed_threads; /* for which there was no timer */
    int64_t app_ns; /* by the process's clock, without our threads; 0 from an older profiler */
};

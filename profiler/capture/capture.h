/* A capture inside the app, and the functions through which its kind is run. */
#pragma once

#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/counters.h"
#include "profiler/shared/wire/messages.h"

struct capture {
    uint8_t slot;
    uint32_t features; /* a bit for each that features_use has allowed */
    struct counters counters;
    uint32_t row; /* that capture_count adds to */
    uint32_t duration_ms;
    int64_t deadline_ns; /* on the monotonic clock */
    void *state;         /* the kind's own */
};

/* All run on the control thread. */
struct kind {
    /* Appends the kind's reply. After a failure nothing is left to stop. */
    bool (*start)(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err);
    /* When it returns, nothing writes to the capture's slot or counters any more. */
    void (*stop)(struct capture *capture);
    /* Optional: called often. Returns the latest time for the next call, on the monotonic clock. */
    int64_t (*tick)(struct capture *capture);
};

/* Any thread. Adds one, for a kind that has a single row of counters. */
static inline void capture_count(const struct capture *capture, enum counter counter)
{
    counters_add(&capture->counters, 0, capture->row, counter, 1);
}

/* For a kind's tick: the capture ends once that has returned. */
static inline void capture_end_soon(struct capture *capture)
{
    capture->deadline_ns = clock_monotonic_ns();
}

/* For a kind that is armed later than its `start` returns. The capture has no deadline from the
 * first of these, and its duration counts from the second. */
static inline void capture_hold_clock(struct capture *capture)
{
    capture->deadline_ns = INT64_MAX;
}

static inline void capture_restart_clock(struct capture *capture)
{
    capture->deadline_ns = clock_deadline_ns(capture->duration_ms);
}

/* Estimates the CPU time that each capture's probes take in the app, and holds it to a budget.
 *
 * Reading a clock would double the cost of the cheapest probes, so the time comes from three
 * places:
 * - Calls that a fast reject rejects all cost about the same, and are only counted.
 * - Of other probes, a thread times one in so many, and takes it to stand for the rest.
 * - Long work may be too rare to sample. Its time limit has timed it already. */
#pragma once

#include "profiler/calls/method_context.h"
#include "profiler/runtime/app_threads.h"

/* In a probe. */

struct timed_probe {
    struct app_thread *thread; /* NULL unless this probe is being timed */
    uint32_t slots;
};

void overhead_begin_sample(struct app_thread *thread);
void overhead_end_sample(struct timed_probe probe);
void overhead_charge_capture(struct app_thread *thread, uint8_t slot);

static inline struct timed_probe overhead_begin_probe(uint32_t slots)
{
    struct app_thread *thread = app_thread_hinted();
    if (!thread || thread->cost_sample.countdown-- > 0)
        return (struct timed_probe){0};
    overhead_begin_sample(thread);
    return (struct timed_probe){thread, slots};
}

static inline void overhead_end_probe(const struct timed_probe *probe)
{
    if (probe->thread)
        overhead_end_sample(*probe);
}

/* Counts the rest of the function as work for these slots. Such functions do not nest. */
#define OVERHEAD_UNTIL_RETURN(slots)                                                               \
    __attribute__((cleanup(overhead_end_probe))) MAYBE_UNUSED const struct timed_probe timed_ =    \
        overhead_begin_probe(slots)

/* Around one capture's work on a call, which may be far more than that of the others. The second is
 * true if the work was long. */
static inline struct time_limit *overhead_begin_capture(struct app_thread *thread)
{
    thread->time_limit.steps = thread->time_limit.next_check = 0;
    thread->time_limit.is_over = false;
    return &thread->time_limit;
}

static inline bool overhead_end_capture(struct app_thread *thread, uint8_t slot)
{
    bool was_long = time_limit_has_started(&thread->time_limit);
    if (was_long || thread->cost_sample.is_running)
        overhead_charge_capture(thread, slot);
    return was_long;
}

/* For work outside probes that the caller has timed. Any thread. */
void overhead_add(uint8_t slot, int64_t time_ns);

/* Control thread. */

struct overhead_budget {
    uint8_t slot;
    uint32_t max_share; /* in parts of OVERHEAD_WHOLE */
    /* The second that is being judged. */
    int64_t start_ns, start_cpu_ns, start_overhead_ns;
    uint32_t seconds_over;
    uint32_t share; /* of the latest one */
};

/* Before the slot's probes are armed. */
void overhead_start(struct overhead_budget *budget, uint8_t slot, uint32_t max_share);
/* The estimate so far, given the number of calls that may have passed a fast reject. */
int64_t overhead_total_ns(const struct overhead_budget *budget, uint64_t fast_rejects);
/* To be called a few times a second. True once the capture is to end. */
bool overhead_is_over_budget(struct overhead_budget *budget, int64_t total_ns);

/* One capture's counts and durations, in shared memory: a row for each method.
 * Counts are sharded, so that threads on one method do not fight over a cache line. */
#pragma once

#include "profiler/shared/wire/shared_memory.h"

#include <stdatomic.h>
#include <stdint.h>

enum counter {
    COUNTER_CALLS,
    COUNTER_MATCHED,
    COUNTER_SKIPPED,
    COUNTER_DROPPED,
    COUNTER_UNDECIDED,
    COUNTER_IN_FLIGHT, /* goes down as well, so only the sum over shards means anything */
    COUNTER_FAILURES,  /* timed calls that ended in an exception */
    COUNTER_TIMED,     /* calls in the histogram */
    COUNTER_COUNT
};

enum {
    COUNTERS_MAX_ROWS = 16384,
    /* Each power of two is split in 16, so a bucket's middle is within 3.2% of its values. */
    DURATION_BUCKETS_PER_OCTAVE = 16,
    DURATION_BUCKET_COUNT = 44 * DURATION_BUCKETS_PER_OCTAVE,
};

struct durations {
    _Atomic uint64_t max_ns;
    _Atomic uint64_t buckets[DURATION_BUCKET_COUNT];
};

void durations_add(struct durations *durations, uint64_t duration_ns);
/* The duration that `percent` of them did not exceed; 100 gives the exact maximum. */
uint64_t durations_percentile_ns(const struct durations *durations, unsigned percent);

struct counters {
    struct shared_memory memory;
    uint32_t rows, shard_mask;
    /* Calls admitted under max_events that have been recorded in full, or dropped. */
    _Atomic uint64_t *settled;
    _Atomic uint64_t *overhead_ns; /* see CAPABILITY_OVERHEAD */
    _Atomic uint64_t *counts;      /* by shard, row and counter */
    /* By row. Reading makes its pages resident, so do it only where COUNTER_TIMED is not 0. */
    struct durations *durations;
};

size_t counters_size(uint32_t rows);
MUST_USE bool counters_map(struct counters *counters, int fd, uint32_t rows, struct error *err);
void counters_unmap(struct counters *counters); /* accepts a zeroed one */

/* `thread_number` is any number that differs between threads. */
static inline void counters_add(const struct counters *counters, uint32_t thread_number,
                                uint32_t row, enum counter counter, int64_t amount)
{
    size_t shard = thread_number & counters->shard_mask;
    atomic_fetch_add_explicit(
        &counters->counts[(shard * counters->rows + row) * COUNTER_COUNT + counter],
        (uint64_t)amount, memory_order_relaxed);
}

/* The same with no locked instruction, where the thread can have a shard to itself: those follow
 * the shared ones. No other thread may be using this number. */
static inline void counters_add_own(const struct counters *counters, uint32_t thread_number,
                                    uint32_t row, enum counter counter, int64_t amount)
{
    if (thread_number > counters->shard_mask) {
        counters_add(counters, thread_number, row, counter, amount);
        return;
    }
    size_t shard = counters->shard_mask + 1 + thread_number;
    _Atomic uint64_t *count =
        &counters->counts[(shard * counters->rows + row) * COUNTER_COUNT + counter];
    atomic_store_explicit(count,
                          atomic_load_explicit(count, memory_order_relaxed) + (uint64_t)amount,
                          memory_order_relaxed);
}

/* `thread_number` is as for counters_add_own. */
void counters_add_duration(const struct counters *counters, uint32_t thread_number, uint32_t row,
                           uint64_t duration_ns);

uint64_t counters_sum(const struct counters *counters, uint32_t row, enum counter counter);

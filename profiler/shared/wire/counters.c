#include "profiler/shared/wire/counters.h"

enum {
    HEADER_BYTES = 128,
    OCTAVE_BITS = 4,
};
_Static_assert(DURATION_BUCKETS_PER_OCTAVE == 1 << OCTAVE_BITS, "the bucket arithmetic needs it");

/* A wide capture spreads its threads over many rows anyway. */
static uint32_t shard_count(uint32_t rows)
{
    return rows <= 128 ? 32 : 4;
}

static size_t counts_size(uint32_t rows)
{
    return (size_t)2 * shard_count(rows) * rows * COUNTER_COUNT * sizeof(uint64_t);
}

size_t counters_size(uint32_t rows)
{
    return HEADER_BYTES + counts_size(rows) + rows * sizeof(struct durations);
}

bool counters_map(struct counters *counters, int fd, uint32_t rows, struct error *err)
{
    if (rows > COUNTERS_MAX_ROWS)
        return error_set(err, ERR_INVALID, "a capture counts at most %d methods",
                         COUNTERS_MAX_ROWS);
    if (!shared_memory_map(&counters->memory, fd, counters_size(rows), err))
        return false;
    uint8_t *base = counters->memory.base;
    counters->rows = rows;
    counters->shard_mask = shard_count(rows) - 1;
    counters->settled = (void *)base;
    counters->overhead_ns = (void *)(base + HEADER_BYTES / 2);
    counters->counts = (void *)(base + HEADER_BYTES);
    counters->durations = (void *)(base + HEADER_BYTES + counts_size(rows));
    return true;
}

void counters_unmap(struct counters *counters)
{
    shared_memory_unmap(&counters->memory);
    *counters = (struct counters){0};
}

static size_t bucket_of(uint64_t duration_ns)
{
    if (duration_ns < DURATION_BUCKETS_PER_OCTAVE)
        return duration_ns;
    size_t shift = 63 - __builtin_clzll(duration_ns) - OCTAVE_BITS;
    size_t bucket = shift * DURATION_BUCKETS_PER_OCTAVE + (duration_ns >> shift);
    return MIN_OF(bucket, DURATION_BUCKET_COUNT - 1);
}

static uint64_t middle_of(size_t bucket)
{
    if (bucket < DURATION_BUCKETS_PER_OCTAVE)
        return bucket;
    size_t shift = bucket / DURATION_BUCKETS_PER_OCTAVE - 1;
    uint64_t lowest = (bucket - shift * DURATION_BUCKETS_PER_OCTAVE) << shift;
    return lowest + (UINT64_C(1) << shift) / 2;
}

void durations_add(struct durations *durations, uint64_t duration_ns)
{
    uint64_t max_ns = atomic_load_explicit(&durations->max_ns, memory_order_relaxed);
    while (duration_ns > max_ns &&
           !atomic_compare_exchange_weak(&durations->max_ns, &max_ns, duration_ns)) {
    }
    atomic_fetch_add_explicit(&durations->buckets[bucket_of(duration_ns)], 1, memory_order_relaxed);
}

void counters_add_duration(const struct counters *counters, uint32_t thread_number, uint32_t row,
                           uint64_t duration_ns)
{
    durations_add(&counters->durations[row], duration_ns);
    counters_add_own(counters, thread_number, row, COUNTER_TIMED, 1);
}

uint64_t counters_sum(const struct counters *counters, uint32_t row, enum counter counter)
{
    uint64_t sum = 0;
    for (size_t shard = 0; shard < 2 * ((size_t)counters->shard_mask + 1); shard++)
        sum += atomic_load_explicit(
            &counters->counts[(shard * counters->rows + row) * COUNTER_COUNT + counter],
            memory_order_relaxed);
    /* Shards are read one by one, so a call can be seen to leave without having arrived. */
    return (int64_t)sum < 0 ? 0 : sum;
}

uint64_t durations_percentile_ns(const struct durations *durations, unsigned percent)
{
    uint64_t max_ns = durations->max_ns;
    uint64_t total = 0;
    for (size_t i = 0; i < DURATION_BUCKET_COUNT; i++)
        total += durations->buckets[i];

    uint64_t rank = (total * percent + 99) / 100;
    uint64_t seen = 0;
    for (size_t i = 0; i < DURATION_BUCKET_COUNT && rank < total; i++) {
        seen += durations->buckets[i];
        if (seen >= rank)
            return MIN_OF(middle_of(i), max_ns);
    }
    return max_ns;
}

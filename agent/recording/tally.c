#include "agent/recording/tally.h"

#include "agent/support/own_counters.h"

#include <stdlib.h>
#include <unistd.h>

bool tally_open(struct tally *tally, uint32_t row_count, struct error *err)
{
    int fd = shared_memory_create(counters_size(row_count), err);
    if (fd < 0)
        return false;
    if (!counters_map(&tally->counters, fd, row_count, err)) {
        close(fd);
        return false;
    }
    tally->fd = fd;
    tally->rows = calloc(row_count + 1, sizeof *tally->rows);
    tally->lost = calloc(row_count + 1, sizeof *tally->lost);
    tally->surplus = calloc(row_count + 1, sizeof *tally->surplus);
    return (tally->rows && tally->lost && tally->surplus) || error_out_of_memory(err);
}

void tally_free(struct tally *tally)
{
    if (tally->counters.memory.base)
        close(tally->fd);
    counters_unmap(&tally->counters);
    free(tally->rows);
    free(tally->lost);
    free(tally->surplus);
    writer_free(&tally->uncommitted);
    *tally = (struct tally){0};
}

void tally_count_recorded(struct tally *tally, uint32_t row)
{
    tally->rows[row].recorded++;
    writer_u32(&tally->uncommitted, row);
}

void tally_count_lost(struct tally *tally, uint32_t row)
{
    tally->lost[row]++;
}

void tally_note_commit(struct tally *tally, bool stored)
{
    struct reader rows = reader_of(tally->uncommitted.data, stored ? 0 : tally->uncommitted.size);
    while (rows.left > 0) {
        uint32_t row = reader_u32(&rows);
        tally->rows[row].recorded--;
        tally->lost[row]++;
    }
    own_counters.events_stored += stored ? tally->uncommitted.size / sizeof(uint32_t) : 0;
    writer_rewind(&tally->uncommitted, 0);
}

void tally_update(struct tally *tally)
{
    const struct counters *counters = &tally->counters;
    for (uint32_t row = 0; row < counters->rows && !tally->closed; row++) {
        /* In the reverse of the order in which a call is counted, so no part exceeds its whole. */
        struct stats *stats = &tally->rows[row];
        stats->dropped = counters_sum(counters, row, COUNTER_DROPPED) + tally->lost[row];
        stats->skipped = counters_sum(counters, row, COUNTER_SKIPPED) + tally->surplus[row];
        stats->undecided = counters_sum(counters, row, COUNTER_UNDECIDED);
        stats->matched = counters_sum(counters, row, COUNTER_MATCHED);
        stats->calls = counters_sum(counters, row, COUNTER_CALLS);
    }
}

void tally_close(struct tally *tally, bool cut_off)
{
    tally_update(tally);
    tally->closed = true;
    for (uint32_t row = 0; row < tally->counters.rows; row++) {
        struct stats *stats = &tally->rows[row];
        /* A call that the agent lost may have been counted as dropped by the app as well. */
        if ((cut_off || tally->lost[row] > 0) && stats->matched > 0)
            stats->dropped =
                stats->matched - MIN_OF(stats->recorded + stats->skipped, stats->matched);
    }
}

struct stats tally_total(const struct tally *tally)
{
    struct stats total = {0};
    for (uint32_t row = 0; row < tally->counters.rows; row++) {
        const struct stats *stats = &tally->rows[row];
        total.calls += stats->calls;
        total.matched += stats->matched;
        total.recorded += stats->recorded;
        total.skipped += stats->skipped;
        total.dropped += stats->dropped;
        total.undecided += stats->undecided;
    }
    return total;
}

json_t *stats_to_json(const struct stats *stats)
{
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "calls", (json_int_t)stats->calls, "matched",
                     (json_int_t)stats->matched, "recorded", (json_int_t)stats->recorded, "skipped",
                     (json_int_t)stats->skipped, "dropped", (json_int_t)stats->dropped, "undecided",
                     (json_int_t)stats->undecided);
}

/* A capture's `stats`, by counter row: what the app has counted, and what became of the events. */
#pragma once

#include "profiler/shared/base/writer.h"
#include "profiler/shared/wire/counters.h"

#include <jansson.h>

struct stats {
    uint64_t calls, matched, recorded, skipped, dropped, undecided;
};

/* A zeroed one has no rows. */
struct tally {
    struct counters counters;
    int fd;             /* of the counters, for the profiler */
    struct stats *rows; /* as of the last update, but for `recorded` */

    uint64_t *lost;    /* by row: dropped on the agent's side */
    uint64_t *surplus; /* by row: skipped on the agent's side, as past max_events */
    /* Private. */
    struct writer uncommitted; /* a u32 row for each event */
    bool closed;
};

MUST_USE bool tally_open(struct tally *tally, uint32_t row_count, struct error *err);
void tally_free(struct tally *tally);

void tally_count_recorded(struct tally *tally, uint32_t row);
void tally_count_lost(struct tally *tally, uint32_t row);
/* The events recorded since the last call were stored, or else are lost. */
void tally_note_commit(struct tally *tally, bool stored);

/* Reads the app's counters. */
void tally_update(struct tally *tally);
/* The last update. With `cut_off`, the profiler did not get to account for every match, so those
 * that are unaccounted for count as dropped. */
void tally_close(struct tally *tally, bool cut_off);

struct stats tally_total(const struct tally *tally);

json_t *stats_to_json(const struct stats *stats);

/* The methods that a pending capture armed at one time. They have a slot in the profiler and a
 * state of the kind to themselves, and store their events in the capture's file. A kind that can
 * `extend` has one batch, which grows by further slots. Only the capture's thread may call. */
#pragma once

#include "agent/recording/kind.h"

enum {
    BATCH_MAX_SLOTS = 16
};

#define BATCH_LIMIT_MESSAGE "a capture adds methods at most %d times; a new one will have them all"

struct batch_slot {
    struct feed feed;
    struct feed_batch taken;
    bool is_open;
};

struct batch {
    const struct kind *kind;
    void *state;
    struct recording recording;
    json_t *values;
    struct writer request;

    struct batch_slot slots[BATCH_MAX_SLOTS]; /* the first gets the records of all */
    size_t slot_count;
    bool is_armed;
    struct feed_ending ending; /* of the first slot */
    uint64_t unknown_records;
};

/* Prepares the kind for the methods that `part.search` finds. Takes `values`. NULL on failure. */
MUST_USE struct batch *batch_prepare(const struct kind *kind, json_t *values,
                                     struct recording_part part, struct error *err);
/* Accepts NULL. Stops it first. */
void batch_free(struct batch *batch);

/* Returns once it is armed. A batch that `is_spare` leaves some of the process's slots free. */
MUST_USE bool batch_arm(struct batch *batch, uint32_t duration_ms, bool is_spare,
                        struct error *err);
/* Arms what the kind's `extend` finds. */
MUST_USE bool batch_extend(struct batch *batch, uint32_t duration_ms, struct error *err);

/* Hands what has arrived to the kind, and never waits. */
void batch_take(struct batch *batch);
void batch_ask_to_stop(struct batch *batch);
/* Stops it, and stores all that is left. */
void batch_finish(struct batch *batch);

/* The agent's side of a profiler's capture slots: which are in use, what must be asked of the
 * profiler for each, and whose feed the ring's records go to. It does no I/O and has no lock: only
 * the link's thread calls it. */
#pragma once

#include "agent/sources/feed.h"
#include "profiler/shared/wire/channel.h"
#include "profiler/shared/wire/messages.h"
#include "profiler/shared/wire/ring.h"

enum {
    SLOTS_KEPT_FOR_PEOPLE = 8
};

struct slot_user {
    struct feed *feed;
    struct feed *records_feed; /* as in struct source_start */
    bool is_unhurried, is_spare;
    bool is_armed_later; /* by RECORD_ARMED, until which the reply to its start is held back */
    uint32_t duration_ms, row_count;
    int64_t timeout_ms; /* how long the profiler may take to start it, or to end it */
};

struct slots;

/* NULL when out of memory. */
MUST_USE struct slots *slots_create(void);
void slots_destroy(struct slots *slots); /* accepts NULL; call slots_end_all first */

/* Takes a slot for a capture whose start is about to be sent. ERR_BUSY if none is free. */
MUST_USE bool slots_claim(struct slots *slots, const struct slot_user *user, uint8_t *slot,
                          struct error *err);
/* The reply to that start, however late. */
void slots_start_answered(struct slots *slots, uint8_t slot, const struct message *reply);

/* Gives a slot whose stop must be sent now, each one once. */
bool slots_take_stop(struct slots *slots, uint8_t *slot);

/* A definition goes to every feed, later ones included. So does a record of no known slot, as a
 * record of type 0, so that it is counted. */
void slots_dispatch(struct slots *slots, struct record_label label, struct reader payload);

/* Ends a round of records, and abandons the captures whose profiler has been silent for too long.
 * `caught_up` is for feed_end_round.
 *
 * True if every feed is over its quota. The ring should then be left to fill, so that the app drops
 * and counts what is too much. Otherwise such a feed's new calls are shed and counted. */
bool slots_end_round(struct slots *slots, bool caught_up);

void slots_end_all(struct slots *slots, const struct feed_ending *ending);

/* Whether records can arrive. */
bool slots_in_use(const struct slots *slots);
/* Whether a start waits for a record. */
bool slots_are_arming(const struct slots *slots);
/* Whether all that can arrive may wait a while. */
bool slots_are_unhurried(const struct slots *slots);

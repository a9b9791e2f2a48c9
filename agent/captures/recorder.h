/* Takes one capture from its request to its last commit: it hands the profiler's records to the
 * kind, stores what the kind makes of them, and decides why the capture ended. One thread at a time
 * may use it, and it waits only for the disk; capture.h does the rest. */
#pragma once

#include "agent/captures/request.h"

struct recorder;

/* Takes the request over, also when it fails, and prepares the kind. Nothing is armed or stored. */
MUST_USE struct recorder *recorder_create(struct capture_request *request, struct target *target,
                                          struct error *err);
void recorder_destroy(struct recorder *recorder); /* accepts NULL */

MUST_USE bool recorder_create_file(struct recorder *recorder, struct store *store,
                                   struct capture_id *id, struct error *err);
/* Asks the profiler to arm the capture. On success the feed will tell the rest. */
MUST_USE bool recorder_start(struct recorder *recorder, struct feed *feed, struct error *err);

void recorder_take(struct recorder *recorder, const struct feed_batch *batch);

enum recorder_demand {
    DEMAND_NOTHING, /* commit only if it is time to */
    DEMAND_SUMMARY,
    DEMAND_REPORT, /* and the summary */
};

/* False if the disk is busy. The next commit then meets the demand. */
bool recorder_publish(struct recorder *recorder, enum recorder_demand demand);

/* Notes why the capture is to end, unless there is a reason already. `warning` may be NULL. */
void recorder_end_for(struct recorder *recorder, enum end_reason reason, const char *warning);

/* After the feed has ended, stores all that is left. Returns NULL, or else the last summary as JSON
 * text for the caller to keep and free, because it could not be stored. */
char *recorder_finish(struct recorder *recorder, const struct feed_ending *ending);

struct recorder_status {
    bool is_unhurried; /* as in struct kind */
    bool started;      /* it is armed, and its summary is stored */
    bool wants_stop;
    uint64_t commits;
    const struct error *error; /* why it did not start, once it has finished */
};

struct recorder_status recorder_status(const struct recorder *recorder);

/* All captures, running and stored. Any thread may call. */
#pragma once

#include "agent/captures/live_capture.h"

struct captures;

/* Opens the store, and tidies up after an agent that was killed. */
MUST_USE struct captures *captures_open(const char *data_dir, uint64_t max_store_bytes,
                                        struct error *err);
void captures_close(struct captures *captures); /* accepts NULL; all must have ended */

struct store *captures_store(const struct captures *captures);

/* Refuses new captures and stops the running ones. Waits for them up to the monotonic deadline. */
void captures_shut_down(struct captures *captures, int64_t deadline_ns);

/* Takes the request over. Returns once the capture is armed. */
MUST_USE bool captures_start(struct captures *captures, struct capture_request *request,
                             struct target *target, struct capture_id *id, struct error *err);

/* A capture that a client may know of. */
struct found_capture {
    struct store *store;
    struct capture_id id;
    struct capture *live; /* held; NULL if all there is to know is in the store */
};

MUST_USE bool captures_find(struct captures *captures, const char *id, struct found_capture *found,
                            struct error *err);

/* These two return once its probes are removed and its events are stored. */
bool captures_stop(struct captures *captures, const char *id, struct error *err);
MUST_USE bool captures_delete(struct captures *captures, const char *id, struct error *err);

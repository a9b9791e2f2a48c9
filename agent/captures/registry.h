/* Finds, starts and stops captures, whether they are live or only stored. Any thread may call. */
#pragma once

#include "agent/captures/live_capture.h"

#define REGISTRY_SHUTDOWN_WARNING "The capture was stopped as the agent shut down."

struct registry;

/* Opens the store, and tidies up after an agent that was killed. */
MUST_USE struct registry *registry_open(const char *data_dir, uint64_t max_store_bytes,
                                        struct error *err);
void registry_close(struct registry *registry); /* accepts NULL; all must have ended */

struct store *registry_store(const struct registry *registry);

/* Refuses new captures and stops the running ones. Waits for them up to the monotonic deadline. */
void registry_shut_down(struct registry *registry, int64_t deadline_ns);

/* Takes the request over. Returns once the capture is armed. */
MUST_USE bool registry_start(struct registry *registry, struct capture_request *request,
                             struct target *target, struct capture_id *id, struct error *err);
/* The same, for a caller that follows the capture, and releases it. */
MUST_USE struct live_capture *registry_start_held(struct registry *registry,
                                                  struct capture_request *request,
                                                  struct target *target, struct error *err);

/* A capture that a client may know of. */
struct found_capture {
    struct store *store;
    struct capture_id id;
    struct live_capture *live; /* held; NULL if all there is to know is in the store */
};

MUST_USE bool registry_find(struct registry *registry, const char *id, struct found_capture *found,
                            struct error *err);

/* These two return once its probes are removed and its events are stored. */
bool registry_stop(struct registry *registry, const char *id, struct error *err);
MUST_USE bool registry_delete(struct registry *registry, const char *id, struct error *err);

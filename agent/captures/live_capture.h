/* A capture that this agent has started, as other threads see it. Any thread may call. */
#pragma once

#include "agent/captures/request.h"

/* A capture's whole life. It only ever moves down this list. */
enum capture_state {
    CAPTURE_STARTING, /* its source has been asked */
    CAPTURE_ARMED,    /* its source is recording, but clients do not know of it yet */
    CAPTURE_RUNNING,  /* its summary is stored */
    CAPTURE_ENDED,    /* nothing more will be stored */
    CAPTURE_REFUSED,  /* in place of the last two: it never ran, and its file is gone */
};

struct live_capture;

/* Takes the request over, also when it fails, and prepares the kind. Nothing is armed or stored. */
MUST_USE struct live_capture *live_capture_create(struct capture_request *request,
                                                  struct target *target, struct error *err);
/* Makes its file, and starts its thread. */
MUST_USE bool live_capture_start(struct live_capture *capture, struct store *store,
                                 struct error *err);
/* False if it is refused. */
MUST_USE bool live_capture_await_start(struct live_capture *capture, struct error *err);

struct live_capture *live_capture_hold(struct live_capture *capture);
/* Accepts NULL. The last release of one that has started comes only after its end. */
void live_capture_release(struct live_capture *capture);

const struct capture_id *live_capture_id(const struct live_capture *capture);
enum capture_state live_capture_state(const struct live_capture *capture);
/* Its last summary if that could not be stored, or NULL. It lives as long as the capture. */
const char *live_capture_unsaved_summary(const struct live_capture *capture);

/* Does not wait. `warning`, which may be NULL, must last for ever. */
void live_capture_ask_to_stop(struct live_capture *capture, const char *warning);
/* The same, and its `end_reason` is `duration`. */
void live_capture_expire(struct live_capture *capture);
/* END_NONE until it has ended. END_ERROR and END_STORE_FULL fill err. */
enum end_reason live_capture_outcome(const struct live_capture *capture, struct error *err);
/* Whether it is pending, and has matched nothing so far. */
bool live_capture_is_waiting(const struct live_capture *capture);
/* As of a moment ago: the `matched` of a ROLE_TRIGGER, and how many methods it has had probed. */
uint64_t live_capture_matched(const struct live_capture *capture);
uint64_t live_capture_recompiled(const struct live_capture *capture);
/* False if the monotonic deadline came first. */
bool live_capture_await_end(struct live_capture *capture, int64_t deadline_ns);

enum demand {
    DEMAND_SUMMARY,
    DEMAND_REPORT, /* and the summary */
};

/* Waits briefly until the store has all that the app has recorded so far. */
void live_capture_catch_up(struct live_capture *capture, enum demand demand);

/* Its doorbell is rung after each commit and at the end. */
struct capture_watcher {
    int doorbell;
    struct capture_watcher *prev, *next;
};

void live_capture_watch(struct live_capture *capture, struct capture_watcher *watcher);
void live_capture_unwatch(struct live_capture *capture, struct capture_watcher *watcher);

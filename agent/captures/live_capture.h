/* A capture that this agent has started, and the thread that records it. Any thread may call. */
#pragma once

#include "agent/captures/recorder.h"

struct capture;

/* Takes the recorder over, also when it fails, and makes its file. Follow it with capture_run. */
MUST_USE struct capture *capture_create(struct recorder *recorder, struct store *store,
                                        struct error *err);
/* Returns once it is armed. After a failure it has ended, and its file is gone. */
MUST_USE bool capture_run(struct capture *capture, struct error *err);

struct capture *capture_hold(struct capture *capture);
void capture_release(struct capture *capture); /* accepts NULL; the last only after it has ended */

const struct capture_id *capture_id_of(const struct capture *capture);

enum capture_phase {
    CAPTURE_STARTING, /* clients do not know of it yet */
    CAPTURE_RUNNING,
    CAPTURE_ENDED, /* nothing more will be stored */
};

enum capture_phase capture_phase_of(struct capture *capture);

/* Does not wait. `warning`, which may be NULL, must last for ever. */
void capture_ask_to_stop(struct capture *capture, const char *warning);
/* False if the monotonic deadline came first. */
bool capture_await_end(struct capture *capture, int64_t deadline_ns);

/* Waits briefly until the store has all that the app has recorded so far. */
void capture_catch_up(struct capture *capture, enum recorder_demand demand);

/* Its last summary if that could not be stored, or NULL. It lives as long as the capture. */
const char *capture_unsaved_summary(struct capture *capture);

/* Its doorbell is rung after each commit and at the end. */
struct capture_watcher {
    int doorbell;
    struct capture_watcher *prev, *next;
};

void capture_watch(struct capture *capture, struct capture_watcher *watcher);
void capture_unwatch(struct capture *capture, struct capture_watcher *watcher);

/* The inside of a live capture, and the thread that owns it. That thread hands the source's records
 * to the kind, stores what the kind makes of them, and decides why the capture ended. */
#pragma once

#include "agent/captures/live_capture.h"

struct live_capture {
    /* These do not change once the thread runs. */
    struct capture_id id;
    struct store *store;
    pthread_t thread;
    bool has_thread;

    atomic_uint references;
    struct feed feed;
    atomic_bool has_expired, is_waiting;
    _Atomic uint64_t matched, recompiled;

    /* The thread's own. */
    struct capture_request request;
    const struct kind *kind;
    void *kind_state;
    struct recording recording;
    struct writer source_request;
    int64_t started_ns, committed_ns, report_due_ns;
    enum end_reason end_reason;
    struct error error; /* for END_ERROR and END_STORE_FULL; anyone may read it once it has ended */
    uint64_t unknown_records;
    bool owes_report;

    struct monitor monitor;           /* guards changes to the rest */
    _Atomic enum capture_state state; /* only the thread changes it */
    uint64_t report_mark, published_mark;
    struct capture_watcher *watchers;
    char *_Atomic unsaved_summary;
};

/* Before the thread runs: prepares the kind for the capture's request. */
MUST_USE bool capture_thread_prepare(struct live_capture *capture, struct target *target,
                                     struct error *err);
/* Takes the live capture that it is given from CAPTURE_STARTING to its last state. */
void *capture_thread_run(void *argument);
/* Frees what is the thread's own, also in place of a thread that never ran. */
void capture_thread_release(struct live_capture *capture);

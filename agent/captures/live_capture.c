#include "agent/captures/capture_thread.h"
#include "agent/captures/pending.h"
#include "agent/support/log.h"
#include "profiler/shared/base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    CATCH_UP_TIMEOUT_MS = 5000
};

struct live_capture *live_capture_create(struct capture_request *request, struct target *target,
                                         struct error *err)
{
    struct live_capture *capture = malloc(sizeof *capture);
    if (!capture) {
        capture_request_free(request);
        error_out_of_memory(err);
        return NULL;
    }
    *capture = (struct live_capture){
        .references = 1,
        .feed = FEED_INITIALIZER,
        .request = *request,
        .kind = fields_number(request->values, "pending") ? &pending_kind : request->kind,
        .monitor = MONITOR_INITIALIZER};
    *request = (struct capture_request){0};
    if (capture_thread_prepare(capture, target, err))
        return capture;
    live_capture_release(capture);
    return NULL;
}

bool live_capture_start(struct live_capture *capture, struct store *store, struct error *err)
{
    capture->store = store;
    capture->recording.writer =
        store_writer_create(store, &capture->request.owner, &capture->id, err);
    if (!capture->recording.writer)
        return false;
    int failure = pthread_create(&capture->thread, NULL, capture_thread_run, capture);
    capture->has_thread = failure == 0;
    return capture->has_thread ||
           error_set(err, ERR_BUSY, "cannot start a thread: %s", strerror(failure));
}

/* False if the deadline came first. */
static bool await_state(struct live_capture *capture, enum capture_state least, int64_t deadline_ns)
{
    monitor_enter(&capture->monitor);
    while (capture->state < least && monitor_wait_until(&capture->monitor, deadline_ns)) {
    }
    monitor_leave(&capture->monitor);
    return capture->state >= least;
}

bool live_capture_await_start(struct live_capture *capture, struct error *err)
{
    await_state(capture, CAPTURE_RUNNING, INT64_MAX);
    if (capture->state != CAPTURE_REFUSED)
        return true;
    *err = capture->error;
    return false;
}

struct live_capture *live_capture_hold(struct live_capture *capture)
{
    capture->references++;
    return capture;
}

void live_capture_release(struct live_capture *capture)
{
    if (!capture || --capture->references > 0)
        return;
    if (capture->has_thread) {
        pthread_join(capture->thread, NULL);
    } else {
        struct error err;
        bool has_file = capture->recording.writer;
        capture_thread_release(capture);
        if (has_file && !store_remove(capture->store, &capture->id, &err))
            log_line("%s", err.detail);
    }
    free(capture->unsaved_summary);
    free(capture);
}

const struct capture_id *live_capture_id(const struct live_capture *capture)
{
    return &capture->id;
}

enum capture_state live_capture_state(const struct live_capture *capture)
{
    return capture->state;
}

const char *live_capture_unsaved_summary(const struct live_capture *capture)
{
    return capture->unsaved_summary;
}

void live_capture_ask_to_stop(struct live_capture *capture, const char *warning)
{
    feed_ask_to_stop(&capture->feed, warning);
}

void live_capture_expire(struct live_capture *capture)
{
    capture->has_expired = true;
    feed_ask_to_stop(&capture->feed, NULL);
}

enum end_reason live_capture_outcome(const struct live_capture *capture, struct error *err)
{
    if (capture->state < CAPTURE_ENDED)
        return END_NONE;
    *err = capture->error;
    return capture->end_reason;
}

bool live_capture_is_waiting(const struct live_capture *capture)
{
    return capture->is_waiting;
}

uint64_t live_capture_matched(const struct live_capture *capture)
{
    return capture->matched;
}

uint64_t live_capture_recompiled(const struct live_capture *capture)
{
    return capture->recompiled;
}

bool live_capture_await_end(struct live_capture *capture, int64_t deadline_ns)
{
    return await_state(capture, CAPTURE_ENDED, deadline_ns);
}

void live_capture_catch_up(struct live_capture *capture, enum demand demand)
{
    int64_t deadline_ns = clock_deadline_ns(CATCH_UP_TIMEOUT_MS);
    monitor_enter(&capture->monitor);
    uint64_t mark = feed_mark(&capture->feed);
    if (demand == DEMAND_REPORT)
        capture->report_mark = mark;
    while (capture->state == CAPTURE_RUNNING && capture->published_mark < mark &&
           monitor_wait_until(&capture->monitor, deadline_ns)) {
    }
    monitor_leave(&capture->monitor);
}

void live_capture_watch(struct live_capture *capture, struct capture_watcher *watcher)
{
    monitor_enter(&capture->monitor);
    DL_APPEND(capture->watchers, watcher);
    monitor_leave(&capture->monitor);
}

void live_capture_unwatch(struct live_capture *capture, struct capture_watcher *watcher)
{
    monitor_enter(&capture->monitor);
    DL_DELETE(capture->watchers, watcher);
    monitor_leave(&capture->monitor);
}

#include "agent/captures/live_capture.h"

#include "agent/support/log.h"
#include "profiler/shared/base/clock.h"

#include <stdlib.h>
#include <utlist.h>

enum {
    TICK_MS = 20,
    UNHURRIED_TICK_MS = 200,
    CATCH_UP_TIMEOUT_MS = 5000,
};

struct capture {
    struct capture_id id;
    struct store *store;
    atomic_uint references;
    struct feed feed;
    pthread_t thread;
    bool thread_started;
    struct recorder *recorder; /* the thread's, once there is one */

    struct monitor monitor; /* guards the rest */
    enum capture_phase phase;
    bool started;
    struct error refusal; /* if it ended without having started */
    bool stop_asked;
    const char *stop_warning;
    uint64_t report_mark, published_mark;
    struct capture_watcher *watchers;
    char *unsaved_summary;
};

struct capture *capture_create(struct recorder *recorder, struct store *store, struct error *err)
{
    struct capture *capture = malloc(sizeof *capture);
    if (capture) {
        *capture = (struct capture){.store = store,
                                    .references = 1,
                                    .feed = FEED_INITIALIZER,
                                    .recorder = recorder,
                                    .monitor = MONITOR_INITIALIZER};
        if (recorder_create_file(recorder, store, &capture->id, err))
            return capture;
    } else {
        error_out_of_memory(err);
    }
    recorder_destroy(recorder);
    free(capture);
    return NULL;
}

static void ring_watchers(struct capture *capture)
{
    for (const struct capture_watcher *w = capture->watchers; w; w = w->next)
        doorbell_ring(w->doorbell);
}

/* `refusal` is NULL for a capture that has started. */
static void end(struct capture *capture, const struct error *refusal, char *unsaved_summary)
{
    struct error reason = refusal ? *refusal : (struct error){0};
    recorder_destroy(capture->recorder);
    capture->recorder = NULL;
    feed_free(&capture->feed);
    struct error err;
    if (refusal && !store_remove(capture->store, &capture->id, &err) && err.kind != ERR_NOT_FOUND)
        log_line("%s", err.detail);

    monitor_enter(&capture->monitor);
    capture->phase = CAPTURE_ENDED;
    capture->refusal = reason;
    capture->unsaved_summary = unsaved_summary;
    ring_watchers(capture);
    monitor_notify(&capture->monitor);
    monitor_leave(&capture->monitor);
}

/* Only this thread changes published_mark, so it may read that at any time. */
static enum recorder_demand read_wishes(struct capture *capture, uint64_t mark)
{
    monitor_enter(&capture->monitor);
    if (capture->stop_asked)
        recorder_end_for(capture->recorder, END_STOPPED, capture->stop_warning);
    bool report_wanted = capture->report_mark > capture->published_mark;
    monitor_leave(&capture->monitor);
    if (mark == capture->published_mark)
        return DEMAND_NOTHING;
    return report_wanted ? DEMAND_REPORT : DEMAND_SUMMARY;
}

static void tell_readers(struct capture *capture, uint64_t mark, bool started)
{
    monitor_enter(&capture->monitor);
    capture->published_mark = mark;
    capture->started = started;
    capture->phase = started ? CAPTURE_RUNNING : CAPTURE_STARTING;
    ring_watchers(capture);
    monitor_notify(&capture->monitor);
    monitor_leave(&capture->monitor);
}

static void record_until_end(struct capture *capture, struct feed_batch *batch)
{
    uint64_t commits_told = 0;
    int tick_ms = recorder_status(capture->recorder).is_unhurried ? UNHURRIED_TICK_MS : TICK_MS;
    do {
        uint64_t earlier_mark = batch->mark;
        feed_take(&capture->feed, clock_deadline_ns(tick_ms), batch);
        recorder_take(capture->recorder, batch);
        enum recorder_demand demand = read_wishes(capture, batch->mark);
        if (recorder_status(capture->recorder).wants_stop)
            feed_ask_to_stop(&capture->feed);
        bool published = recorder_publish(capture->recorder, demand);

        struct recorder_status status = recorder_status(capture->recorder);
        if (status.commits != commits_told || (published && demand != DEMAND_NOTHING))
            tell_readers(capture, published ? batch->mark : earlier_mark, status.started);
        commits_told = status.commits;
    } while (batch->ending.how == FEED_OPEN);
}

static void *run_thread(void *argument)
{
    struct capture *capture = argument;
    struct error err;
    if (!recorder_start(capture->recorder, &capture->feed, &err)) {
        end(capture, &err, NULL);
        return NULL;
    }
    struct feed_batch batch = {0};
    record_until_end(capture, &batch);
    feed_batch_free(&batch);
    char *unsaved_summary = recorder_finish(capture->recorder, &batch.ending);
    struct recorder_status status = recorder_status(capture->recorder);
    end(capture, status.started ? NULL : status.error, unsaved_summary);
    return NULL;
}

bool capture_run(struct capture *capture, struct error *err)
{
    int failure = pthread_create(&capture->thread, NULL, run_thread, capture);
    capture->thread_started = failure == 0;
    if (failure) {
        error_set(err, ERR_BUSY, "cannot start a thread: %s", strerror(failure));
        end(capture, err, NULL);
    }
    monitor_enter(&capture->monitor);
    while (capture->phase == CAPTURE_STARTING)
        monitor_wait(&capture->monitor);
    bool started = capture->started;
    if (!started)
        *err = capture->refusal;
    monitor_leave(&capture->monitor);
    return started;
}

struct capture *capture_hold(struct capture *capture)
{
    capture->references++;
    return capture;
}

void capture_release(struct capture *capture)
{
    if (!capture || --capture->references > 0)
        return;
    if (capture->thread_started)
        pthread_join(capture->thread, NULL);
    free(capture->unsaved_summary);
    free(capture);
}

const struct capture_id *capture_id_of(const struct capture *capture)
{
    return &capture->id;
}

enum capture_phase capture_phase_of(struct capture *capture)
{
    monitor_enter(&capture->monitor);
    enum capture_phase phase = capture->phase;
    monitor_leave(&capture->monitor);
    return phase;
}

void capture_ask_to_stop(struct capture *capture, const char *warning)
{
    monitor_enter(&capture->monitor);
    if (!capture->stop_asked)
        capture->stop_warning = warning;
    capture->stop_asked = true;
    monitor_leave(&capture->monitor);
    feed_ask_to_stop(&capture->feed);
}

bool capture_await_end(struct capture *capture, int64_t deadline_ns)
{
    monitor_enter(&capture->monitor);
    while (capture->phase != CAPTURE_ENDED && monitor_wait_until(&capture->monitor, deadline_ns)) {
    }
    bool ended = capture->phase == CAPTURE_ENDED;
    monitor_leave(&capture->monitor);
    return ended;
}

void capture_catch_up(struct capture *capture, enum recorder_demand demand)
{
    int64_t deadline_ns = clock_deadline_ns(CATCH_UP_TIMEOUT_MS);
    monitor_enter(&capture->monitor);
    uint64_t mark = feed_mark(&capture->feed);
    if (demand == DEMAND_REPORT)
        capture->report_mark = mark;
    while (capture->phase == CAPTURE_RUNNING && capture->published_mark < mark &&
           monitor_wait_until(&capture->monitor, deadline_ns)) {
    }
    monitor_leave(&capture->monitor);
}

const char *capture_unsaved_summary(struct capture *capture)
{
    monitor_enter(&capture->monitor);
    const char *summary = capture->unsaved_summary;
    monitor_leave(&capture->monitor);
    return summary;
}

void capture_watch(struct capture *capture, struct capture_watcher *watcher)
{
    monitor_enter(&capture->monitor);
    DL_APPEND(capture->watchers, watcher);
    monitor_leave(&capture->monitor);
}

void capture_unwatch(struct capture *capture, struct capture_watcher *watcher)
{
    monitor_enter(&capture->monitor);
    DL_DELETE(capture->watchers, watcher);
    monitor_leave(&capture->monitor);
}

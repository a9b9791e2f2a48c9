#include "agent/captures/capture_thread.h"

#include "agent/captures/summary.h"
#include "agent/processes/diagnosis.h"
#include "agent/support/log.h"
#include "agent/support/own_counters.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/records.h"

#include <stdlib.h>

enum {
    TICK_MS = 20,
    UNHURRIED_TICK_MS = 200,
    EVENT_DELAY_MS = 20, /* the longest that an event waits for company before it is stored */
    SUMMARY_INTERVAL_MS = 1000,
    /* History always runs, so it wakes and stores less often. A reader has it catch up. */
    HISTORY_TICK_MS = 1000,
    HISTORY_DELAY_MS = 2000,
    HISTORY_SUMMARY_INTERVAL_MS = 5000,
    TRIGGER_SUMMARY_INTERVAL_MS = 60000, /* nobody reads it, and a rule may wait for weeks */
    REPORT_INTERVAL_MS = 2000,
    REPORT_REST_FACTOR = 50, /* so that a large report takes at most 2% of the time */
};

static void warn_of_newer_runtime(struct recording *recording, const struct runtime_info *info)
{
    struct error warning;
    if (runtime_major_version(info) <= NEWEST_TESTED_MAJOR_VERSION)
        return;
    diagnosis_newer_runtime(info, &warning);
    recording_warn(recording, "%s.", warning.detail);
}

bool capture_thread_prepare(struct live_capture *capture, struct target *target, struct error *err)
{
    const struct kind *kind = capture->kind;
    if ((kind->source->check && !kind->source->check(kind, target, err)) ||
        !recording_open(&capture->recording, target, err))
        return false;
    capture->recording.is_history = capture->request.owner.role == ROLE_BUILT_IN && kind->merger;
    capture->recording.label = capture->id.text;
    capture->recording.duration_ms = capture->request.duration_ms;
    capture->recording.earlier_report = capture->request.earlier_report;
    warn_of_newer_runtime(&capture->recording, &target->process.info);
    capture->kind_state = calloc(1, kind->state_bytes);
    if (!capture->kind_state)
        return error_out_of_memory(err);
    struct tally *tally = &capture->recording.tally;
    return kind->prepare(capture->kind_state, capture->request.values, &capture->recording,
                         &capture->source_request, err) &&
           (!capture->source_request.failed || error_out_of_memory(err)) &&
           (tally->rows || tally_open(tally, 1, err));
}

void capture_thread_release(struct live_capture *capture)
{
    if (capture->kind_state && capture->kind->release)
        capture->kind->release(capture->kind_state);
    free(capture->kind_state);
    recording_free(&capture->recording);
    writer_free(&capture->source_request);
    capture_request_free(&capture->request);
    feed_free(&capture->feed);
}

static void tell_readers(struct live_capture *capture, enum capture_state state, uint64_t mark)
{
    monitor_enter(&capture->monitor);
    capture->state = state;
    capture->published_mark = mark;
    for (const struct capture_watcher *each = capture->watchers; each; each = each->next)
        doorbell_ring(each->doorbell);
    monitor_notify(&capture->monitor);
    monitor_leave(&capture->monitor);
}

static bool is_unhurried(const struct live_capture *capture)
{
    return capture->kind->is_unhurried || capture->recording.is_history ||
           capture->request.owner.role == ROLE_TRIGGER;
}

static bool start_source(struct live_capture *capture, struct error *err)
{
    const struct tally *tally = &capture->recording.tally;
    struct source_start start = {.kind = capture->kind->wire_kind,
                                 .is_unhurried = is_unhurried(capture),
                                 .is_spare = capture->request.owner.role != ROLE_BY_HAND &&
                                             !capture->request.is_successor,
                                 .label = capture->id.text,
                                 .duration_ms = capture->request.duration_ms,
                                 .counter_rows = tally->counters.rows,
                                 .counters_fd = tally->fd,
                                 .request = writer_contents(&capture->source_request),
                                 .feed = &capture->feed};
    return capture->kind->source->start(capture->recording.target, &start, err);
}

/* The first reason stands. `warning` may be NULL. */
static void end_for(struct live_capture *capture, enum end_reason reason, const char *warning)
{
    if (capture->end_reason != END_NONE)
        return;
    capture->end_reason = reason;
    feed_ask_to_stop(&capture->feed, NULL);
    if (warning)
        recording_warn(&capture->recording, "%s", warning);
}

/* A failure outweighs an ordinary reason that came before it, but not another failure. */
static void fail(struct live_capture *capture, enum end_reason reason, const struct error *err)
{
    if (capture->end_reason == END_ERROR || capture->end_reason == END_STORE_FULL)
        return;
    capture->end_reason = reason;
    capture->error = *err;
    feed_ask_to_stop(&capture->feed, NULL);
    if (reason == END_STORE_FULL)
        recording_warn(&capture->recording, "The capture ended early: %s.", err->detail);
}

/* Consumes the document. */
static char *text_of(struct live_capture *capture, json_t *document)
{
    char *text = document ? json_dumps(document, JSON_COMPACT) : NULL;
    json_decref(document);
    capture->recording.out_of_memory |= !text;
    return text;
}

static void set_document(struct live_capture *capture, const char *name, json_t *document)
{
    char *text = text_of(capture, document);
    if (text)
        store_writer_set_document(capture->recording.writer, name, text);
    free(text);
}

static json_t *stats_of(struct live_capture *capture)
{
    if (capture->kind->stats)
        return capture->kind->stats(capture->kind_state);
    struct stats total = tally_total(&capture->recording.tally);
    return stats_to_json(&total);
}

static json_t *summarize(struct live_capture *capture, enum end_reason reason)
{
    struct summary summary = {.id = &capture->id,
                              .request = &capture->request,
                              .process = &capture->recording.target->process,
                              .started_ns = capture->started_ns,
                              .updated_ns = MAX_OF(clock_wall_ns(), capture->started_ns),
                              .end_reason = reason,
                              .error = reason == END_ERROR ? capture->error.detail : NULL,
                              .stats = stats_of(capture),
                              .warnings = capture->recording.warnings};
    json_t *json = summary_to_json(&summary);
    json_decref(summary.stats);
    return json;
}

static void set_documents(struct live_capture *capture, enum end_reason reason, bool with_report)
{
    const struct kind *kind = capture->kind;
    tally_update(&capture->recording.tally);
    set_document(capture, DOCUMENT_SUMMARY, summarize(capture, reason));
    if (kind->details && capture->recording.details_changed)
        set_document(capture, DOCUMENT_DETAILS, kind->details(capture->kind_state));
    capture->recording.details_changed = false;
    if (!with_report || capture->recording.is_history)
        return;
    int64_t begin_ns = clock_monotonic_ns();
    set_document(capture, DOCUMENT_REPORT, kind->report(capture->kind_state));
    int64_t rest_ns = (clock_monotonic_ns() - begin_ns) * REPORT_REST_FACTOR;
    capture->report_due_ns = begin_ns + MAX_OF(rest_ns, REPORT_INTERVAL_MS * NS_PER_MS);
}

static void commit(struct live_capture *capture, bool with_report)
{
    struct recording *recording = &capture->recording;
    if (recording->refuses_events)
        return;
    if (capture->state != CAPTURE_STARTING)
        set_documents(capture, END_NONE, with_report || capture->owes_report);
    capture->owes_report = false;
    recording_store_amounts(recording);
    struct error err;
    bool stored = store_writer_commit(recording->writer, &err);
    tally_note_commit(&recording->tally, stored);
    if (capture->kind->committed)
        capture->kind->committed(capture->kind_state, stored);
    recording->has_new_events = false;
    capture->committed_ns = clock_monotonic_ns();
    if (stored && capture->state != CAPTURE_STARTING) {
        own_counters.captures_started += capture->state == CAPTURE_ARMED;
        tell_readers(capture, CAPTURE_RUNNING, capture->published_mark);
    }
    if (stored && !recording->out_of_memory)
        return;
    if (stored)
        error_out_of_memory(&err);
    recording->refuses_events = true;
    recording->details_changed = true;
    fail(capture, err.kind == ERR_TOO_LARGE ? END_STORE_FULL : END_ERROR, &err);
}

static bool arm(struct live_capture *capture, struct reader reply, struct error *err)
{
    struct clock_pair clocks;
    if (!clock_pair_read(&reply, &clocks))
        return error_set(err, ERR_INTERNAL, "the profiler's reply is malformed");
    if (capture->kind->armed && !capture->kind->armed(capture->kind_state, reply, err))
        return false;
    uint64_t offset_ns = (uint64_t)clocks.wall_ns - (uint64_t)clocks.monotonic_ns;
    recording_define(&capture->recording, DEFINITION_CLOCK, 0,
                     reader_of(&offset_ns, sizeof offset_ns));
    capture->started_ns = clocks.wall_ns;
    tell_readers(capture, CAPTURE_ARMED, capture->published_mark);
    commit(capture, true);
    return true;
}

static void take_record(struct live_capture *capture, uint8_t type, struct reader payload)
{
    struct error ignored;
    if (type == RECORD_TYPE ? !type_table_add(capture->recording.types, payload, &ignored)
                            : !capture->kind->record(capture->kind_state, type, payload))
        capture->unknown_records++;
    if (store_writer_is_due(capture->recording.writer))
        commit(capture, false);
}

static void check_progress(struct live_capture *capture)
{
    if (capture->state == CAPTURE_STARTING || !capture->kind->progress)
        return;
    struct error err;
    enum end_reason reason = capture->kind->progress(capture->kind_state, &err);
    if (reason == END_ERROR)
        fail(capture, reason, &err);
    else if (reason != END_NONE)
        end_for(capture, reason, NULL);
}

static void show_to_rules(struct live_capture *capture)
{
    capture->recompiled = capture->recording.recompiled;
    capture->is_waiting = capture->recording.is_waiting;
    if (capture->request.owner.role != ROLE_TRIGGER)
        return;
    tally_update(&capture->recording.tally);
    capture->matched = tally_total(&capture->recording.tally).matched;
}

static void take_batch(struct live_capture *capture, const struct feed_batch *batch)
{
    struct error err;
    show_to_rules(capture);
    if (batch->armed && !arm(capture, writer_contents(&batch->reply), &err))
        fail(capture, END_ERROR, &err);
    struct reader records = writer_contents(&batch->records);
    capture->recording.out_of_memory |= records.failed;
    while (records.left > 0 && !records.failed) {
        uint8_t type = reader_u8(&records);
        take_record(capture, type, reader_block(&records));
    }
    struct tally *tally = &capture->recording.tally;
    capture->recording.out_of_memory |= batch->shed.failed;
    for (size_t row = 0; row < MIN_OF(batch->shed.count, tally->counters.rows); row++)
        tally->lost[row] += batch->shed.at[row];
    check_progress(capture);
    show_to_rules(capture);
    if (batch->stop_wanted)
        end_for(capture, capture->has_expired ? END_DURATION : END_STOPPED, batch->stop_warning);
}

static int64_t commit_delay_ms(const struct live_capture *capture)
{
    const struct recording *recording = &capture->recording;
    if (capture->request.owner.role == ROLE_TRIGGER && !recording->has_new_events)
        return TRIGGER_SUMMARY_INTERVAL_MS;
    if (!recording->is_history)
        return recording->has_new_events ? EVENT_DELAY_MS : SUMMARY_INTERVAL_MS;
    return recording->has_new_events || recording->amounts.size > 0 ? HISTORY_DELAY_MS
                                                                    : HISTORY_SUMMARY_INTERVAL_MS;
}

/* Commits if it is time to, or if a reader waits for `mark`. A busy disk puts that off. */
static void publish(struct live_capture *capture, uint64_t mark)
{
    bool is_awaited = mark != capture->published_mark;
    monitor_enter(&capture->monitor);
    capture->owes_report |= is_awaited && capture->report_mark > capture->published_mark;
    monitor_leave(&capture->monitor);
    if (store_writer_is_busy(capture->recording.writer))
        return;
    int64_t now_ns = clock_monotonic_ns();
    int64_t delay_ms = commit_delay_ms(capture);
    if (is_awaited || now_ns >= capture->committed_ns + delay_ms * NS_PER_MS)
        commit(capture, now_ns >= capture->report_due_ns);
    if (is_awaited)
        tell_readers(capture, capture->state, mark);
}

static void note_ending(struct live_capture *capture, const struct feed_ending *ending)
{
    if (ending->how == FEED_FAILED || (capture->state == CAPTURE_STARTING && ending->time_ns == 0))
        fail(capture, END_ERROR, &ending->error);
    else if (ending->how == FEED_PROCESS_EXITED)
        end_for(capture, END_PROCESS_EXITED, NULL);
    else if (ending->how == FEED_STOPPED || ending->how == FEED_MASKED)
        end_for(capture, END_STOPPED, NULL);
    else
        end_for(capture, END_DURATION, NULL);

    /* Not through end_for: whoever changed the mask asks for a stop too, and may come first. */
    if (ending->how == FEED_MASKED && capture->end_reason == END_STOPPED)
        recording_warn(&capture->recording,
                       "The capture was stopped because a mask that it needs was switched off.");
    if (ending->how == FEED_ABANDONED)
        recording_warn(&capture->recording, "The end was not confirmed: %s.", ending->error.detail);
    if (capture->unknown_records > 0)
        recording_warn(&capture->recording,
                       "%llu of the profiler's records were not understood, and were skipped.",
                       (unsigned long long)capture->unknown_records);
}

static void warn_of_drops(struct recording *recording, uint64_t dropped)
{
    if (dropped > 0 && !recording->refuses_events)
        recording_warn(recording,
                       "%llu matches were dropped, as they came faster than they could be stored "
                       "or the capture was cut off. To lose none, record fewer or smaller events.",
                       (unsigned long long)dropped);
}

/* Stores all that is left. */
static void finish(struct live_capture *capture, const struct feed_ending *ending)
{
    struct recording *recording = &capture->recording;
    tally_update(&recording->tally);
    if (capture->kind->finish)
        capture->kind->finish(capture->kind_state, ending->time_ns);
    commit(capture, false);
    tally_close(&recording->tally, ending->time_ns == 0);
    uint64_t dropped = tally_total(&recording->tally).dropped;
    if (capture->kind->close_tallies)
        dropped += capture->kind->close_tallies(capture->kind_state);
    warn_of_drops(recording, dropped);
    own_counters.events_dropped += dropped;
    own_counters.captures_failed += capture->end_reason == END_ERROR;
    own_counters.captures_ended++;

    struct error err;
    set_documents(capture, capture->end_reason, true);
    if (store_writer_commit_last(recording->writer, &err) && !recording->out_of_memory)
        return;
    recording_warn(recording,
                   "The capture's end could not be stored, so its report is out of date.");
    capture->unsaved_summary = text_of(capture, summarize(capture, capture->end_reason));
}

static void record_until_end(struct live_capture *capture)
{
    struct feed_batch batch = {0};
    int tick_ms = capture->recording.is_history ? HISTORY_TICK_MS
                  : is_unhurried(capture)       ? UNHURRIED_TICK_MS
                                                : TICK_MS;
    do {
        feed_take(&capture->feed, clock_deadline_ns(tick_ms), &batch);
        take_batch(capture, &batch);
        publish(capture, batch.mark);
    } while (batch.ending.how == FEED_OPEN);
    feed_batch_free(&batch);
    note_ending(capture, &batch.ending);
    if (capture->state == CAPTURE_RUNNING)
        finish(capture, &batch.ending);
}

void *capture_thread_run(void *argument)
{
    struct live_capture *capture = argument;
    if (start_source(capture, &capture->error))
        record_until_end(capture);
    bool has_run = capture->state == CAPTURE_RUNNING;
    capture_thread_release(capture);
    struct error err;
    if (!has_run && !store_remove(capture->store, &capture->id, &err) && err.kind != ERR_NOT_FOUND)
        log_line("%s", err.detail);
    tell_readers(capture, has_run ? CAPTURE_ENDED : CAPTURE_REFUSED, capture->published_mark);
    return NULL;
}

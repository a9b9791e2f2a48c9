#include "agent/captures/recorder.h"

#include "agent/captures/summary.h"
#include "agent/processes/diagnosis.h"
#include "agent/support/own_counters.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/records.h"

#include <stdlib.h>

enum {
    EVENT_DELAY_MS = 20, /* the longest that an event waits for company before it is stored */
    SUMMARY_INTERVAL_MS = 1000,
    REPORT_INTERVAL_MS = 2000,
    REPORT_REST_FACTOR = 50, /* so that a large report takes at most 2% of the time */
};

struct recorder {
    struct capture_request request;
    const struct kind *kind;
    void *state;
    struct recording recording;
    struct writer wire_request;
    struct capture_id id;

    bool armed, started;
    int64_t started_ns;
    enum end_reason end_reason;
    struct error error; /* for END_ERROR and END_STORE_FULL */
    uint64_t unknown_records;

    uint64_t commits;
    bool owes_report;
    int64_t committed_ns, report_due_ns;
};

static void warn_of_newer_runtime(struct recording *recording, const struct runtime_info *info)
{
    struct error warning;
    if (runtime_major_version(info) <= NEWEST_TESTED_MAJOR_VERSION)
        return;
    diagnosis_newer_runtime(info, &warning);
    recording_warn(recording, "%s.", warning.detail);
}

static bool prepare(struct recorder *recorder, struct target *target, struct error *err)
{
    const struct kind *kind = recorder->kind;
    if (!(target->capabilities & CAPABILITY_OF_KIND(kind->wire_kind)))
        return error_set(err, ERR_VERSION,
                         "the profiler in %s is from an older clrprobe, which has no `%s` "
                         "captures; restart the app to replace it",
                         target->process.info.name, kind->name);
    if (!recording_open(&recorder->recording, target, err))
        return false;
    warn_of_newer_runtime(&recorder->recording, &target->process.info);
    recorder->state = calloc(1, kind->state_bytes);
    if (!recorder->state)
        return error_out_of_memory(err);
    struct tally *tally = &recorder->recording.tally;
    return kind->prepare(recorder->state, recorder->request.values, &recorder->recording,
                         &recorder->wire_request, err) &&
           (!recorder->wire_request.failed || error_out_of_memory(err)) &&
           (tally->rows || tally_open(tally, 1, err));
}

struct recorder *recorder_create(struct capture_request *request, struct target *target,
                                 struct error *err)
{
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder) {
        capture_request_free(request);
        error_out_of_memory(err);
        return NULL;
    }
    recorder->request = *request;
    recorder->kind = request->kind;
    *request = (struct capture_request){0};
    if (!prepare(recorder, target, err)) {
        recorder_destroy(recorder);
        return NULL;
    }
    return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->state && recorder->kind->release)
        recorder->kind->release(recorder->state);
    free(recorder->state);
    recording_free(&recorder->recording);
    writer_free(&recorder->wire_request);
    capture_request_free(&recorder->request);
    free(recorder);
}

bool recorder_create_file(struct recorder *recorder, struct store *store, struct capture_id *id,
                          struct error *err)
{
    recorder->recording.writer = store_writer_create(store, &recorder->id, err);
    *id = recorder->id;
    return recorder->recording.writer != NULL;
}

bool recorder_start(struct recorder *recorder, struct feed *feed, struct error *err)
{
    const struct tally *tally = &recorder->recording.tally;
    struct link_capture capture = {.kind = recorder->kind->wire_kind,
                                   .is_unhurried = recorder->kind->is_unhurried,
                                   .label = recorder->id.text,
                                   .duration_ms = recorder->request.duration_ms,
                                   .counter_rows = tally->counters.rows,
                                   .counters_fd = tally->fd,
                                   .request = writer_contents(&recorder->wire_request),
                                   .feed = feed};
    return link_start_capture(recorder->recording.target->link, &capture, err);
}

void recorder_end_for(struct recorder *recorder, enum end_reason reason, const char *warning)
{
    if (recorder->end_reason != END_NONE)
        return;
    recorder->end_reason = reason;
    if (warning)
        recording_warn(&recorder->recording, "%s", warning);
}

/* A failure outweighs an ordinary reason that came before it, but not another failure. */
static void fail(struct recorder *recorder, enum end_reason reason, const struct error *err)
{
    if (recorder->end_reason == END_ERROR || recorder->end_reason == END_STORE_FULL)
        return;
    recorder->end_reason = reason;
    recorder->error = *err;
    if (reason == END_STORE_FULL)
        recording_warn(&recorder->recording, "The capture ended early: %s.", err->detail);
}

/* Consumes the document. */
static char *text_of(struct recorder *recorder, json_t *document)
{
    char *text = document ? json_dumps(document, JSON_COMPACT) : NULL;
    json_decref(document);
    recorder->recording.out_of_memory |= !text;
    return text;
}

static void set_document(struct recorder *recorder, const char *name, json_t *document)
{
    char *text = text_of(recorder, document);
    if (text)
        store_writer_set_document(recorder->recording.writer, name, text);
    free(text);
}

static json_t *stats_of(struct recorder *recorder)
{
    if (recorder->kind->stats)
        return recorder->kind->stats(recorder->state);
    struct stats total = tally_total(&recorder->recording.tally);
    return stats_to_json(&total);
}

static json_t *summarize(struct recorder *recorder, enum end_reason reason)
{
    struct summary summary = {.id = &recorder->id,
                              .request = &recorder->request,
                              .process = &recorder->recording.target->process,
                              .started_ns = recorder->started_ns,
                              .updated_ns = MAX_OF(clock_wall_ns(), recorder->started_ns),
                              .end_reason = reason,
                              .error = reason == END_ERROR ? recorder->error.detail : NULL,
                              .stats = stats_of(recorder),
                              .warnings = recorder->recording.warnings};
    json_t *json = summary_to_json(&summary);
    json_decref(summary.stats);
    return json;
}

static void set_documents(struct recorder *recorder, enum end_reason reason, bool with_report)
{
    const struct kind *kind = recorder->kind;
    tally_update(&recorder->recording.tally);
    set_document(recorder, DOCUMENT_SUMMARY, summarize(recorder, reason));
    if (kind->details && recorder->recording.details_changed)
        set_document(recorder, DOCUMENT_DETAILS, kind->details(recorder->state));
    recorder->recording.details_changed = false;
    if (!with_report)
        return;
    int64_t begin_ns = clock_monotonic_ns();
    set_document(recorder, DOCUMENT_REPORT, kind->report(recorder->state));
    int64_t rest_ns = (clock_monotonic_ns() - begin_ns) * REPORT_REST_FACTOR;
    recorder->report_due_ns = begin_ns + MAX_OF(rest_ns, REPORT_INTERVAL_MS * NS_PER_MS);
}

static void commit(struct recorder *recorder, bool with_report)
{
    struct recording *recording = &recorder->recording;
    if (recording->refuses_events)
        return;
    if (recorder->armed)
        set_documents(recorder, END_NONE, with_report || recorder->owes_report);
    recorder->owes_report = false;
    struct error err;
    bool stored = store_writer_commit(recording->writer, &err);
    tally_note_commit(&recording->tally, stored);
    recording->has_new_events = false;
    recorder->committed_ns = clock_monotonic_ns();
    recorder->commits += stored;
    if (stored && recorder->armed && !recorder->started) {
        recorder->started = true;
        own_counters.captures_started++;
    }
    if (stored && !recording->out_of_memory)
        return;
    if (stored)
        error_out_of_memory(&err);
    recording->refuses_events = true;
    recording->details_changed = true;
    fail(recorder, err.kind == ERR_TOO_LARGE ? END_STORE_FULL : END_ERROR, &err);
}

static bool arm(struct recorder *recorder, struct reader reply, struct error *err)
{
    struct clock_pair clocks;
    if (!clock_pair_read(&reply, &clocks))
        return error_set(err, ERR_INTERNAL, "the profiler's reply is malformed");
    if (recorder->kind->armed && !recorder->kind->armed(recorder->state, reply, err))
        return false;
    uint64_t offset_ns = (uint64_t)clocks.wall_ns - (uint64_t)clocks.monotonic_ns;
    recording_define(&recorder->recording, DEFINITION_CLOCK, 0,
                     reader_of(&offset_ns, sizeof offset_ns));
    recorder->started_ns = clocks.wall_ns;
    recorder->armed = true;
    commit(recorder, true);
    return true;
}

static void take_record(struct recorder *recorder, uint8_t type, struct reader payload)
{
    struct error ignored;
    bool understood = type == RECORD_TYPE
                          ? type_table_add(recorder->recording.types, payload, &ignored)
                          : recorder->kind->record(recorder->state, type, payload);
    recorder->unknown_records += !understood;
    if (store_writer_is_due(recorder->recording.writer))
        commit(recorder, false);
}

static void check_progress(struct recorder *recorder)
{
    if (!recorder->armed || !recorder->kind->progress)
        return;
    struct error err;
    enum end_reason reason = recorder->kind->progress(recorder->state, &err);
    if (reason == END_ERROR)
        fail(recorder, reason, &err);
    else if (reason != END_NONE)
        recorder_end_for(recorder, reason, NULL);
}

void recorder_take(struct recorder *recorder, const struct feed_batch *batch)
{
    struct error err;
    if (batch->armed && !arm(recorder, writer_contents(&batch->reply), &err))
        fail(recorder, END_ERROR, &err);
    struct reader records = writer_contents(&batch->records);
    recorder->recording.out_of_memory |= records.failed;
    while (records.left > 0 && !records.failed) {
        uint8_t type = reader_u8(&records);
        take_record(recorder, type, reader_block(&records));
    }
    check_progress(recorder);
}

bool recorder_publish(struct recorder *recorder, enum recorder_demand demand)
{
    if (store_writer_is_busy(recorder->recording.writer)) {
        recorder->owes_report |= demand == DEMAND_REPORT;
        return false;
    }
    int64_t now_ns = clock_monotonic_ns();
    int64_t delay_ms = recorder->recording.has_new_events ? EVENT_DELAY_MS : SUMMARY_INTERVAL_MS;
    if (demand != DEMAND_NOTHING || now_ns >= recorder->committed_ns + delay_ms * NS_PER_MS)
        commit(recorder, demand == DEMAND_REPORT || now_ns >= recorder->report_due_ns);
    return true;
}

static void note_ending(struct recorder *recorder, const struct feed_ending *ending)
{
    if (ending->how == FEED_FAILED || (!recorder->armed && ending->time_ns == 0))
        fail(recorder, END_ERROR, &ending->error);
    else if (ending->how == FEED_PROCESS_EXITED)
        recorder_end_for(recorder, END_PROCESS_EXITED, NULL);
    else
        recorder_end_for(recorder, ending->how == FEED_STOPPED ? END_STOPPED : END_DURATION, NULL);

    if (ending->how == FEED_ABANDONED)
        recording_warn(&recorder->recording, "The end was not confirmed: %s.",
                       ending->error.detail);
    if (recorder->unknown_records > 0)
        recording_warn(&recorder->recording,
                       "%llu of the profiler's records were not understood, and were skipped.",
                       (unsigned long long)recorder->unknown_records);
}

static void warn_of_drops(struct recording *recording)
{
    uint64_t dropped = tally_total(&recording->tally).dropped;
    if (dropped > 0 && !recording->refuses_events)
        recording_warn(recording,
                       "%llu matches were dropped, as they came faster than they could be stored "
                       "or the capture was cut off. To lose none, record fewer or smaller events.",
                       (unsigned long long)dropped);
}

char *recorder_finish(struct recorder *recorder, const struct feed_ending *ending)
{
    struct recording *recording = &recorder->recording;
    note_ending(recorder, ending);
    if (!recorder->started)
        return NULL;
    tally_update(&recording->tally);
    if (recorder->kind->finish)
        recorder->kind->finish(recorder->state, ending->time_ns);
    commit(recorder, false);
    tally_close(&recording->tally, ending->time_ns == 0);
    warn_of_drops(recording);
    own_counters.events_dropped += tally_total(&recording->tally).dropped;
    own_counters.captures_failed += recorder->end_reason == END_ERROR;
    own_counters.captures_ended++;

    struct error err;
    set_documents(recorder, recorder->end_reason, true);
    if (store_writer_commit_last(recording->writer, &err) && !recording->out_of_memory)
        return NULL;
    recording_warn(recording,
                   "The capture's end could not be stored, so its report is out of date.");
    return text_of(recorder, summarize(recorder, recorder->end_reason));
}

struct recorder_status recorder_status(const struct recorder *recorder)
{
    return (struct recorder_status){.is_unhurried = recorder->kind->is_unhurried,
                                    .started = recorder->started,
                                    .wants_stop = recorder->end_reason != END_NONE,
                                    .commits = recorder->commits,
                                    .error = &recorder->error};
}

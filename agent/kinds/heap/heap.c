/* The agent's half of the kind `heap`. */
#include "agent/kinds/heap/heap_report.h"
#include "agent/kinds/heap/heap_run.h"
#include "agent/render/text.h"
#include "agent/stacks/tree_report.h"
#include "profiler/shared/wire/records.h"

enum {
    STALE_SHARE = 100 /* from one part in this many, what stacks hold gets a warning */
};

static const struct field fields[] = {
    {"since", FIELD_TEXT, .most = 63, .example = "\"20260301-093000-123\"",
     .about =
         "The id of an earlier `heap` capture of this process, or `last` for the newest. Types are "
         "then listed by growth.",
     .label = "Compare with capture", .placeholder = "none", .hint = "A capture’s id, or last.",
     .is_main = true},
    {0},
};

struct heap {
    struct heap_run run;
    struct heap_paths paths;
    json_t *report; /* once it has ended */
};

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    const struct heap_request settings = heap_run_begin(state, values, recording);
    heap_request_write(request, &settings);
    const char *since = fields_text(values, "since");
    if (since && *since && !recording->earlier_report)
        recording_warn(recording, "This process has no earlier `heap` capture to compare with. "
                                  "The next can be compared with this one.");
    return !recording->earlier_report || json_object_get(recording->earlier_report, "pause_ns") ||
           error_set(err, ERR_UNSUPPORTED,
                     "the capture that `since` names has not counted the objects; name another");
}

static void release(void *state)
{
    struct heap *self = state;
    heap_paths_free(&self->paths);
    json_decref(self->report);
}

static void conclude(struct heap *self)
{
    struct recording *recording = self->run.recording;
    struct writer size = {0};
    text_write_size(&size, self->run.end.stack_bytes);
    if (self->run.end.stack_bytes > self->paths.bytes / STALE_SHARE)
        recording_warn(recording,
                       "%s is held only by words on threads' stacks. Such a word can be stale, so "
                       "some of that may be garbage.",
                       writer_as_text(&size));
    writer_free(&size);
    self->report = heap_run_report(
        &self->run, heap_report_json(&self->paths, recording->earlier_report, recording));
    recording->out_of_memory |= !self->report;
    heap_paths_free(&self->paths);
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct heap *self = state;
    if (heap_run_take(&self->run, type, payload)) {
        if (self->run.has_ended && !self->report)
            conclude(self);
        return true;
    }
    if (type == RECORD_HEAP_ITEMS && !heap_paths_take(&self->paths, payload))
        self->run.has_failed =
            !error_set(&self->run.failure, ERR_INTERNAL,
                       "the heap has more types or paths than the agent can hold");
    return type == RECORD_HEAP_ITEMS;
}

static json_t *stats(void *state)
{
    const struct heap *self = state;
    return self->report ? json_pack("{s:O}", "objects", json_object_get(self->report, "objects"))
                        : json_object();
}

static json_t *report(void *state)
{
    const struct heap *self = state;
    return self->report ? json_incref(self->report) : json_object();
}

const struct kind heap_kind = {
    .name = "heap",
    .about = "Counts the live objects by type, and shows what holds them.",
    .example = "{\"kind\": \"heap\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_HEAP,
    .default_duration_s = 90,
    .field_of_earlier = "since",
    .fields = {fields, heap_pause_fields, heap_copy_fields},
    .state_bytes = sizeof(struct heap),
    .prepare = prepare,
    .release = release,
    .armed = heap_run_armed,
    .record = record,
    .progress = heap_run_progress,
    .finish = heap_run_finish,
    .stats = stats,
    .report = report,
    .write_report = heap_report_write_text,
    .weights = heap_weights,
    .list_stacks = tree_report_list_stacks,
};

/* `objects`: the live objects of some types, with their values and what holds them. */
#include "agent/kinds/arguments/call_request.h"
#include "agent/kinds/heap/heap_paths.h"
#include "agent/kinds/heap/heap_run.h"
#include "agent/kinds/heap/targets.h"
#include "agent/kinds/heap/value_event.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "profiler/shared/wire/records.h"

enum {
    MAX_PATTERNS = 100,
    MAX_EVENTS = 10000,
};

static const struct field fields[] = {
    {"types", FIELD_TEXTS, .required = true, .most = MAX_PATTERNS, .example = "\"Shop.Order\"",
     .about = "A pattern, `[Assembly!]Namespace.Type` with `*` for any text, or a list of them. "
              "Subclasses count too.",
     .label = "Types", .placeholder = "Shop.Order", .hint = "Subclasses count too. One to a line.",
     .is_main = true},
    {"when", FIELD_TEXT, .most = CALL_MAX_CONDITION_CHARS, .example = "\"this.Total > 100\"",
     .about = "A C#-like condition on `this`.", .label = "Only when", .input = "code",
     .placeholder = "always", .hint = "As in C#: this.Tenant == \"acme\", this.Lines.Count > 100",
     .is_main = true},
    {"max_events", FIELD_NUMBER, .fallback = 100, .least = 1, .most = MAX_EVENTS,
     .about = "How many objects to record. All are counted.", .label = "Objects to record",
     .is_main = true},
    {0},
};

struct objects {
    struct heap_run run;
    const json_t *values;
    bool has_type_arguments;
};

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    struct objects *self = state;
    struct heap_targets targets = {0};
    bool is_done = heap_targets_request_objects(
        &targets, values, recording, heap_run_begin(&self->run, values, recording), request, err);
    self->values = values;
    self->has_type_arguments = targets.has_type_arguments;
    heap_targets_free(&targets);
    return is_done;
}

static bool take_object(struct objects *self, struct reader payload)
{
    struct recording *recording = self->run.recording;
    struct heap_paths paths = {0};
    int64_t time_ns = (int64_t)reader_u64(&payload);
    bool is_taken = heap_paths_take(&paths, reader_block(&payload)) && paths.sent_paths.count > 0 &&
                    paths.sent_paths.at[paths.sent_paths.count - 1].type != NUMBERING_NONE;
    if (is_taken) {
        const struct sent_path *last = &paths.sent_paths.at[paths.sent_paths.count - 1];
        const char *type = heap_paths_type_name(&paths, last->type);
        json_t *path = heap_paths_json(&paths, last->step);
        call_request_define_selection(self->values, recording);
        is_taken = value_event_add(
            recording, time_ns, json_pack("{s:o, s:o}", "type", member_of_text(type), "path", path),
            payload);
    }
    heap_paths_free(&paths);
    return is_taken;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct objects *self = state;
    const struct heap_run *run = &self->run;
    if (!heap_run_take(&self->run, type, payload))
        return type == RECORD_HEAP_EVENT && take_object(self, payload);
    heap_run_warn_of_stacks(run, "objects");
    if (run->has_ended && run->end.count + run->end.undecided == 0)
        recording_warn(
            run->recording, "No live object is of such a type. %s",
            self->has_type_arguments
                ? "Type arguments are not checked, so compare them with a `heap` capture's."
                : "A struct counts only where it is boxed.");
    return true;
}

static json_t *report(void *state)
{
    const struct heap_run *run = state;
    return heap_run_report(run, json_pack("{s:I, s:I, s:I}", "count", (json_int_t)run->end.count,
                                          "matched", (json_int_t)run->end.matched, "undecided",
                                          (json_int_t)run->end.undecided));
}

static void write_report(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    if (!heap_run_write_pause(out, report))
        return;
    text_write_label(out, "live");
    text_write_count(out, member_count(report, "count"));
    writer_text(out, ", of which ");
    text_write_count(out, member_count(report, "matched"));
    writer_text(out, member_count(report, "undecided") > 0 ? " or more matched\n" : " matched\n");
}

const struct kind objects_kind = {
    .name = "objects",
    .about = "Shows the live objects of a type, and what holds each.",
    .example = "{\"kind\": \"objects\", \"types\": \"Order\", \"when\": \"this.Total > 100\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_OBJECTS,
    .default_duration_s = 90,
    .leads_with_events = true,
    .fields = {fields, value_event_fields, heap_pause_fields, heap_copy_fields},
    .check = call_request_check,
    .state_bytes = sizeof(struct objects),
    .prepare = prepare,
    .armed = heap_run_armed,
    .record = record,
    .progress = heap_run_progress,
    .finish = heap_run_finish,
    .stats = heap_run_stats,
    .report = report,
    .write_event = value_event_write,
    .write_report = write_report,
};

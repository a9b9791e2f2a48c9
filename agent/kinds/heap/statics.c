/* `statics`: the values of static fields. */
#include "agent/kinds/arguments/call_request.h"
#include "agent/kinds/heap/heap_run.h"
#include "agent/kinds/heap/targets.h"
#include "agent/kinds/heap/value_event.h"
#include "agent/render/members.h"
#include "profiler/shared/wire/records.h"

enum {
    MAX_PATTERNS = 100
};

static const struct field fields[] = {
    {"fields", FIELD_TEXTS, .required = true, .most = MAX_PATTERNS, .example = "\"Settings.*\"",
     .about =
         "A pattern, `[Assembly!]Namespace.Type.Field` with `*` for any text, or a list of them.",
     .label = "Static fields", .placeholder = "Cache.Entries",
     .hint = "Or a pattern such as Settings.*. One to a line.", .is_main = true},
    {0},
};

struct statics {
    struct heap_run run;
    const json_t *values;
    struct heap_targets targets;
};

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    struct statics *self = state;
    self->values = values;
    return heap_targets_request_statics(&self->targets, values, recording,
                                        heap_run_begin(&self->run, values, recording), request,
                                        err);
}

static void release(void *state)
{
    heap_targets_free(&((struct statics *)state)->targets);
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct statics *self = state;
    if (heap_run_take(&self->run, type, payload))
        return true;
    int64_t time_ns = (int64_t)reader_u64(&payload);
    uint32_t index = reader_u32(&payload);
    if (type != RECORD_HEAP_EVENT || payload.failed || index >= self->targets.names.count)
        return false;
    call_request_define_selection(self->values, self->run.recording);
    return value_event_add(
        self->run.recording, time_ns,
        json_pack("{s:o}", "field", member_of_text(self->targets.names.at[index])), payload);
}

static json_t *report(void *state)
{
    return heap_run_report(state, json_object());
}

static void write_report(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    heap_run_write_pause(out, report);
}

const struct kind statics_kind = {
    .name = "statics",
    .about = "Shows the values of static fields.",
    .example = "{\"kind\": \"statics\", \"fields\": \"Settings.*\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_STATICS,
    .default_duration_s = 90,
    .leads_with_events = true,
    .fields = {fields, value_event_fields, heap_pause_fields},
    .check = call_request_check,
    .state_bytes = sizeof(struct statics),
    .prepare = prepare,
    .release = release,
    .armed = heap_run_armed,
    .record = record,
    .progress = heap_run_progress,
    .finish = heap_run_finish,
    .stats = heap_run_stats,
    .report = report,
    .write_event = value_event_write,
    .write_report = write_report,
};

#include "agent/kinds/stacks/stacks.h"

#include "agent/kinds/stacks/dump_report.h"
#include "agent/kinds/stacks/thread_event.h"
#include "agent/kinds/stacks/thread_groups.h"
#include "profiler/shared/wire/records.h"

enum {
    MAX_SAMPLES = 10000,
    MIN_INTERVAL_MS = 10,
    MAX_INTERVAL_MS = 3600 * 1000,
};

static const struct field fields[] = {
    {"samples", FIELD_NUMBER, .fallback = 1, .least = 1, .most = MAX_SAMPLES, .label = "Samples",
     .initial = "5", .is_main = true},
    {"interval", FIELD_DURATION, .fallback = 100, .least = MIN_INTERVAL_MS, .most = MAX_INTERVAL_MS,
     .about = "Between samples: from 10 ms to an hour.", .label = "Between samples",
     .is_main = true},
    {0},
};

struct dump {
    struct recording *recording;
    struct frame_table *frames;
    struct thread_groups groups;
    uint32_t wanted_samples, samples;
    int64_t pause_ns, max_pause_ns;
    struct writer event;
};

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    struct dump *self = state;
    const struct stacks_request settings = {(uint32_t)fields_number(values, "samples"),
                                            (uint32_t)fields_number(values, "interval")};
    writer_bytes(request, &settings, sizeof settings);
    self->recording = recording;
    self->wanted_samples = settings.samples;
    self->frames = frame_table_create(recording);
    thread_groups_init(&self->groups, self->frames);
    return self->frames || error_out_of_memory(err);
}

static void release(void *state)
{
    struct dump *self = state;
    thread_groups_free(&self->groups);
    frame_table_destroy(self->frames);
    writer_free(&self->event);
}

static bool take_thread(struct dump *self, struct reader payload)
{
    struct stack stack;
    struct thread_stack thread;
    if (!frame_table_read_stack(self->frames, &payload, &stack))
        return false;
    reader_copy(&payload, &thread, sizeof thread);
    const char *name = reader_string(&payload);
    if (payload.failed)
        return false;

    writer_rewind(&self->event, 0);
    frame_table_store(self->frames, stack, &self->event);
    thread_event_append(&self->event, &thread, name);
    recording_add_event(self->recording, 0, writer_contents(&self->event));

    if (stack.count > 0 && stack.frames[stack.count - 1] == FRAME_NUMBER_CUT)
        recording_warn(self->recording, "Some stacks were too deep to record whole; each of them "
                                        "has its innermost frames, and ends with [cut].");
    if (!thread_groups_add(&self->groups, stack, &thread, name))
        recording_warn(self->recording, "There were too many distinct stacks for the report, which "
                                        "leaves out the later ones; the events have them all.");
    return true;
}

static bool take_sample_end(struct dump *self, struct reader payload)
{
    struct sample_end end;
    reader_copy(&payload, &end, sizeof end);
    if (payload.failed || end.pause_ns < 0 || end.pause_ns > INT64_MAX - self->pause_ns)
        return false;
    if (end.has_kernel_names)
        recording_warn(self->recording,
                       "Threads have the kernel's names, of at most 15 bytes, because this runtime "
                       "does not keep their own where clrprobe expects.");
    self->samples++;
    self->pause_ns += end.pause_ns;
    self->max_pause_ns = MAX_OF(self->max_pause_ns, end.pause_ns);
    return true;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct dump *self = state;
    switch (type) {
    case RECORD_FRAME:
        return frame_table_take_definition(self->frames, payload);
    case RECORD_THREAD_STACK:
        return take_thread(self, payload);
    case RECORD_SAMPLE_END:
        return take_sample_end(self, payload);
    default:
        return false;
    }
}

static enum end_reason progress(void *state, struct error *err)
{
    (void)err;
    const struct dump *self = state;
    return self->samples >= self->wanted_samples ? END_COMPLETE : END_NONE;
}

static json_t *stats(void *state)
{
    const struct dump *self = state;
    struct stats total = tally_total(&self->recording->tally);
    return json_pack("{s:I, s:I, s:I, s:I}", "matched", (json_int_t)total.matched, "recorded",
                     (json_int_t)total.recorded, "skipped", (json_int_t)total.skipped, "dropped",
                     (json_int_t)total.dropped);
}

static json_t *report(void *state)
{
    struct dump *self = state;
    return json_pack("{s:I, s:I, s:I, s:I, s:o}", "samples", (json_int_t)self->samples,
                     "thread_count", (json_int_t)thread_groups_thread_count(&self->groups),
                     "pause_ns", (json_int_t)self->pause_ns, "max_pause_ns",
                     (json_int_t)self->max_pause_ns, "groups",
                     thread_groups_json(&self->groups, self->samples));
}

const struct kind stacks_kind = {
    .name = "stacks",
    .about = "Dumps the stack of every managed thread.",
    .example = "{\"kind\": \"stacks\", \"samples\": 3, \"interval\": \"1s\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_STACKS,
    .default_duration_s = 60,
    .fields = {fields},
    .state_bytes = sizeof(struct dump),
    .prepare = prepare,
    .release = release,
    .record = record,
    .progress = progress,
    .stats = stats,
    .report = report,
    .write_event = thread_event_write,
    .write_report = dump_report_write_text,
    .weights = dump_weights,
    .list_stacks = dump_report_list_stacks,
};

/* `stacks`: a thread dump, or several, with equal stacks grouped. */
#include "agent/kinds/stacks/thread_event.h"
#include "agent/kinds/stacks/thread_groups.h"
#include "agent/methods/framework.h"
#include "agent/recording/kind.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/profile.h"
#include "agent/stacks/stored_stack.h"
#include "agent/stacks/weight.h"
#include "profiler/shared/wire/records.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_SAMPLES = 10000,
    MIN_INTERVAL_MS = 10,
    MAX_INTERVAL_MS = 3600 * 1000,
    LISTED_THREADS = 3,
};

static const struct weight dump_weights[] = {{"samples", .type = "samples", .unit = UNIT_COUNT},
                                             {0}};

static void write_count_of(struct writer *out, uint64_t count, const char *noun)
{
    text_write_count(out, count);
    writer_format(out, " %s%s", noun, count == 1 ? "" : "s");
}

static void write_thread(struct writer *out, const json_t *thread)
{
    writer_format(out, "%" PRIu64, member_count(thread, "id"));
    if (*member_text(thread, "name")) {
        writer_text(out, " (");
        text_write_escaped(out, member_text(thread, "name"));
        writer_u8(out, ')');
    }
    writer_text(out, *member_text(thread, "agent") ? " at " : "");
    text_write_escaped(out, member_text(thread, "agent"));
}

static void write_threads(struct writer *out, const json_t *threads)
{
    size_t count = json_array_size(threads);
    for (size_t i = 0; i < MIN_OF(count, LISTED_THREADS); i++) {
        writer_text(out, i > 0 ? ", " : "");
        write_thread(out, json_array_get(threads, i));
    }
    writer_text(out, count > LISTED_THREADS ? ", ...\n" : "\n");
}

static void write_wait(struct writer *out, const json_t *waiter)
{
    const json_t *wait = json_object_get(waiter, "waiting_for"),
                 *owner = json_object_get(wait, "owner");
    if (!wait)
        return;
    writer_text(out,
                *member_text(wait, "type") ? "  waiting for a lock on " : "  waiting for a lock");
    text_write_escaped(out, member_text(wait, "type"));
    writer_text(out, owner ? ", held by thread " : "");
    if (owner)
        write_thread(out, owner);
    writer_u8(out, '\n');
}

/* Each thread's line is that of its innermost frame in the app's own code. */
static void write_deadlock(struct writer *out, const json_t *cycle)
{
    writer_format(out, "\nDEADLOCK of %zu threads:\n", json_array_size(cycle));
    for (size_t i = 0; i < json_array_size(cycle); i++) {
        const json_t *thread = json_array_get(cycle, i), *stack = json_object_get(thread, "stack");
        size_t own = 0;
        while (own + 1 < json_array_size(stack) &&
               framework_has_assembly(member_text(json_array_get(stack, own), "module")))
            own++;
        const struct frame frame = frame_from_json(json_array_get(stack, own));
        writer_text(out, "  thread ");
        write_thread(out, thread);
        writer_text(out, " in ");
        frame_write_text(out, &frame);
        writer_text(out, "\n  ");
        write_wait(out, thread);
    }
}

/* Over several samples, many threads may pass a place that only one is in at a time. */
static void write_presence(struct writer *out, const json_t *group, uint64_t samples)
{
    uint64_t most = member_count(group, "most_at_once"), seen_in = member_count(group, "seen_in");
    bool has_several_samples = json_object_get(group, "unchanged") != NULL;
    if (!has_several_samples || most == 0) { /* earlier versions stored no most_at_once */
        uint64_t count = member_count(group, "count");
        write_count_of(out, count, "thread");
        if (has_several_samples && count > MAX_OF(member_count(group, "unchanged"), 1))
            writer_text(out, " over all samples");
        return;
    }
    writer_text(out, member_count(group, "samples") < most * seen_in ? "up to " : "");
    write_count_of(out, most, "thread");
    writer_text(out, " at a time, in ");
    text_write_count(out, seen_in);
    writer_text(out, " of ");
    write_count_of(out, MAX_OF(samples, seen_in), "sample");
}

static void write_group(struct writer *out, const json_t *group, uint64_t samples)
{
    writer_u8(out, '\n');
    write_presence(out, group, samples);
    if (json_object_get(group, "unchanged")) {
        writer_text(out, ", ");
        text_write_count(out, member_count(group, "unchanged"));
        writer_text(out, " unchanged");
    }
    writer_text(out, ": ");
    write_threads(out, json_object_get(group, "threads"));
    write_wait(out, group);
    frames_write_json_as_text(out, json_object_get(group, "stack"), STACK_TEXT_INDENT);
}

static bool is_idle(const json_t *group)
{
    return json_is_true(json_object_get(group, "idle"));
}

static void write_idle_groups(struct writer *out, const json_t *groups, uint64_t samples)
{
    const char *heading = "\nIdle, waiting for work:\n";
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        if (!is_idle(group))
            continue;
        writer_format(out, "%s%*s", heading, STACK_TEXT_INDENT, "");
        heading = "";
        write_presence(out, group, samples);
        writer_text(out, ": ");
        write_threads(out, json_object_get(group, "threads"));
    }
}

static void dump_report_write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    uint64_t samples = member_count(report, "samples");
    write_count_of(out, member_count(report, "thread_count"), "thread");
    writer_text(out, " in ");
    write_count_of(out, samples, "sample");
    writer_text(out, "; the app was paused for ");
    text_write_duration(out, (int64_t)member_count(report, "pause_ns"));
    writer_text(out, samples > 1 ? " in all.\n" : ".\n");

    const json_t *groups = json_object_get(report, "groups"),
                 *deadlocks = json_object_get(report, "deadlocks");
    for (size_t i = 0; i < json_array_size(deadlocks); i++)
        write_deadlock(out, json_array_get(deadlocks, i));
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!is_idle(json_array_get(groups, i)))
            write_group(out, json_array_get(groups, i), samples);
    write_idle_groups(out, groups, samples);
}

static bool add_group(struct profile *profile, const json_t *group)
{
    const json_t *stack = json_object_get(group, "stack");
    size_t count = json_array_size(stack);
    struct frame *frames = calloc(count + 1, sizeof *frames);
    if (!frames)
        return false;
    frames[0].method = "[runtime]";
    for (size_t i = 0; i < count; i++)
        frames[i] = frame_from_json(json_array_get(stack, i));
    uint64_t samples = member_count(group, "samples");
    profile_add(profile, frames, MAX_OF(count, 1), &samples);
    free(frames);
    return true;
}

static bool dump_report_list_stacks(struct profile *profile, const json_t *report)
{
    const json_t *groups = json_object_get(report, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!add_group(profile, json_array_get(groups, i)))
            return false;
    return true;
}

static const struct field fields[] = {
    {"samples", FIELD_NUMBER, .fallback = 1, .least = 1, .most = MAX_SAMPLES,
     .about = "How many dumps to take.", .label = "Samples", .initial = "100", .is_main = true},
    {"interval", FIELD_DURATION, .fallback = 100, .least = MIN_INTERVAL_MS, .most = MAX_INTERVAL_MS,
     .about = "Between samples: from 10 ms to an hour.", .label = "Between samples",
     .initial = "30ms", .is_main = true},
    {0},
};

struct dump {
    struct recording *recording;
    struct frame_table *frames;
    struct thread_groups groups;
    uint32_t wanted_samples, samples;
    int64_t pause_ns, max_pause_ns;
    bool has_waits; /* the profiler looks for locks */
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
    if (!thread_groups_add(&self->groups, stack, &thread, name, payload))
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
                       "Threads have the kernel's names, of at most 15 bytes, because clrprobe "
                       "did not find where this runtime keeps their own.");
    self->has_waits = reader_u64(&payload);
    if (!self->has_waits)
        recording_warn(self->recording,
                       "Who holds a lock, and any deadlock, can't be told in this process. Its "
                       "runtime is new to clrprobe, or its profiler is from an older clrprobe.");
    thread_groups_end_sample(&self->groups);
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
    return json_pack("{s:I, s:I, s:I, s:I, s:o*, s:o}", "samples", (json_int_t)self->samples,
                     "thread_count", (json_int_t)thread_groups_thread_count(&self->groups),
                     "pause_ns", (json_int_t)self->pause_ns, "max_pause_ns",
                     (json_int_t)self->max_pause_ns, "deadlocks",
                     self->has_waits ? thread_groups_deadlocks_json(&self->groups) : NULL, "groups",
                     thread_groups_json(&self->groups, self->samples));
}

static const struct sum_rule group_rules[] = {
    {"samples", .way = SUM_ADD},
    {"count", .way = SUM_ADD},
    {"unchanged", .way = SUM_ADD},
    {"seen_in", .way = SUM_ADD},
    {"most_at_once", .way = SUM_MAX},
    {"threads", .way = SUM_JOIN},
    {0},
};
static const struct sum_rule sum_rules[] = {
    {"samples", .way = SUM_ADD},
    {"thread_count", .way = SUM_ADD},
    {"pause_ns", .way = SUM_ADD},
    {"max_pause_ns", .way = SUM_MAX},
    {"groups", SUM_MERGE, group_rules},
    {"deadlocks", .way = SUM_JOIN},
    {0},
};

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
    .sum_rules = sum_rules,
};

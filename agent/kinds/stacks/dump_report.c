#include "agent/kinds/stacks/dump_report.h"

#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/profile.h"
#include "agent/stacks/stored_stack.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LISTED_THREADS = 3
};

const struct weight dump_weights[] = {{"samples", .type = "samples", .unit = UNIT_COUNT}, {0}};

static void write_count_of(struct writer *out, uint64_t count, const char *noun)
{
    text_write_count(out, count);
    writer_format(out, " %s%s", noun, count == 1 ? "" : "s");
}

static void write_threads(struct writer *out, const json_t *threads)
{
    size_t count = json_array_size(threads);
    for (size_t i = 0; i < MIN_OF(count, LISTED_THREADS); i++) {
        const json_t *thread = json_array_get(threads, i);
        writer_format(out, "%s%" PRIu64, i > 0 ? ", " : "", member_count(thread, "id"));
        if (*member_text(thread, "name")) {
            writer_text(out, " (");
            text_write_escaped(out, member_text(thread, "name"));
            writer_u8(out, ')');
        }
    }
    writer_text(out, count > LISTED_THREADS ? ", ...\n" : "\n");
}

static void write_group(struct writer *out, const json_t *group)
{
    writer_u8(out, '\n');
    write_count_of(out, member_count(group, "count"), "thread");
    if (json_object_get(group, "unchanged")) {
        writer_text(out, ", ");
        text_write_count(out, member_count(group, "unchanged"));
        writer_text(out, " unchanged");
    }
    writer_text(out, ": ");
    write_threads(out, json_object_get(group, "threads"));
    frames_write_json_as_text(out, json_object_get(group, "stack"), STACK_TEXT_INDENT);
}

static bool is_idle(const json_t *group)
{
    return json_is_true(json_object_get(group, "idle"));
}

static void write_idle_groups(struct writer *out, const json_t *groups)
{
    const char *heading = "\nIdle, waiting for work:\n";
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        if (!is_idle(group))
            continue;
        writer_format(out, "%s%*s", heading, STACK_TEXT_INDENT, "");
        heading = "";
        write_count_of(out, member_count(group, "count"), "thread");
        writer_text(out, ": ");
        write_threads(out, json_object_get(group, "threads"));
    }
}

void dump_report_write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    uint64_t samples = member_count(report, "samples");
    write_count_of(out, member_count(report, "thread_count"), "thread");
    writer_text(out, " in ");
    write_count_of(out, samples, "sample");
    writer_text(out, "; the app was paused for ");
    text_write_duration(out, (int64_t)member_count(report, "pause_ns"));
    writer_text(out, samples > 1 ? " in all.\n" : ".\n");

    const json_t *groups = json_object_get(report, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!is_idle(json_array_get(groups, i)))
            write_group(out, json_array_get(groups, i));
    write_idle_groups(out, groups);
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

bool dump_report_list_stacks(struct profile *profile, const json_t *report)
{
    const json_t *groups = json_object_get(report, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!add_group(profile, json_array_get(groups, i)))
            return false;
    return true;
}

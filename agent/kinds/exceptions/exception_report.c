#include "agent/kinds/exceptions/exception_report.h"

#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/own_lines.h"
#include "agent/support/document.h"
#include "profiler/shared/base/unicode.h"

#include <stdlib.h>

enum {
    SAMPLE_FRAMES = 20,
    GROUPS_IN_TEXT = 50,
    COUNT_COLUMNS = 9,
};

struct group {
    uint64_t count;
    json_t *sample; /* all members but the count */
};

static const struct sum_rule group_rules[] = {{"count", .way = SUM_ADD},
                                              {"message", .way = SUM_FIRST},
                                              {"stack", .way = SUM_FIRST},
                                              {"id", .way = SUM_OMIT},
                                              {0}};
const struct sum_rule exception_sum_rules[] = {{"count", .way = SUM_ADD},
                                               {"ungrouped", .way = SUM_ADD},
                                               {"groups", SUM_MERGE, group_rules},
                                               {0}};

void exception_report_init(struct exception_report *report, struct recording *recording,
                           struct frame_table *frames)
{
    report->recording = recording;
    report->frames = frames;
    report->groups.value_bytes = sizeof(struct group);
}

static struct group *group_at(const struct exception_report *report, uint32_t number)
{
    return numbering_value(&report->groups, number);
}

void exception_report_free(struct exception_report *report)
{
    for (uint32_t number = 0; number < report->groups.count; number++)
        json_decref(group_at(report, number)->sample);
    numbering_free(&report->groups);
}

/* For a throw inside the framework, such as that of int.Parse: the app's nearest frame. */
static json_t *own_caller(struct frame_table *frames, struct stack stack)
{
    size_t i = own_lines_nearest(frames, stack);
    return i > 0 && i < stack.count ? frame_table_json(frames, stack.frames[i]) : NULL;
}

static json_t *sample_stack(struct frame_table *frames, struct stack stack)
{
    json_t *json = frame_table_stack_json(
        frames, (struct stack){stack.frames, MIN_OF(stack.count, SAMPLE_FRAMES)});
    if (stack.count > SAMPLE_FRAMES)
        json_array_append_new(json, frame_table_json(frames, FRAME_NUMBER_CUT));
    return json;
}

/* A stored report cannot hold U+0000. */
static json_t *sample_message(const struct exception_cause *cause)
{
    struct writer text = {0};
    for (struct reader rest = cause->message; rest.left > 0;) {
        uint32_t code_point = utf8_next(&rest);
        utf8_put(&text, code_point ? code_point : UNICODE_REPLACEMENT);
    }
    writer_text(&text, cause->head.true_length > 0 ? "..." : "");
    json_t *message = json_string(writer_as_text(&text));
    writer_free(&text);
    return message;
}

static json_t *make_sample(struct frame_table *frames, const struct exception_cause *cause,
                           struct stack stack, uint32_t caught_in)
{
    json_t *message = cause->head.has_message ? sample_message(cause) : NULL;
    return json_pack("{s:o, s:o?, s:i, s:o, s:o*, s:o*, s:o}", "type", member_of_text(cause->type),
                     "message", message, "count", 0, "thrown_in",
                     frame_table_json(frames, stack.frames[0]), "called_from",
                     own_caller(frames, stack), "caught_in",
                     caught_in == NUMBERING_NONE ? NULL : frame_table_json(frames, caught_in),
                     "stack", sample_stack(frames, stack));
}

static void store_group(struct exception_report *report, uint32_t number)
{
    struct writer text = {0};
    document_write(&text, group_at(report, number)->sample, JSON_COMPACT);
    recording_define_once(report->recording, DEFINITION_GROUP, number, writer_contents(&text));
    writer_free(&text);
}

static uint32_t find_group(struct exception_report *report, const struct exception_details *details,
                           struct stack stack, uint32_t caught_in)
{
    const struct exception_cause *cause = &details->outermost;
    size_t nearest = own_lines_nearest(report->frames, stack);
    struct writer key = {0};
    writer_u8(&key, details->is_unhandled);
    writer_u32(&key, frame_table_line_of(report->frames, stack.frames[nearest % stack.count]));
    writer_u32(&key, frame_table_line_of(report->frames, stack.frames[0]));
    writer_u32(&key, caught_in == NUMBERING_NONE ? caught_in
                                                 : frame_table_line_of(report->frames, caught_in));
    writer_text(&key, cause->type);
    uint32_t number =
        key.failed ? NUMBERING_NONE : numbering_add(&report->groups, writer_contents(&key));
    writer_free(&key);
    if (number == NUMBERING_NONE || group_at(report, number)->sample)
        return number;
    json_t *sample = document_set(make_sample(report->frames, cause, stack, caught_in), "id",
                                  json_integer(number + 1));
    group_at(report, number)->sample =
        details->is_unhandled ? document_set(sample, "unhandled", json_true()) : sample;
    if (report->recording->is_history)
        store_group(report, number);
    return number;
}

bool exception_report_add(struct exception_report *report, const struct exception_details *details,
                          struct stack stack, uint32_t caught_in)
{
    uint32_t group = details->head.group;
    if (group != EXCEPTION_NO_GROUP && group <= EXCEPTION_MAX_GROUPS && !report->numbers[group]) {
        uint32_t number = find_group(report, details, stack, caught_in);
        if (number == NUMBERING_NONE)
            return false;
        report->numbers[group] = number + 1;
    }
    exception_report_count(report, group, 1,
                           definitions_wall_ns(&report->recording->stored, details->head.time_ns));
    return true;
}

uint32_t exception_report_id(const struct exception_report *report, uint64_t group)
{
    return group <= EXCEPTION_MAX_GROUPS ? report->numbers[group] : 0;
}

void exception_report_count(struct exception_report *report, uint64_t group, uint64_t count,
                            int64_t wall_ns)
{
    report->count += count;
    uint32_t id = exception_report_id(report, group);
    if (id != 0)
        group_at(report, id - 1)->count += count;
    else
        report->ungrouped += count;
    recording_add_amount(report->recording,
                         (struct timed_amount){wall_ns, id - 1, .amount = count});
}

json_t *exception_report_json(const struct exception_report *report)
{
    uint32_t *order = numbering_by_weight(&report->groups);
    json_t *groups = order ? json_array() : NULL;
    for (uint32_t i = 0; groups && i < report->groups.count; i++) {
        const struct group *group = group_at(report, order[i]);
        json_t *count = json_integer((json_int_t)group->count);
        groups = document_append(groups, document_set(json_copy(group->sample), "count", count));
    }
    free(order);
    return json_pack("{s:I, s:I, s:o}", "count", (json_int_t)report->count, "ungrouped",
                     (json_int_t)report->ungrouped, "groups", groups);
}

static void write_place(struct writer *out, const char *label, const json_t *place)
{
    if (!place)
        return;
    const struct frame frame = frame_from_json(place);
    writer_format(out, "%*s  %-12s ", COUNT_COLUMNS, "", label);
    frame_write_text(out, &frame);
    writer_u8(out, '\n');
}

static void write_group(struct writer *out, const json_t *group)
{
    char storage[32];
    struct writer count = writer_fixed(storage, sizeof storage);
    text_write_count(&count, member_count(group, "count"));
    writer_format(out, "\n%*s  ", COUNT_COLUMNS, writer_as_text(&count));
    text_write_escaped(out, member_text(group, "type"));
    writer_text(out, *member_text(group, "message") ? ": " : "");
    text_write_escaped(out, member_text(group, "message"));
    writer_u8(out, '\n');
    write_place(out, "thrown in", json_object_get(group, "thrown_in"));
    write_place(out, "called from", json_object_get(group, "called_from"));
    write_place(out, "caught in", json_object_get(group, "caught_in"));
    if (!json_object_get(group, "caught_in"))
        writer_format(out, "%*s  %s\n", COUNT_COLUMNS, "",
                      json_object_get(group, "unhandled") ? EXCEPTION_UNHANDLED_TEXT
                                                          : "no catch was seen");
}

void exception_report_write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    const json_t *groups = json_object_get(report, "groups");
    size_t count = json_array_size(groups);
    if (count == 0)
        writer_text(out, "\n  No exception was recorded.\n");
    for (size_t i = 0; i < MIN_OF(count, GROUPS_IN_TEXT); i++)
        write_group(out, json_array_get(groups, i));
    if (count > GROUPS_IN_TEXT)
        writer_format(out, "\n  and %zu smaller groups, which the JSON report lists\n",
                      count - GROUPS_IN_TEXT);
}

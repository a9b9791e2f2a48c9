/* `tasks`: the async calls that wait at an `await`, as logical stacks. */
#include "agent/kinds/arguments/call_request.h"
#include "agent/kinds/heap/awaits.h"
#include "agent/kinds/heap/heap_run.h"
#include "agent/kinds/heap/task_event.h"
#include "agent/render/call.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/stored_stack.h"
#include "agent/support/document.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/wire/records.h"

#include <inttypes.h>

enum {
    MAX_EVENTS = 10000,
    MAX_GROUPS = 4096,
    MAX_FRAMES = 64,
    MAX_PLACES = MAX_GROUPS * MAX_FRAMES,
};

static const struct field fields[] = {
    {"max_events", FIELD_NUMBER, .fallback = 100, .least = 1, .most = MAX_EVENTS,
     .about = "How many waiting calls to record with their values. All are counted.",
     .label = "Calls to record", .is_main = true},
    VALUE_LIMIT_FIELDS,
    {0},
};

/* What the profiler sent. Those that pass through the same lines are one in the report. */
struct sent_group {
    uint32_t count;
    uint32_t frames[MAX_FRAMES];
    const struct await_place *places[MAX_FRAMES]; /* NULL for a frame that has no variables */
};

struct tasks {
    struct heap_run run;
    struct awaits awaits;
    bool is_keeping;
    struct numbering places; /* the number of a frame, by that of a RECORD_TASK_PLACE */
    struct VECTOR(struct sent_group) sent;
    struct numbering groups; /* a u64 count, by the lines */
    uint64_t grouped_count;
};

static void list_targets(struct writer *out, struct catalog *catalog, const struct metadata *core)
{
    static const char *const boxes[] = {
        COMPILER_SERVICES ".AsyncTaskMethodBuilder`1+AsyncStateMachineBox`1",
        COMPILER_SERVICES ".PoolingAsyncValueTaskMethodBuilder`1+StateMachineBox`1",
        COMPILER_SERVICES ".AsyncHelpers+RuntimeAsyncTask`1",
    };
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        const struct heap_target box = {
            catalog_core_library(catalog)->id,
            .token = metadata_find_reflected_type(core, boxes[i], strlen(boxes[i]))};
        out->failed |= i == 0 && !box.token;
        if (box.token)
            heap_target_write(out, &box);
    }
    for (size_t i = 0; i < catalog_count(catalog); i++)
        if (!catalog_at(catalog, i)->framework)
            heap_target_write(out, &(struct heap_target){.module_id = catalog_at(catalog, i)->id});
}

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    struct tasks *self = state;
    struct heap_request settings = heap_run_begin(&self->run, values, recording);
    self->awaits = (struct awaits){recording, .frames = frame_table_create(recording)};
    self->places.value_bytes = sizeof(uint32_t);
    self->groups.value_bytes = sizeof(uint64_t);
    if (!self->awaits.frames)
        return error_out_of_memory(err);
    struct writer targets = {0};
    struct catalog *catalog = target_borrow_catalog(recording->target);
    bool is_done = catalog_refresh(catalog, err);
    struct catalog_module *core = is_done ? catalog_core_library(catalog) : NULL;
    const struct metadata *md = core ? catalog_metadata(catalog, core, NULL) : NULL;
    if (md)
        list_targets(&targets, catalog, md);
    catalog_begin_keeping(catalog);
    self->is_keeping = true;
    target_return_catalog(recording->target);
    settings.targets = writer_contents(&targets);
    heap_request_write(request, &settings);
    is_done =
        is_done &&
        ((md && !targets.failed) ||
         error_set(err, ERR_UNSUPPORTED,
                   "this runtime's tasks are not as clrprobe knows them; use a newer clrprobe"));
    writer_free(&targets);
    return is_done;
}

static void release(void *state)
{
    struct tasks *self = state;
    if (self->is_keeping) {
        catalog_end_keeping(target_borrow_catalog(self->run.recording->target));
        target_return_catalog(self->run.recording->target);
    }
    awaits_free(&self->awaits);
    frame_table_destroy(self->awaits.frames);
    numbering_free(&self->places);
    numbering_free(&self->groups);
    vector_free(&self->sent);
}

static bool take_place(struct tasks *self, struct reader payload)
{
    struct stack stack;
    if (!frame_table_read_stack(self->awaits.frames, &payload, &stack) || stack.count == 0 ||
        payload.left != sizeof(uint32_t))
        return false;
    uint32_t number = numbering_add_within(&self->places, payload, MAX_PLACES);
    if (number != NUMBERING_NONE)
        *(uint32_t *)numbering_value(&self->places, number) = stack.frames[0];
    return true;
}

static void add_frame(struct tasks *self, struct sent_group *group, struct task_frame frame)
{
    const struct await_place *place = frame.module_id ? awaits_find(&self->awaits, frame) : NULL;
    uint32_t known = numbering_find(&self->places, reader_of(&frame.token, sizeof frame.token));
    group->places[group->count] = place;
    group->frames[group->count++] = frame.module_id ? (place ? place->frame : FRAME_NUMBER_UNKNOWN)
                                    : frame.token == HEAP_NONE ? FRAME_NUMBER_CUT
                                    : known == NUMBERING_NONE
                                        ? FRAME_NUMBER_UNKNOWN
                                        : *(uint32_t *)numbering_value(&self->places, known);
}

static bool take_group(struct tasks *self, struct reader payload)
{
    struct sent_group group = {0};
    uint32_t lines[MAX_FRAMES];
    uint64_t count = reader_u64(&payload);
    if (payload.failed || count > UINT32_MAX || self->sent.count == MAX_GROUPS)
        return false;
    while (payload.left >= sizeof(struct task_frame) && group.count < MAX_FRAMES) {
        struct task_frame frame;
        reader_copy(&payload, &frame, sizeof frame);
        add_frame(self, &group, frame);
        lines[group.count - 1] =
            frame_table_line_of(self->awaits.frames, group.frames[group.count - 1]);
    }
    vector_add(&self->sent, group);
    uint32_t number = numbering_add(&self->groups, reader_of(lines, group.count * sizeof *lines));
    if (number != NUMBERING_NONE)
        *(uint64_t *)numbering_value(&self->groups, number) += count;
    self->grouped_count += count;
    self->run.recording->out_of_memory |= number == NUMBERING_NONE || self->sent.failed;
    return true;
}

static bool take_event(struct tasks *self, struct reader payload)
{
    struct recording *recording = self->run.recording;
    uint64_t time_ns = reader_u64(&payload);
    uint32_t number = reader_u32(&payload);
    if (payload.failed || number >= self->sent.count)
        return false;
    const struct sent_group *group = &self->sent.at[number];
    struct writer event = {0}, parts = {0}, type_ids = {0};
    writer_u64(&event, time_ns);
    frame_table_store(self->awaits.frames, (struct stack){group->frames, group->count}, &event);
    for (uint32_t i = 0; i < group->count; i++) {
        struct reader sent = reader_block(&payload);
        writer_rewind(&parts, 0);
        if (group->places[i])
            awaits_store_variables(&parts, group->places[i], sent);
        event.failed |= !call_check_parts(writer_contents(&parts), recording->types, &type_ids);
        writer_block(&event, writer_contents(&parts));
    }
    recording_define_types(recording, writer_contents(&type_ids));
    recording_add_event(recording, 0, writer_contents(&event));
    writer_free(&event);
    writer_free(&parts);
    writer_free(&type_ids);
    return true;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct tasks *self = state;
    const struct heap_run *run = &self->run;
    if (heap_run_take(&self->run, type, payload)) {
        heap_run_warn_of_stacks(run, "waiting calls");
        if (run->has_ended && run->end.undecided > 0)
            recording_warn(run->recording,
                           "Up to %" PRIu64
                           " calls are missing or lack their callers, since their types "
                           "were met only in the last pause. Another capture will know them.",
                           run->end.undecided);
        if (run->has_ended && run->end.count > self->grouped_count)
            recording_warn(run->recording,
                           "There were too many distinct stacks, and %" PRIu64
                           " waiting calls are in no group.",
                           run->end.count - self->grouped_count);
        return true;
    }
    return type == RECORD_FRAME        ? frame_table_take_definition(self->awaits.frames, payload)
           : type == RECORD_TASK_PLACE ? take_place(self, payload)
           : type == RECORD_TASK_GROUP ? take_group(self, payload)
                                       : type == RECORD_HEAP_EVENT && take_event(self, payload);
}

static bool is_framework(const struct tasks *self, struct stack stack)
{
    for (size_t i = 0; i < stack.count; i++) {
        struct frame frame = frame_table_get(self->awaits.frames, stack.frames[i]);
        if (!frame.framework && frame.module)
            return false;
    }
    return true;
}

static json_t *add_groups(struct tasks *self, json_t *groups, const uint32_t *order, bool framework)
{
    for (uint32_t i = 0; groups && i < self->groups.count; i++) {
        struct reader lines = numbering_key(&self->groups, order[i]);
        const struct stack stack = {(const void *)lines.next, lines.left / sizeof(uint32_t)};
        const uint64_t *count = numbering_value(&self->groups, order[i]);
        if (is_framework(self, stack) == framework)
            groups = document_append(groups,
                                     json_pack("{s:I, s:b, s:o}", "count", (json_int_t)*count,
                                               "framework", framework, "stack",
                                               frame_table_stack_json(self->awaits.frames, stack)));
    }
    return groups;
}

static json_t *groups_json(struct tasks *self)
{
    uint32_t *order = numbering_by_weight(&self->groups);
    json_t *groups =
        order ? add_groups(self, add_groups(self, json_array(), order, false), order, true) : NULL;
    free(order);
    return groups;
}

static json_t *report(void *state)
{
    struct tasks *self = state;
    return heap_run_report(&self->run,
                           json_pack("{s:I, s:o}", "count", (json_int_t)self->run.end.count,
                                     "groups", groups_json(self)));
}

static void write_report(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    if (!heap_run_write_pause(out, report))
        return;
    const json_t *groups = json_object_get(report, "groups");
    const char *heading = "\nIn the framework alone, by their innermost call:\n";
    writer_text(out, json_array_size(groups) == 0 ? "\n  No async call is waiting.\n" : "");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i), *stack = json_object_get(group, "stack");
        bool framework = json_is_true(json_object_get(group, "framework"));
        writer_format(out, "%s%*s", framework ? heading : "\n", framework ? STACK_TEXT_INDENT : 0,
                      "");
        heading = framework ? "" : heading;
        text_write_count(out, member_count(group, "count"));
        writer_text(out, framework ? " waiting in " : " waiting:\n");
        struct frame innermost = frame_from_json(json_array_get(stack, 0));
        if (framework)
            frames_write_text(out, &innermost, 1, 0);
        else
            frames_write_json_as_text(out, stack, STACK_TEXT_INDENT);
    }
}

const struct kind tasks_kind = {
    .name = "tasks",
    .about = "Shows the async calls that wait at an await, with their values.",
    .example = "{\"kind\": \"tasks\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_TASKS,
    .default_duration_s = 90,
    .fields = {fields, heap_pause_fields, heap_copy_fields},
    .state_bytes = sizeof(struct tasks),
    .prepare = prepare,
    .release = release,
    .armed = heap_run_armed,
    .record = record,
    .progress = heap_run_progress,
    .finish = heap_run_finish,
    .stats = heap_run_stats,
    .report = report,
    .write_event = task_event_write,
    .write_report = write_report,
};

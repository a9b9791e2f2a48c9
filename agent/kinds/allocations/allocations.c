/* The agent's half of the kind `allocations`. */
#include "agent/recording/kind.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/stacks/call_tree.h"
#include "agent/stacks/own_lines.h"
#include "agent/stacks/tree_report.h"
#include "agent/support/document.h"
#include "agent/support/numbering.h"
#include "profiler/shared/wire/events.h"
#include "profiler/shared/wire/records.h"

#include <stdlib.h>

#define OTHER_TYPES "[other]"
#define UNKNOWN_TYPE "[unknown]"
#define CONTINUATION_CLASS "System.Runtime.CompilerServices.Continuation"
#define CONTINUATION_HELPERS "System.Runtime.CompilerServices.AsyncHelpers.AllocContinuation"
#define MAX_SAMPLE_BYTES (UINT64_C(1) << 40)

enum {
    MAX_TYPE_TABLE_BYTES = 4 << 20,
    TYPES_IN_TEXT = 10,
};

static const struct weight weights[] = {{"bytes", "self_bytes", "alloc_space", UNIT_BYTES}, {0}};

struct allocations {
    struct recording *recording;
    struct frame_table *frames;
    struct call_tree *tree;
    struct own_lines lines;
    struct numbering types; /* u64 bytes, by the name and its final zero */
    struct writer name;
    uint64_t samples;
};

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    (void)values, (void)request;
    struct allocations *self = state;
    self->recording = recording;
    self->types.value_bytes = sizeof(uint64_t);
    self->frames = frame_table_create(recording);
    self->tree = self->frames ? call_tree_create(self->frames, weights) : NULL;
    self->lines = own_lines_of(self->frames, weights);
    return self->tree || error_out_of_memory(err);
}

static void release(void *state)
{
    struct allocations *self = state;
    own_lines_free(&self->lines);
    call_tree_destroy(self->tree);
    frame_table_destroy(self->frames);
    numbering_free(&self->types);
    writer_free(&self->name);
}

static void add_to_type(struct allocations *self, const char *name, uint64_t bytes)
{
    struct reader key = reader_of(name, strlen(name) + 1);
    if (self->types.used_bytes > MAX_TYPE_TABLE_BYTES &&
        numbering_find(&self->types, key) == NUMBERING_NONE)
        key = reader_of(OTHER_TYPES, sizeof OTHER_TYPES);
    uint32_t number = numbering_add(&self->types, key);
    if (number == NUMBERING_NONE)
        self->recording->out_of_memory = true;
    else
        *(uint64_t *)numbering_value(&self->types, number) += bytes;
}

/* The runtime makes up a class for the state of a suspended runtime-async method, and tells a
 * profiler nothing about it. It is known by the helper that allocates it, whose caller is that
 * method. */
static const char *name_of_continuation(struct allocations *self, struct stack stack)
{
    for (size_t i = 0; i + 1 < stack.count; i++) {
        struct frame frame = frame_table_get(self->frames, stack.frames[i]);
        if (!frame.framework)
            break;
        if (!starts_with(frame.method, CONTINUATION_HELPERS))
            continue;
        writer_rewind(&self->name, 0);
        writer_format(&self->name, CONTINUATION_CLASS " (of %s)",
                      frame_table_get(self->frames, stack.frames[i + 1]).method);
        return self->name.failed ? CONTINUATION_CLASS : writer_as_text(&self->name);
    }
    return UNKNOWN_TYPE;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct allocations *self = state;
    struct stack stack;
    struct allocation_sample sample;
    if (type == RECORD_FRAME)
        return frame_table_take_definition(self->frames, payload);
    if (type != RECORD_ALLOCATION || !frame_table_read_stack(self->frames, &payload, &stack))
        return false;
    reader_copy(&payload, &sample, sizeof sample);
    const char *name = reader_string(&payload);
    if (payload.failed || sample.bytes > MAX_SAMPLE_BYTES)
        return false;
    /* An appended field says whether the sample was taken at random. */
    if (self->samples++ == 0 && !reader_u8(&payload))
        recording_warn(self->recording,
                       "The total is right, but the shares of types and lines can be skewed: these "
                       "samples come every 100 kB, which can fall in step with a loop. On .NET 10 "
                       "and later they are taken at random.");
    if (strcmp(name, UNKNOWN_TYPE) == 0)
        name = name_of_continuation(self, stack);
    add_to_type(self, name, sample.bytes);
    call_tree_add(self->tree, stack, &sample.bytes);
    own_lines_add(&self->lines, stack, &sample.bytes);
    return true;
}

static json_t *stats(void *state)
{
    const struct allocations *self = state;
    return json_pack("{s:I, s:I}", "samples", (json_int_t)self->samples, "dropped",
                     (json_int_t)tally_total(&self->recording->tally).dropped);
}

static json_t *types_json(const struct numbering *types)
{
    uint32_t *order = numbering_by_weight(types);
    json_t *list = order ? json_array() : NULL;
    for (uint32_t i = 0; list && i < types->count; i++) {
        const char *name = (const char *)numbering_key(types, order[i]).next;
        uint64_t bytes = *(const uint64_t *)numbering_value(types, order[i]);
        list = document_append(list, json_pack("{s:o, s:I}", "type", member_of_text(name), "bytes",
                                               (json_int_t)bytes));
    }
    free(order);
    return list;
}

static json_t *report(void *state)
{
    const struct allocations *self = state;
    return json_pack("{s:I, s:I, s:o, s:o, s:o}", "total_bytes",
                     (json_int_t)call_tree_total(self->tree, 0), "samples",
                     (json_int_t)self->samples, "types", types_json(&self->types), "lines",
                     own_lines_json(&self->lines), "tree", call_tree_json(self->tree));
}

static void write_types(struct writer *out, const json_t *types, uint64_t total_bytes)
{
    writer_text(out, "By type:\n");
    for (size_t i = 0; i < MIN_OF(json_array_size(types), TYPES_IN_TEXT); i++) {
        const json_t *type = json_array_get(types, i);
        weight_write_share(out, UNIT_BYTES, member_count(type, "bytes"), total_bytes);
        text_write_escaped(out, member_text(type, "type"));
        writer_u8(out, '\n');
    }
    if (json_array_size(types) > TYPES_IN_TEXT)
        writer_format(out, "  and %zu more types\n", json_array_size(types) - TYPES_IN_TEXT);
}

static void write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    uint64_t total_bytes = member_count(report, "total_bytes");
    if (total_bytes == 0) {
        writer_text(out, "\n  No allocation was sampled; the runtime takes one in about 100 kB.\n");
        return;
    }
    text_write_label(out, "allocated");
    writer_text(out, "about ");
    weight_write_text(out, UNIT_BYTES, total_bytes);
    writer_text(out, "\n\n");
    write_types(out, json_object_get(report, "types"), total_bytes);
    writer_u8(out, '\n');
    own_lines_write_text(out, weights, json_object_get(report, "lines"), total_bytes);
    tree_report_write_text(out, weights, json_object_get(report, "tree"));
}

static const struct sum_rule sum_rules[] = {
    {"total_bytes", .way = SUM_ADD},
    {"samples", .way = SUM_ADD},
    {"types", SUM_MERGE, tree_report_sum_rules},
    {"lines", SUM_MERGE, tree_report_sum_rules},
    {"tree", SUM_MERGE, tree_report_sum_rules},
    {0},
};

const struct kind allocations_kind = {
    .name = "allocations",
    .about = "Samples allocations, about one in every 100 KB.",
    .example = "{\"kind\": \"allocations\", \"duration\": 10}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_ALLOCATIONS,
    .default_duration_s = 60,
    .state_bytes = sizeof(struct allocations),
    .prepare = prepare,
    .release = release,
    .record = record,
    .stats = stats,
    .report = report,
    .write_report = write_text,
    .weights = weights,
    .list_stacks = tree_report_list_stacks,
    .sum_rules = sum_rules,
};

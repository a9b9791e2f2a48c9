#include "agent/stacks/frame_table.h"

#include "agent/recording/recording.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/frame_names.h"
#include "agent/support/document.h"
#include "agent/support/numbering.h"

#include <stdlib.h>

enum {
    MAX_TABLE_BYTES = 32 << 20,
    MAX_PENDING_BYTES = 1 << 20,
};

struct known_frame {
    json_t *json; /* made when first needed */
    uint32_t line_number;
    bool is_stored;
    bool is_vague; /* nothing tells two of them apart, so a run of them is shown as one */
    bool is_pause; /* a running thread is there only because it was stopped for us to look */
    bool is_entry; /* the runtime's caller of Main, which .NET 11 leaves out of its own traces */
    bool has_offset;
    uint32_t module_id, token; /* of a managed frame, else 0 */
};

/* The numbers of the frames that a stack lacks between two, the innermost first. */
struct gap {
    uint32_t count;
    uint32_t frames[INLINED_MAX_DEPTH];
};

struct frame_table {
    struct recording *recording;
    struct frame_names *names;
    struct numbering frames;   /* struct known_frame, by the frame's stored form */
    struct numbering wire_ids; /* the frame's number, by its id on the wire */
    struct numbering gaps; /* struct gap, by the numbers of the callee's line and of the caller */
    struct writer pending; /* definitions that have no names yet, as blocks */
    struct writer stack, scratch;
};

static struct known_frame *known(const struct frame_table *table, uint32_t number)
{
    return numbering_value(&table->frames, number);
}

static bool is_full(const struct frame_table *table)
{
    if (table->frames.used_bytes + table->wire_ids.used_bytes + table->gaps.used_bytes <
        MAX_TABLE_BYTES)
        return false;
    recording_warn(table->recording, "The capture has too many distinct frames; further ones are "
                                     "shown as " FRAME_UNKNOWN_METHOD ".");
    return true;
}

static uint32_t add_exactly(struct frame_table *table, const struct frame *frame)
{
    writer_rewind(&table->scratch, 0);
    frame_encode(&table->scratch, frame);
    uint32_t number = numbering_add(&table->frames, writer_contents(&table->scratch));
    table->recording->out_of_memory |= number == NUMBERING_NONE;
    return number == NUMBERING_NONE ? FRAME_NUMBER_UNKNOWN : number;
}

uint32_t frame_table_add(struct frame_table *table, const struct frame *frame)
{
    if (is_full(table))
        return FRAME_NUMBER_UNKNOWN;
    struct frame line = *frame;
    line.il_offset = FRAME_NO_OFFSET;
    uint32_t line_number = add_exactly(table, &line), number = add_exactly(table, frame);
    if (table->frames.failed)
        return FRAME_NUMBER_UNKNOWN;
    known(table, line_number)->line_number = known(table, number)->line_number = line_number;
    return number;
}

uint32_t frame_table_add_named(struct frame_table *table, const char *method)
{
    const struct frame frame = frame_named(method);
    return frame_table_add(table, &frame);
}

static void define(struct frame_table *table, uint32_t wire_id, uint32_t number)
{
    uint32_t place = numbering_add(&table->wire_ids, reader_of(&wire_id, sizeof wire_id));
    table->recording->out_of_memory |= place == NUMBERING_NONE;
    if (place != NUMBERING_NONE)
        *(uint32_t *)numbering_value(&table->wire_ids, place) = number;
}

struct frame_table *frame_table_create(struct recording *recording)
{
    struct frame_table *table = calloc(1, sizeof *table);
    if (!table)
        return NULL;
    table->recording = recording;
    table->frames.value_bytes = sizeof(struct known_frame);
    table->gaps.value_bytes = sizeof(struct gap);
    table->wire_ids.value_bytes = sizeof(uint32_t);
    define(table, FRAME_ID_UNKNOWN, frame_table_add_named(table, FRAME_UNKNOWN_METHOD));
    define(table, FRAME_ID_CUT, frame_table_add_named(table, FRAME_CUT_METHOD));
    table->names = frame_names_create(recording);
    if (table->names && !table->frames.failed && !table->wire_ids.failed)
        return table;
    frame_table_destroy(table);
    return NULL;
}

void frame_table_destroy(struct frame_table *table)
{
    if (!table)
        return;
    for (uint32_t number = 0; number < table->frames.count; number++)
        json_decref(known(table, number)->json);
    frame_names_destroy(table->names);
    numbering_free(&table->frames);
    numbering_free(&table->wire_ids);
    numbering_free(&table->gaps);
    writer_free(&table->pending);
    writer_free(&table->stack);
    writer_free(&table->scratch);
    free(table);
}

static bool is_pause(const struct frame *frame)
{
    static const char poll[] = "System.Threading.Thread.PollGC";
    return frame->framework && strncmp(frame->method, poll, sizeof poll - 1) == 0;
}

static bool is_entry(const struct frame *frame)
{
    return frame->framework && strcmp(frame->method, "System.Environment.CallEntryPoint") == 0;
}

static void classify(struct known_frame *entry, const struct frame_definition *definition,
                     const struct frame *frame)
{
    bool is_managed = definition->kind == FRAME_MANAGED;
    entry->is_vague = definition->kind == FRAME_NATIVE && frame->method[0] == '[';
    entry->is_pause = is_pause(frame);
    entry->is_entry = is_entry(frame);
    entry->has_offset = definition->offset != FRAME_NO_OFFSET;
    entry->module_id = is_managed ? definition->module_id : 0;
    entry->token = is_managed ? definition->token : 0;
}

/* Code that does not await a runtime-async method calls it through a thunk, which has the method's
 * token but no IL. Only the CPU sampler sees it, and it would pass for recursion. */
static bool is_thunk_of(const struct known_frame *frame, const struct known_frame *callee)
{
    return frame->token && !frame->has_offset && callee->has_offset &&
           frame->token == callee->token && frame->module_id == callee->module_id;
}

static void name_pending(struct frame_table *table)
{
    struct reader pending = writer_contents(&table->pending);
    table->recording->out_of_memory |= pending.failed;
    while (pending.left > 0 && !pending.failed && !is_full(table)) {
        struct reader bytes = reader_block(&pending);
        struct frame_definition definition;
        if (!frame_definition_read(&bytes, &definition))
            continue;
        struct frame frame = frame_names_describe(table->names, &definition);
        uint32_t number = frame_table_add(table, &frame);
        if (number != FRAME_NUMBER_UNKNOWN)
            classify(known(table, number), &definition, &frame);
        define(table, definition.id, number);
    }
    frame_names_end_batch(table->names);
    writer_free(&table->pending);
}

bool frame_table_take_definition(struct frame_table *table, struct reader payload)
{
    struct reader bytes = payload;
    struct frame_definition definition;
    if (!frame_definition_read(&bytes, &definition))
        return false;
    writer_block(&table->pending, payload);
    if (table->pending.size > MAX_PENDING_BYTES)
        name_pending(table);
    return true;
}

static uint32_t number_of(const struct frame_table *table, uint32_t wire_id)
{
    uint32_t place = numbering_find(&table->wire_ids, reader_of(&wire_id, sizeof wire_id));
    return place == NUMBERING_NONE ? FRAME_NUMBER_UNKNOWN
                                   : *(uint32_t *)numbering_value(&table->wire_ids, place);
}

static struct gap find_gap(struct frame_table *table, uint32_t callee, uint32_t caller)
{
    const struct known_frame inner = *known(table, callee), outer = *known(table, caller);
    const struct call_place site = {{outer.module_id, outer.token},
                                    frame_table_get(table, caller).il_offset};
    const struct inlined_calls calls =
        frame_names_between(table->names, site, (struct method_ref){inner.module_id, inner.token});
    struct gap gap = {0};
    if (calls.is_indirect)
        gap.frames[gap.count++] = frame_table_add_named(table, "[generated code, or a delegate]");
    for (uint32_t i = calls.count; i-- > 0;) {
        const struct frame_definition definition = {.kind = FRAME_MANAGED,
                                                    .module_id = calls.at[i].method.module_id,
                                                    .token = calls.at[i].method.token,
                                                    .offset = calls.at[i].il_offset,
                                                    .module_name = "",
                                                    .method_name = ""};
        struct frame frame = frame_names_describe(table->names, &definition);
        frame.inlined = true;
        uint32_t number = gap.frames[gap.count++] = frame_table_add(table, &frame);
        if (number != FRAME_NUMBER_UNKNOWN)
            classify(known(table, number), &definition, &frame);
    }
    return gap;
}

static void fill_gap(struct frame_table *table, uint32_t callee, uint32_t caller)
{
    if (callee == NUMBERING_NONE || !known(table, callee)->token || !known(table, caller)->token)
        return;
    const uint32_t pair[] = {known(table, callee)->line_number, caller};
    const struct reader key = reader_of(pair, sizeof pair);
    uint32_t number = numbering_find(&table->gaps, key);
    if (number == NUMBERING_NONE && !is_full(table)) {
        const struct gap found = find_gap(table, callee, caller);
        number = numbering_add(&table->gaps, key);
        if (number != NUMBERING_NONE)
            *(struct gap *)numbering_value(&table->gaps, number) = found;
    }
    const struct gap *gap = number == NUMBERING_NONE ? NULL : numbering_value(&table->gaps, number);
    if (gap)
        writer_bytes(&table->stack, gap->frames, gap->count * sizeof *gap->frames);
}

bool frame_table_read_stack(struct frame_table *table, struct reader *record, struct stack *out)
{
    struct reader ids = reader_block(record);
    if (ids.failed || ids.left % sizeof(uint32_t) != 0 ||
        ids.left > STACK_MAX_FRAMES * sizeof(uint32_t))
        return false;
    if (table->pending.size > 0)
        name_pending(table);

    writer_rewind(&table->stack, 0);
    for (uint32_t previous = NUMBERING_NONE, number; ids.left > 0; previous = number) {
        number = number_of(table, reader_u32(&ids));
        const struct known_frame *frame = known(table, number);
        bool is_left_out =
            (frame->is_vague && number == previous) ||
            (frame->is_pause && table->stack.size == 0 && ids.left > 0) ||
            (frame->is_entry && table->stack.size > 0) ||
            (previous != NUMBERING_NONE && is_thunk_of(frame, known(table, previous)));
        if (is_left_out)
            continue;
        if (table->stack.size > 0)
            fill_gap(table, previous, number);
        writer_u32(&table->stack, number);
    }
    frame_names_end_batch(table->names);
    table->recording->out_of_memory |= table->stack.failed;
    *out = (struct stack){(const void *)table->stack.data, table->stack.size / sizeof(uint32_t)};
    return true;
}

struct frame frame_table_get(const struct frame_table *table, uint32_t number)
{
    return frame_decode(numbering_key(&table->frames, number));
}

struct method_ref frame_table_method(const struct frame_table *table, uint32_t number)
{
    return (struct method_ref){known(table, number)->module_id, known(table, number)->token};
}

uint32_t frame_table_line_of(const struct frame_table *table, uint32_t number)
{
    return known(table, number)->line_number;
}

json_t *frame_table_json(struct frame_table *table, uint32_t number)
{
    struct known_frame *entry = known(table, number);
    if (!entry->json) {
        struct frame frame = frame_table_get(table, number);
        entry->json = frame_json(&frame);
    }
    return json_incref(entry->json);
}

json_t *frame_table_stack_json(struct frame_table *table, struct stack stack)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < stack.count; i++)
        frames = document_append(frames, frame_table_json(table, stack.frames[i]));
    return frames;
}

void frame_table_store_frame(struct frame_table *table, uint32_t number)
{
    struct known_frame *entry = known(table, number);
    if (!entry->is_stored)
        recording_define(table->recording, DEFINITION_FRAME, number,
                         numbering_key(&table->frames, number));
    entry->is_stored = true;
}

void frame_table_store(struct frame_table *table, struct stack stack, struct writer *event)
{
    for (size_t i = 0; i < stack.count; i++)
        frame_table_store_frame(table, stack.frames[i]);
    size_t block = writer_block_begin(event);
    for (size_t i = 0; i < stack.count; i++)
        writer_u32(event, stack.frames[i] + table->recording->part.first_frame);
    writer_block_end(event, block);
}

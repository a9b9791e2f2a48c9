/* Writes a frame's values as the parts of a record. */
#include "profiler/shared/wire/records.h"
#include "profiler/values/frame_values.h"
#include "profiler/values/layouts/shape.h"
#include "profiler/values/reading/access.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/resolve.h"
#include "profiler/values/reading/safe_cache.h"
#include "profiler/values/walker.h"

enum {
    CONTEXT_CHARS = 256,
    MAX_ASYNC_LOCALS = 256,
};

/* What a managed Thread tells of the call that it runs. The rules of access.h hold. Each gives a
 * string, or else there is none. */

static struct value thread_context_name(struct reading *reading, struct value thread)
{
    static struct field_name name = {.name = "_name"};
    return value_field(reading, thread, &name);
}

static bool holds_activity(struct value async_local)
{
    return strcmp(async_local.layout->name,
                  "System.Threading.AsyncLocal<System.Diagnostics.Activity>") == 0;
}

/* NULL as the layout means that this pair is another AsyncLocal's. */
static struct value activity_in_pair(struct reading *reading, struct value pair)
{
    static struct field_name key = {.name = "key"}, value = {.name = "value"};
    return holds_activity(value_field(reading, pair, &key)) ? value_field(reading, pair, &value)
                                                            : value_of(NULL);
}

static struct value activity_in_collection(struct reading *reading, struct value collection)
{
    struct items items;
    struct value key, item, found = value_of(NULL);
    if (!value_items(reading, collection, &items))
        return found;
    for (int i = 0; !found.layout && i < MAX_ASYNC_LOCALS; i++) {
        if (!items.next(reading, &items, &key, &item))
            break;
        if (collection.layout->kind == LAYOUT_LIST)
            found = activity_in_pair(reading, item);
        else if (holds_activity(key))
            found = item;
    }
    return found;
}

/* By its size, the map of an execution context has a field for each pair, or an array of pairs, or
 * is a Dictionary. */
static struct value activity_in_map(struct reading *reading, struct value map)
{
    if (map.layout->kind == LAYOUT_MAP)
        return activity_in_collection(reading, map);
    struct value found = value_of(NULL);
    for (uint32_t i = 0; !found.layout && i < map.layout->field_count; i++) {
        const struct member *field = &map.layout->fields[i];
        struct value held =
            value_at(reading, field->type, map.address + field->offset, map.trusted);
        found = held.layout->kind == LAYOUT_LIST ? activity_in_collection(reading, held)
                                                 : activity_in_pair(reading, held);
    }
    return found;
}

static struct value thread_context_trace_id(struct reading *reading, struct value thread)
{
    static struct field_name context = {.name = "_executionContext"},
                             locals = {.name = "m_localValues"}, trace_id = {.name = "_traceId"};
    struct value current = value_field(reading, thread, &context);
    if (value_is_absent(current))
        return current;
    struct value activity = activity_in_map(reading, value_field(reading, current, &locals));
    return activity.layout ? value_field(reading, activity, &trace_id) : value_of(&layout_null);
}

_Static_assert(sizeof(struct safe_cache) <= VALUES_SCRATCH_BYTES, "the cache lives in the scratch");

/* Each part has a reading, and so a budget, of its own. They share the cache. */
struct parts {
    const struct frame *frame;
    const struct value_sink *sink;
    struct reading reading;
    uint32_t left;
    bool asked;
};

/* These fill their structs in place. A copy of one that was just written stalls the processor. */
static void renew_reading(struct parts *parts)
{
    reading_begin(&parts->reading, parts->frame);
    parts->reading.cache = parts->sink->scratch;
}

static void parts_begin(struct parts *parts, const struct frame *frame,
                        const struct value_sink *sink, uint32_t count)
{
    parts->frame = frame;
    parts->sink = sink;
    parts->left = count;
    parts->asked = false;
    renew_reading(parts);
    parts->reading.cache->filled = 0;
}

static void write_part(struct parts *parts, enum part_role role, uint32_t index, struct value value)
{
    struct writer *out = parts->sink->out;
    size_t share = out->capacity - out->size;
    if (parts->left > 1)
        share /= parts->left--;
    size_t end = out->size + share;
    if (share >= PART_HEAD_BYTES + WALKER_LEAST_BYTES) {
        size_t start = part_begin(out, role, (uint16_t)index);
        if (role == PART_EXCEPTION)
            walker_write_exception(&parts->reading, parts->sink, end, value);
        else
            walker_write(&parts->reading, parts->sink, end, value);
        writer_block_end(out, start);
    }
    parts->asked |= parts->reading.asked || value.layout == &layout_pending;
    renew_reading(parts);
}

bool value_write_part(const struct frame *frame, const struct value_sink *sink, uint8_t role,
                      uint16_t index, uint32_t parts_left, struct value value)
{
    struct parts parts;
    parts_begin(&parts, frame, sink, parts_left);
    write_part(&parts, role, index, value);
    return !parts.asked;
}

bool values_write_context(const struct frame *frame, const struct value_sink *sink)
{
    if (!frame->thread)
        return true;
    struct value_sink own = {sink->out, {.chars = CONTEXT_CHARS}, sink->scratch};
    struct parts parts;
    parts_begin(&parts, frame, &own, 1);
    struct value thread =
        value_at(&parts.reading, &layout_reference, (uintptr_t)frame->thread, true);
    struct value name = thread_context_name(&parts.reading, thread);
    struct value trace_id = thread_context_trace_id(&parts.reading, thread);
    if (parts.reading.asked)
        return false;
    if (name.layout == &layout_string)
        write_part(&parts, PART_THREAD_NAME, 0, name);
    if (trace_id.layout == &layout_string)
        write_part(&parts, PART_TRACE_ID, 0, trace_id);
    return true;
}

bool values_write_entry(const struct frame *frame, bool with_this, const struct value_sink *sink)
{
    const struct shape *shape = frame->shape;
    with_this = with_this && frame->self;
    struct parts parts;
    parts_begin(&parts, frame, sink, shape->entry_count + with_this);
    for (uint32_t i = 0; i < shape->parameter_count; i++)
        if (shape->passing[i] != PASS_OUT)
            write_part(&parts, PART_ARGUMENT, i, value_of_parameter(&parts.reading, frame, i));
    if (with_this)
        write_part(&parts, PART_THIS, 0, value_of_this(&parts.reading, frame));
    return !parts.asked;
}

bool values_write_exit(const struct frame *frame, const struct value_sink *sink)
{
    const struct shape *shape = frame->shape;
    if (frame->exception) {
        struct parts parts;
        parts_begin(&parts, frame, sink, 1);
        write_part(&parts, PART_EXCEPTION, 0, value_of_exception(&parts.reading, frame));
        return !parts.asked;
    }
    bool with_result = shape->result.left > 0 && (frame->result || frame->result_is_handed_on ||
                                                  frame->outcome_place == OUTCOME_IN_NULL_TASK);
    bool has_out = frame->parameters || frame->outcome_place != OUTCOME_HERE;
    struct parts parts;
    parts_begin(&parts, frame, sink, shape->out_count + with_result);
    if (with_result)
        write_part(&parts, PART_RETURN, 0, value_of_result(&parts.reading, frame));
    for (uint32_t i = 0; has_out && i < shape->parameter_count; i++)
        if (shape->passing[i] == PASS_REF || shape->passing[i] == PASS_OUT)
            write_part(&parts, PART_OUT, i, value_of_out_parameter(&parts.reading, frame, i));
    return !parts.asked;
}

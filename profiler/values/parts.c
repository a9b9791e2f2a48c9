/* Writes a frame's values as the parts of a record. */
#include "profiler/shared/wire/records.h"
#include "profiler/values/frame_values.h"
#include "profiler/values/layouts/shape.h"
#include "profiler/values/reading/access.h"
#include "profiler/values/reading/safe_cache.h"
#include "profiler/values/thread_context.h"
#include "profiler/values/variables.h"
#include "profiler/values/walker.h"

enum {
    CONTEXT_CHARS = 256
};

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
    bool is_left_out = value.layout == &layout_unassigned && role != PART_SELECTED;
    if (share >= PART_HEAD_BYTES + WALKER_LEAST_BYTES && !is_left_out) {
        size_t start = part_begin(out, role, (uint16_t)index);
        if (role == PART_EXCEPTION ||
            (parts->sink->abridges_exceptions && value.layout->is_exception))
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
    struct value_sink own = {sink->out, {.chars = CONTEXT_CHARS}, .scratch = sink->scratch};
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

bool values_read_request_tag(const struct frame *frame, uint64_t *tag)
{
    struct reading reading = reading_of(frame);
    reading.last_try = false; /* or a missing layout would pass for a missing tag */
    *tag = frame->thread
               ? thread_context_request_tag(&reading, value_at(&reading, &layout_reference,
                                                               (uintptr_t)frame->thread, true))
               : 0;
    return !reading.asked;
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

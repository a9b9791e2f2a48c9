#include "agent/kinds/exceptions/exception_event.h"

#include "agent/render/call.h"
#include "agent/render/event_head.h"
#include "agent/render/json.h"
#include "agent/render/text.h"
#include "agent/render/times.h"
#include "agent/render/value_json.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/stored_stack.h"

enum {
    MAX_CAUSES = 32
};

struct exception_event {
    uint64_t seq;
    int64_t wall_ns;
    struct reader stack;
    bool is_caught, with_types;
    struct frame caught_in;
    struct exception_details details;
};

bool exception_cause_next(struct reader *causes, struct exception_cause *cause)
{
    if (causes->left == 0)
        return false;
    reader_copy(causes, &cause->head, sizeof cause->head);
    cause->type = reader_string(causes);
    cause->message = reader_block(causes);
    return !causes->failed;
}

bool exception_details_read(struct reader bytes, struct exception_details *details)
{
    reader_copy(&bytes, &details->head, sizeof details->head);
    details->thread_name = reader_block(&bytes);
    uint32_t flags = details->head.group & (EXCEPTION_HAS_TRACE_ID | EXCEPTION_UNHANDLED |
                                            EXCEPTION_HAS_VALUES | EXCEPTION_HAS_OWN_GROUP);
    details->head.group &= ~flags;
    details->is_unhandled = flags & EXCEPTION_UNHANDLED;
    details->has_own_group = flags & EXCEPTION_HAS_OWN_GROUP;
    details->trace_id = flags & EXCEPTION_HAS_TRACE_ID ? reader_block(&bytes) : (struct reader){0};
    details->values = flags & EXCEPTION_HAS_VALUES ? reader_block(&bytes) : (struct reader){0};
    details->causes = bytes;
    size_t count = exception_cause_next(&bytes, &details->outermost);
    for (struct exception_cause inner; exception_cause_next(&bytes, &inner);)
        count++;
    return !bytes.failed && count > 0 && count <= MAX_CAUSES;
}

void exception_details_write(struct writer *out, const struct exception_details *details)
{
    struct exception_head head = details->head;
    head.group |= EXCEPTION_HAS_TRACE_ID | (details->is_unhandled ? EXCEPTION_UNHANDLED : 0) |
                  (details->values.left > 0 ? EXCEPTION_HAS_VALUES : 0) |
                  (details->has_own_group ? EXCEPTION_HAS_OWN_GROUP : 0);
    writer_bytes(out, &head, sizeof head);
    writer_block(out, details->thread_name);
    writer_block(out, details->trace_id);
    if (details->values.left > 0)
        writer_block(out, details->values);
    writer_bytes(out, details->causes.next, details->causes.left);
}

/* Consumes the parts of this frame, if they are next. */
static bool take_values(struct reader *values, size_t frame, struct reader *parts)
{
    struct reader rest = *values;
    bool is_next = reader_u32(&rest) == frame;
    *parts = reader_block(&rest);
    if (is_next && !rest.failed)
        *values = rest;
    return is_next && !rest.failed;
}

static void write_json_text(struct writer *out, struct reader text, bool is_present)
{
    writer_text(out, is_present ? "\"" : "null");
    if (!is_present)
        return;
    json_write_utf8(out, text);
    writer_u8(out, '"');
}

/* The outermost's members stand in the event itself. */
static void write_json_causes(struct writer *out, struct reader causes)
{
    struct exception_cause cause = {0};
    size_t depth = 0;
    for (; exception_cause_next(&causes, &cause); depth++) {
        writer_text(out, depth == 0 ? ",\"type\":" : ",\"inner\":{\"type\":");
        json_write_string(out, cause.type);
        writer_text(out, ",\"message\":");
        write_json_text(out, cause.message, cause.head.has_message);
    }
    if (cause.head.has_inner)
        writer_text(out, ",\"inner\":{\"$cut\":\"depth\"}");
    for (; depth > 1; depth--)
        writer_u8(out, '}');
}

static void note_json_cuts(struct writer *cuts, struct reader causes)
{
    struct exception_cause cause;
    for (size_t depth = 0; exception_cause_next(&causes, &cause); depth++) {
        if (cause.head.true_length == 0)
            continue;
        writer_text(cuts, cuts->size == 0 ? "{\"path\":\"" : ",{\"path\":\"");
        for (size_t i = 0; i < depth; i++)
            writer_text(cuts, "inner.");
        writer_format(cuts, "message\",\"length\":%u}", cause.head.true_length);
    }
}

static void write_json_stack(struct value_json *json, const struct exception_event *event,
                             const struct definitions *definitions)
{
    struct writer *out = json->out;
    struct reader stack = event->stack, values = event->details.values, parts;
    const char *null = reader_string(&values);
    if (*null) {
        writer_text(out, ",\"null\":");
        json_write_string(out, null);
    }
    struct json_path list = value_json_key(json, NULL, "stack", JSON_KEY_OURS, NULL);
    struct json_path item = {.parent = &list, .is_index = true};
    writer_u8(out, '[');
    for (; stack.left >= sizeof(uint32_t) && item.index < STACK_MAX_FRAMES; item.index++) {
        struct frame frame = stored_stack_next(&stack, definitions);
        writer_text(out, item.index > 0 ? "," : "");
        bool has_values = take_values(&values, item.index, &parts);
        frame_write_json_with_variables(json, &frame, has_values ? parts : (struct reader){0},
                                        &item);
    }
    writer_u8(out, ']');
}

static void write_json(struct writer *out, const struct exception_event *event,
                       const struct definitions *definitions)
{
    const struct exception_details *details = &event->details;
    struct value_json json = {.out = out,
                              .start = out->size,
                              .types = definitions->types,
                              .with_types = event->with_types && details->values.left > 0};
    event_head_write_json(out, event->seq, event->wall_ns);
    event_head_write_thread_json(out, details->head.thread_id, details->thread_name);
    if (details->has_own_group)
        writer_format(out, ",\"group\":%u", details->head.group);
    write_json_causes(out, details->causes);
    note_json_cuts(&json.cuts, details->causes);
    write_json_stack(&json, event, definitions);
    if (event->is_caught) {
        writer_text(out, ",\"caught_in\":");
        frame_write_json(out, &event->caught_in);
    }
    writer_text(out, details->is_unhandled ? ",\"unhandled\":true" : "");
    if (details->trace_id.left > 0) {
        writer_text(out, ",\"trace_id\":");
        write_json_text(out, details->trace_id, true);
    }
    value_json_finish(&json);
    writer_u8(out, '}');
}

static void write_text_causes(struct writer *out, struct reader causes)
{
    struct exception_cause cause = {0};
    for (const char *lead = "  "; exception_cause_next(&causes, &cause); lead = "  ---> ") {
        writer_text(out, lead);
        text_write_escaped(out, cause.type);
        writer_text(out, cause.head.has_message ? ": " : "");
        text_write_utf8(out, cause.message);
        if (cause.head.true_length > 0)
            writer_format(out, "... (%u characters)", cause.head.true_length);
        writer_u8(out, '\n');
    }
    writer_text(out, cause.head.has_inner ? "  ---> ...\n" : "");
}

static void write_text_values(struct writer *out, const struct exception_event *event,
                              const struct definitions *definitions)
{
    struct reader stack = event->stack, values = event->details.values, parts;
    reader_string(&values);
    for (size_t i = 0; values.left > 0 && stack.left >= sizeof(uint32_t); i++) {
        struct frame frame = stored_stack_next(&stack, definitions);
        if (!take_values(&values, i, &parts))
            continue;
        writer_text(out, "  in ");
        frame_write_text(out, &frame);
        call_write_variables_text(out, parts, definitions->types);
        writer_u8(out, '\n');
    }
}

static void write_text(struct writer *out, const struct exception_event *event,
                       const struct definitions *definitions)
{
    const struct exception_details *details = &event->details;
    times_write_time_of_day(out, event->wall_ns);
    event_head_write_thread_text(out, details->head.thread_id, details->thread_name, event->seq);
    write_text_causes(out, details->causes);
    struct reader values = details->values;
    const char *null = reader_string(&values);
    if (*null) {
        writer_text(out, "  ");
        text_write_escaped(out, null);
        writer_text(out, " was null\n");
    }
    if (details->trace_id.left > 0) {
        writer_text(out, "  trace ");
        text_write_utf8(out, details->trace_id);
        writer_u8(out, '\n');
    }
    writer_text(out, event->is_caught        ? "  caught in "
                     : details->is_unhandled ? "  " EXCEPTION_UNHANDLED_TEXT
                                             : "  no catch was seen");
    if (event->is_caught)
        frame_write_text(out, &event->caught_in);
    writer_u8(out, '\n');
    stored_stack_write(out, event->stack, definitions, FORMAT_TEXT);
    write_text_values(out, event, definitions);
    writer_u8(out, '\n');
}

bool exception_event_write(struct writer *out, const struct stored_event *stored,
                           enum output_format format)
{
    struct reader body = stored->body;
    struct exception_event event = {
        .seq = stored->seq, .with_types = stored->with_types, .stack = reader_block(&body)};
    struct reader caught = reader_block(&body);
    if (!exception_details_read(body, &event.details))
        return false;
    event.wall_ns = definitions_wall_ns(stored->definitions, event.details.head.time_ns);
    event.is_caught = caught.left > 0;
    event.caught_in = stored_stack_next(&caught, stored->definitions);
    (format == FORMAT_TEXT ? write_text : write_json)(out, &event, stored->definitions);
    return true;
}

#include "agent/kinds/exceptions/exception_event.h"

#include "agent/render/event_head.h"
#include "agent/render/json.h"
#include "agent/render/text.h"
#include "agent/render/times.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/stored_stack.h"

enum {
    MAX_CAUSES = 32
};

struct exception_event {
    uint64_t seq;
    int64_t wall_ns;
    struct reader stack;
    bool is_caught;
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
    uint32_t flags = details->head.group & (EXCEPTION_HAS_TRACE_ID | EXCEPTION_UNHANDLED);
    details->head.group &= ~flags;
    details->is_unhandled = flags & EXCEPTION_UNHANDLED;
    details->trace_id = flags & EXCEPTION_HAS_TRACE_ID ? reader_block(&bytes) : (struct reader){0};
    details->causes = bytes;
    size_t count = exception_cause_next(&bytes, &details->outermost);
    for (struct exception_cause inner; exception_cause_next(&bytes, &inner);)
        count++;
    return !bytes.failed && count > 0 && count <= MAX_CAUSES;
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

static void write_json_cuts(struct writer *out, struct reader causes)
{
    struct exception_cause cause;
    size_t count = 0;
    for (size_t depth = 0; exception_cause_next(&causes, &cause); depth++) {
        if (cause.head.true_length == 0)
            continue;
        writer_text(out, count++ == 0 ? ",\"cut\":[{\"path\":\"" : ",{\"path\":\"");
        for (size_t i = 0; i < depth; i++)
            writer_text(out, "inner.");
        writer_format(out, "message\",\"length\":%u}", cause.head.true_length);
    }
    writer_text(out, count > 0 ? "]" : "");
}

static void write_json(struct writer *out, const struct exception_event *event,
                       const struct definitions *definitions)
{
    const struct exception_details *details = &event->details;
    event_head_write_json(out, event->seq, event->wall_ns);
    event_head_write_thread_json(out, details->head.thread_id, details->thread_name);
    write_json_causes(out, details->causes);
    writer_text(out, ",\"stack\":");
    stored_stack_write(out, event->stack, definitions, FORMAT_JSON);
    if (event->is_caught) {
        writer_text(out, ",\"caught_in\":");
        frame_write_json(out, &event->caught_in);
    }
    writer_text(out, details->is_unhandled ? ",\"unhandled\":true" : "");
    if (details->trace_id.left > 0) {
        writer_text(out, ",\"trace_id\":");
        write_json_text(out, details->trace_id, true);
    }
    write_json_cuts(out, details->causes);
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

static void write_text(struct writer *out, const struct exception_event *event,
                       const struct definitions *definitions)
{
    const struct exception_details *details = &event->details;
    times_write_time_of_day(out, event->wall_ns);
    event_head_write_thread_text(out, details->head.thread_id, details->thread_name, event->seq);
    write_text_causes(out, details->causes);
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
    writer_u8(out, '\n');
}

bool exception_event_write(struct writer *out, const struct stored_event *stored,
                           enum output_format format)
{
    struct reader body = stored->body;
    struct exception_event event = {.seq = stored->seq, .stack = reader_block(&body)};
    struct reader caught = reader_block(&body);
    if (!exception_details_read(body, &event.details))
        return false;
    event.wall_ns = definitions_wall_ns(stored->definitions, event.details.head.time_ns);
    event.is_caught = caught.left > 0;
    event.caught_in = stored_stack_next(&caught, stored->definitions);
    (format == FORMAT_TEXT ? write_text : write_json)(out, &event, stored->definitions);
    return true;
}

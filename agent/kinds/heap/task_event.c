#include "agent/kinds/heap/task_event.h"

#include "agent/render/call.h"
#include "agent/render/event_head.h"
#include "agent/render/value_json.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/stored_stack.h"

#include <inttypes.h>

static void write_json(struct writer *out, const struct stored_event *event, int64_t time_ns,
                       struct reader stack, struct reader variables)
{
    const struct definitions *definitions = event->definitions;
    struct value_json json = {out, out->size, definitions->types, .with_types = event->with_types};
    event_head_write_json(out, event->seq, definitions_wall_ns(definitions, time_ns));
    const struct json_path list = value_json_key(&json, NULL, "stack", JSON_KEY_OURS, NULL);
    writer_u8(out, '[');
    for (struct json_path item = {&list, .is_index = true}; stack.left >= sizeof(uint32_t);
         item.index++) {
        writer_text(out, item.index > 0 ? "," : "");
        struct frame frame = stored_stack_next(&stack, definitions);
        frame_write_json_with_variables(&json, &frame, reader_block(&variables), &item);
    }
    writer_u8(out, ']');
    value_json_finish(&json);
    writer_u8(out, '}');
}

bool task_event_write(struct writer *out, const struct stored_event *event,
                      enum output_format format)
{
    struct reader body = event->body;
    int64_t time_ns = (int64_t)reader_u64(&body);
    struct reader stack = reader_block(&body);
    if (body.failed)
        return false;
    if (format != FORMAT_TEXT) {
        write_json(out, event, time_ns, stack, body);
        return true;
    }
    writer_format(out, "waiting  #%" PRIu64 "\n", event->seq);
    while (stack.left >= sizeof(uint32_t)) {
        struct frame frame = stored_stack_next(&stack, event->definitions);
        writer_text(out, "  in ");
        frame_write_text(out, &frame);
        call_write_variables_text(out, reader_block(&body), event->definitions->types);
        writer_u8(out, '\n');
    }
    writer_u8(out, '\n');
    return true;
}

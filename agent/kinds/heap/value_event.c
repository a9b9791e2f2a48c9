#include "agent/kinds/heap/value_event.h"

#include "agent/kinds/arguments/call_request.h"
#include "agent/kinds/heap/heap_report.h"
#include "agent/render/call_parts.h"
#include "agent/render/event_head.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/render/value_json.h"
#include "agent/render/value_text.h"
#include "agent/support/document.h"
#include "profiler/shared/wire/bytecode.h"

enum {
    INDENT = 4
};

const struct field value_event_fields[] = {
    {"select", FIELD_TEXTS, .most = BYTECODE_MAX_PATHS,
     .example = "[\"this.Id\", \"this.Lines.Count\"]",
     .about = "Paths from `this`, as in a condition, to record in place of the whole value.",
     .label = "Record only these paths", .placeholder = "this.Id"},
    VALUE_LIMIT_FIELDS,
    {0},
};

bool value_event_add(struct recording *recording, int64_t time_ns, json_t *place,
                     struct reader parts)
{
    struct writer event = {.failed = !place}, type_ids = {0};
    bool is_whole = call_check_parts(parts, recording->types, &type_ids);
    if (is_whole) {
        recording_define_types(recording, writer_contents(&type_ids));
        writer_u64(&event, (uint64_t)time_ns);
        document_write(&event, place, JSON_COMPACT);
        writer_u8(&event, 0);
        writer_bytes(&event, parts.next, parts.left);
        recording_add_event(recording, 0, writer_contents(&event));
    } else {
        tally_count_lost(&recording->tally, 0);
    }
    json_decref(place);
    writer_free(&event);
    writer_free(&type_ids);
    return is_whole;
}

static const char *selected_path(const struct stored_event *event, uint16_t index)
{
    struct reader paths = definitions_find(event->definitions, DEFINITION_SELECTION, 0);
    while (index-- > 0)
        reader_string(&paths);
    return reader_string(&paths);
}

static void write_json(struct writer *out, const struct stored_event *event, int64_t time_ns,
                       const json_t *place, struct reader parts)
{
    struct value_json json = {out, out->size, event->definitions->types,
                              .with_types = event->with_types};
    event_head_write_json(out, event->seq, definitions_wall_ns(event->definitions, time_ns));
    writer_u8(out, ',');
    document_write(out, place, JSON_COMPACT | JSON_EMBED);
    struct part part;
    if (call_parts_find(parts, PART_THIS, &part)) {
        struct json_path path = value_json_key(&json, NULL, "value", JSON_KEY_OURS, NULL);
        value_json_write(&json, part.value, &path);
    } else {
        struct json_path all = value_json_key(&json, NULL, "selected", JSON_KEY_OURS, NULL);
        struct key_set seen = {0};
        writer_u8(out, '{');
        while (call_parts_next(&parts, PART_SELECTED, &part)) {
            struct json_path path =
                value_json_key(&json, &all, selected_path(event, part.index), JSON_KEY_OURS, &seen);
            value_json_write(&json, part.value, &path);
        }
        writer_u8(out, '}');
        key_set_free(&seen);
    }
    value_json_finish(&json);
    writer_u8(out, '}');
}

static void write_text(struct writer *out, const struct stored_event *event, const json_t *place,
                       struct reader parts)
{
    const struct value_text text = {out, out->size, event->definitions->types};
    const json_t *path = json_object_get(place, "path");
    text_write_escaped(out, member_text(place, path ? "type" : "field"));
    for (struct part part; part_next(&parts, &part);) {
        if (part.role == PART_SELECTED) {
            value_text_new_line(out, INDENT);
            text_write_escaped(out, selected_path(event, part.index));
        } else if (path) {
            value_text_new_line(out, INDENT);
        }
        writer_text(out, part.role == PART_SELECTED || !path ? " = " : "");
        value_text_write(&text, part.value, INDENT);
    }
    writer_text(out, path ? "\n  held by " : "");
    if (path)
        heap_report_write_path(out, path, INDENT);
    writer_u8(out, '\n');
}

bool value_event_write(struct writer *out, const struct stored_event *event,
                       enum output_format format)
{
    struct reader body = event->body;
    int64_t time_ns = (int64_t)reader_u64(&body);
    json_t *place = json_loads(reader_string(&body), 0, NULL);
    bool is_whole = json_object_size(place) > 0;
    if (is_whole && format == FORMAT_TEXT)
        write_text(out, event, place, body);
    else if (is_whole)
        write_json(out, event, time_ns, place, body);
    json_decref(place);
    return is_whole;
}

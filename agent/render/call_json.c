#include "agent/render/call.h"

#include "agent/render/call_parts.h"
#include "agent/render/event_head.h"
#include "agent/render/json.h"
#include "agent/render/value_json.h"
#include "profiler/shared/base/spell.h"

static bool write_single(struct value_json *json, const struct call *call, enum part_role role,
                         const struct json_path *parent, const char *key)
{
    struct part part;
    if (!call_parts_find(call->parts, role, &part))
        return false;
    struct json_path path = value_json_key(json, parent, key, JSON_KEY_OURS, NULL);
    value_json_write(json, part.value, &path);
    return true;
}

/* An object of all the parts of one role, by name. */
static void write_named(struct value_json *json, const struct call *call, enum part_role role,
                        const struct json_path *parent, const char *key)
{
    struct json_path group = value_json_key(json, parent, key, JSON_KEY_OURS, NULL);
    enum json_key_origin origin = role == PART_SELECTED ? JSON_KEY_OURS : JSON_KEY_APP;
    struct key_set seen = {0};
    struct part part;
    writer_u8(json->out, '{');
    for (struct reader parts = call->parts; call_parts_next(&parts, role, &part);) {
        struct part_name made;
        const char *name = call_parts_name(call, &part, &made);
        struct json_path path = value_json_key(json, &group, name, origin, &seen);
        value_json_write(json, part.value, &path);
    }
    writer_u8(json->out, '}');
    key_set_free(&seen);
}

static void write_head(struct value_json *json, const struct call *call)
{
    struct writer *out = json->out;
    event_head_write_json(out, call->seq, call->wall_ns);

    struct json_path thread = value_json_key(json, NULL, "thread", JSON_KEY_OURS, NULL);
    writer_text(out, "{\"id\":");
    spell_unsigned(out, call->thread_id, 1);
    if (!write_single(json, call, PART_THREAD_NAME, &thread, "name"))
        writer_text(out, ",\"name\":null");

    writer_text(out, "},\"method\":");
    json_write_string(out, call->method->name);
    writer_text(out, ",\"signature\":");
    json_write_string(out, call->method->signature);
}

static void write_ending(struct writer *out, const struct call *call)
{
    struct call_timing timing = call_parts_timing(call);
    if (timing.end_is_unseen)
        writer_text(out, ",\"end_unseen\":true");
    if (call->ending == CALL_UNFINISHED)
        writer_text(out, ",\"unfinished\":true");
    if (call->ending == CALL_UNTIMED || call->duration_ns < 0)
        return;
    writer_text(out, call->ending == CALL_FINISHED ? ",\"duration_ns\":" : ",\"running_ns\":");
    spell_signed(out, call->duration_ns);
    if (timing.least_ns > 0) {
        writer_text(out, ",\"least_duration_ns\":");
        spell_signed(out, timing.least_ns);
        writer_text(out, ",\"most_duration_ns\":");
        spell_signed(out, timing.most_ns);
    }
    if (timing.is_until_awaited)
        writer_text(out, ",\"until_awaited\":true");
}

void call_write_variables_json(struct value_json *json, struct reader parts,
                               const struct json_path *parent)
{
    const struct call call = {.parts = parts};
    write_named(json, &call, PART_STORED_ARGUMENT, parent, "arguments");
    write_named(json, &call, PART_STORED_LOCAL, parent, "locals");
    write_single(json, &call, PART_THIS, parent, "this");
}

/* An event of a line has no ending, and its arguments are those of its watch. */
static void write_inputs(struct value_json *json, const struct call *call)
{
    struct source_place place;
    bool has_place = call_parts_place(call->parts, &place);
    bool is_line = has_place && call->ending == CALL_UNTIMED;
    if (has_place && place.line > 0) {
        writer_text(json->out, ",\"file\":");
        json_write_string(json->out, place.file);
        writer_format(json->out, ",\"line\":%u", place.line);
    }
    if (call->select_path_count > 0)
        write_named(json, call, PART_SELECTED, NULL, "selected");
    else
        write_named(json, call, is_line ? PART_STORED_ARGUMENT : PART_ARGUMENT, NULL, "arguments");
    if (has_place && !(is_line && call->select_path_count > 0))
        write_named(json, call, PART_STORED_LOCAL, NULL, "locals");
    write_single(json, call, PART_THIS, NULL, "this");
}

void call_write_json(struct writer *out, const struct call *call, const struct type_table *types)
{
    struct value_json json = {
        .out = out, .start = out->size, .types = types, .with_types = call->with_types};
    struct part part;
    write_head(&json, call);
    write_inputs(&json, call);
    write_single(&json, call, PART_RETURN, NULL, "return");
    if (call_parts_find(call->parts, PART_OUT, &part))
        write_named(&json, call, PART_OUT, NULL, "out");
    write_single(&json, call, PART_EXCEPTION, NULL, "exception");
    write_ending(out, call);
    write_single(&json, call, PART_TRACE_ID, NULL, "trace_id");
    value_json_finish(&json);
    writer_text(out, call->stack.left > 0 ? ",\"stack\":" : "");
    writer_bytes(out, call->stack.next, call->stack.left);
    writer_text(out, call->tree.left > 0 ? ",\"tree\":" : "");
    writer_bytes(out, call->tree.next, call->tree.left);
    writer_u8(out, '}');
}

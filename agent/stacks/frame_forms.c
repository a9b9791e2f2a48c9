#include "agent/stacks/frame_forms.h"

#include "agent/render/call.h"
#include "agent/render/json.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/render/value_json.h"
#include "profiler/shared/base/spell.h"

#include <stdlib.h>

enum {
    MAX_CYCLE_FRAMES = 16,
    MIN_FOLDED_FRAMES = 4,
    FLAG_FRAMEWORK = 1,
    FLAG_INLINED = 2,
    FLAG_AWAITS_MAIN = 4,
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

void frame_encode(struct writer *out, const struct frame *frame)
{
    writer_string(out, frame->method);
    writer_string(out, or_empty(frame->signature));
    writer_string(out, or_empty(frame->module));
    writer_string(out, or_empty(frame->file));
    writer_u32(out, frame->line);
    writer_u32(out, frame->il_offset);
    writer_u8(out, (frame->framework ? FLAG_FRAMEWORK : 0) | (frame->inlined ? FLAG_INLINED : 0) |
                       (frame->awaits_main ? FLAG_AWAITS_MAIN : 0));
}

struct frame frame_decode(struct reader bytes)
{
    struct frame frame;
    frame.method = reader_string(&bytes);
    frame.signature = or_null(reader_string(&bytes));
    frame.module = or_null(reader_string(&bytes));
    frame.file = or_null(reader_string(&bytes));
    frame.line = reader_u32(&bytes);
    frame.il_offset = reader_u32(&bytes);
    uint8_t flags = reader_u8(&bytes);
    frame.framework = flags & FLAG_FRAMEWORK;
    frame.inlined = flags & FLAG_INLINED;
    frame.awaits_main = flags & FLAG_AWAITS_MAIN;
    return bytes.failed ? frame_named(FRAME_UNKNOWN_METHOD) : frame;
}

struct frame frame_from_json(const json_t *json)
{
    const char *method = member_text(json, "method");
    return (struct frame){.method = *method ? method : FRAME_UNKNOWN_METHOD,
                          .signature = or_null(member_text(json, "signature")),
                          .module = or_null(member_text(json, "module")),
                          .file = or_null(member_text(json, "file")),
                          .line = (uint32_t)member_count(json, "line"),
                          .inlined = json_is_true(json_object_get(json, "inlined")),
                          .il_offset = json_object_get(json, "il_offset")
                                           ? (uint32_t)member_count(json, "il_offset")
                                           : FRAME_NO_OFFSET};
}

static void write_member(struct writer *out, const char *prefix, const char *text)
{
    if (!text)
        return;
    writer_text(out, prefix);
    json_write_string(out, text);
}

void frame_write_json(struct writer *out, const struct frame *frame)
{
    write_member(out, "{\"method\":", frame->method);
    write_member(out, ",\"signature\":", frame->signature);
    write_member(out, ",\"module\":", frame->module);
    write_member(out, ",\"file\":", frame->file);
    if (frame->line > 0) {
        writer_text(out, ",\"line\":");
        spell_unsigned(out, frame->line, 1);
    }
    if (frame->il_offset != FRAME_NO_OFFSET) {
        writer_text(out, ",\"il_offset\":");
        spell_unsigned(out, frame->il_offset, 1);
    }
    writer_text(out, frame->inlined ? ",\"inlined\":true}" : "}");
}

/* The app may have been built on Windows. */
static const char *file_name_of(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/' || *path == '\\')
            name = path + 1;
    return name;
}

void frame_write_json_with_variables(struct value_json *json, const struct frame *frame,
                                     struct reader parts, const struct json_path *path)
{
    struct writer *out = json->out;
    frame_write_json(out, frame);
    if (out->failed || parts.left == 0)
        return;
    writer_rewind(out, out->size - strlen("}"));
    call_write_variables_json(json, parts, path);
    writer_u8(out, '}');
}

void frame_write_text(struct writer *out, const struct frame *frame)
{
    text_write_escaped(out, frame->method);
    if (frame->file) {
        writer_text(out, "  ");
        text_write_escaped(out, file_name_of(frame->file));
        if (frame->line > 0)
            writer_format(out, ":%u", frame->line);
    } else if (frame->module && !frame->signature && !strstr(frame->method, frame->module)) {
        writer_text(out, "  in ");
        text_write_escaped(out, frame->module);
    }
    writer_text(out, frame->inlined ? "  (inlined)" : "");
}

static bool look_alike(const struct frame *a, const struct frame *b)
{
    return a->line == b->line && strcmp(a->method, b->method) == 0;
}

/* How many frames from `at` on are whole repetitions of the `cycle` frames before it. */
static size_t count_repeats(const struct frame *frames, size_t count, size_t at, size_t cycle)
{
    size_t end = at;
    while (end < count && look_alike(&frames[end], &frames[end - cycle]))
        end++;
    return (end - at) / cycle * cycle;
}

/* Returns how many frames the line that it wrote stands for, or 0. */
static size_t write_repeats(struct writer *out, const struct frame *frames, size_t count, size_t at,
                            int indent)
{
    for (size_t cycle = 1; cycle <= MIN_OF(at, MAX_CYCLE_FRAMES); cycle++) {
        size_t repeats = count_repeats(frames, count, at, cycle);
        if (repeats < MAX_OF(MIN_FOLDED_FRAMES, 2 * cycle))
            continue;
        if (cycle == 1)
            writer_format(out, "%*s... the frame above, ", indent, "");
        else
            writer_format(out, "%*s... the %zu frames above, ", indent, "", cycle);
        text_write_count(out, repeats / cycle);
        writer_text(out, " more times\n");
        return repeats;
    }
    return 0;
}

void frames_write_text(struct writer *out, const struct frame *frames, size_t count, int indent)
{
    for (size_t at = 0, unfolded = 0; at < count;) {
        size_t folded =
            write_repeats(out, frames + unfolded, count - unfolded, at - unfolded, indent);
        if (folded > 0) {
            unfolded = at += folded;
            continue;
        }
        writer_format(out, "%*s", indent, "");
        frame_write_text(out, &frames[at++]);
        writer_u8(out, '\n');
    }
}

void frames_write_json_as_text(struct writer *out, const json_t *stack, int indent)
{
    size_t count = json_array_size(stack);
    struct frame *frames = calloc(count + 1, sizeof *frames);
    out->failed |= !frames;
    if (!frames)
        return;
    for (size_t i = 0; i < count; i++)
        frames[i] = frame_from_json(json_array_get(stack, i));
    frames_write_text(out, frames, count, indent);
    free(frames);
}

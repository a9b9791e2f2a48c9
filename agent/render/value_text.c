#include "agent/render/value_text.h"

#include "agent/render/scalar.h"
#include "agent/render/text.h"
#include "profiler/shared/base/unicode.h"

enum {
    LINE_COLUMNS = 100,
    INDENT_COLUMNS = 2,
    /* A line of this many bytes is too long whatever it holds. */
    LINE_MAX_BYTES = 4 * LINE_COLUMNS,
};

/* How a compound value is being written. An attempt at one line gives up once it overflows. */
struct layout {
    bool one_line;
    size_t indent;
};

static void write_value(const struct value_text *text, struct reader *in, struct layout layout);

void value_text_new_line(struct writer *out, size_t indent)
{
    writer_u8(out, '\n');
    while (indent-- > 0)
        writer_u8(out, ' ');
}

/* Keeps a column free for a comma. */
static bool overflows(const struct value_text *text)
{
    const struct writer *out = text->out;
    if (out->failed)
        return false;
    size_t searched = MIN_OF(out->size - text->start, LINE_MAX_BYTES);
    const uint8_t *end = out->data + out->size;
    const uint8_t *newline = memrchr(end - searched, '\n', searched);
    size_t size = newline ? (size_t)(end - newline - 1) : searched;
    return size >= LINE_COLUMNS && text_width(reader_of(end - size, size)) >= LINE_COLUMNS;
}

static bool has_given_up(const struct value_text *text, struct layout layout)
{
    return layout.one_line && overflows(text);
}

static void write_shortened(struct writer *out, const struct value *value, const char *unit)
{
    if (value->kept == value->length)
        return;
    writer_text(out, "... (");
    text_write_count(out, value->length);
    writer_format(out, " %s in all)", unit);
}

static void write_characters(struct writer *out, struct reader units,
                             uint32_t (*next)(struct reader *), bool quoted)
{
    writer_text(out, quoted ? "\"" : "");
    while (units.left > 0) {
        uint32_t code_point = next(&units);
        if (quoted && (code_point == '"' || code_point == '\\'))
            writer_u8(out, '\\');
        text_write_code_point(out, code_point);
    }
    writer_text(out, quoted ? "\"" : "");
}

static void write_string(struct writer *out, const struct value *string, bool quoted)
{
    write_characters(out, string->bytes, utf16_next, quoted);
    write_shortened(out, string, "chars");
}

static void write_bytes(struct writer *out, const struct value *bytes)
{
    struct reader text;
    if (scalar_bytes_as_text(bytes, &text)) {
        writer_text(out, "utf8 ");
        write_characters(out, text, utf8_next, true);
    } else {
        writer_text(out, "base64 \"");
        scalar_write(out, bytes, text_write_utf8);
        writer_u8(out, '"');
    }
    write_shortened(out, bytes, "bytes");
}

static void write_cut(struct writer *out, enum value_cut cut, struct reader reason)
{
    writer_text(out, cut == CUT_DEPTH || cut == CUT_SIZE ? "<cut: " : "<");
    writer_text(out, value_cut_name(cut));
    if (reason.left > 0)
        writer_text(out, ": ");
    text_write_utf8(out, reason);
    writer_u8(out, '>');
}

static void write_scalar(struct writer *out, const struct value *value)
{
    if (value->tag == VALUE_CUT) {
        write_cut(out, value->bits, value->bytes);
    } else if (value->tag == VALUE_STRING) {
        write_string(out, value, true);
    } else if (value->tag == VALUE_BYTES) {
        write_bytes(out, value);
    } else if (value->tag == VALUE_ENUM) {
        /* Between members, the comma of "Read, Write" would mislead. */
        size_t start = out->size;
        scalar_write(out, value, text_write_utf8);
        for (size_t i = start; i < out->size; i++)
            if (out->data[i] == ',' && writer_extend(out, 1)) {
                memmove(out->data + i + 1, out->data + i, out->size - i - 1);
                memcpy(out->data + i, " |", 2);
            }
    } else {
        scalar_write(out, value, text_write_utf8);
    }
}

static struct layout inside(struct layout layout)
{
    return (struct layout){layout.one_line, layout.indent + INDENT_COLUMNS};
}

/* What comes before an item, and what comes after the last. Brackets hug and braces do not. */
static void begin_item(struct writer *out, struct layout layout, size_t index, bool braces)
{
    if (!layout.one_line)
        value_text_new_line(out, inside(layout).indent);
    else
        writer_text(out, index > 0 ? ", " : braces ? " " : "");
}

static void end_items(struct writer *out, struct layout layout, size_t count, bool braces)
{
    if (count > 0 && !layout.one_line)
        value_text_new_line(out, layout.indent);
    else if (count > 0 && braces)
        writer_u8(out, ' ');
    writer_u8(out, braces ? '}' : ']');
}

static void write_object(const struct value_text *text, struct reader *in,
                         const struct value *object, struct layout layout)
{
    text_write_short_type(text->out, object->type->name);
    writer_text(text->out, " {");
    size_t count = 0;
    for (uint32_t i = 0; i < object->length && !has_given_up(text, layout); i++) {
        if (value_read_tag(in, VALUE_OMITTED))
            continue;
        begin_item(text->out, layout, count++, true);
        text_write_escaped(text->out, object->type->members[i].name);
        writer_text(text->out, " = ");
        write_value(text, in, inside(layout));
    }
    end_items(text->out, layout, count, true);
}

static bool is_compound_next(const struct value_text *text, struct reader in)
{
    struct value value;
    return value_read(&in, text->types, &value) && value_is_compound(&value);
}

/* Puts a scalar after others on their line, if there is room. */
static bool fill_line(const struct value_text *text, struct reader *in)
{
    size_t mark = text->out->size;
    struct reader rest = *in;
    writer_text(text->out, ", ");
    write_value(text, &rest, (struct layout){.one_line = true});
    if (overflows(text)) {
        writer_rewind(text->out, mark + 1);
        return false;
    }
    *in = rest;
    return true;
}

static void write_collection(const struct value_text *text, struct reader *in,
                             const struct value *collection, struct layout layout)
{
    bool is_map = collection->tag == VALUE_MAP, after_scalar = false;
    size_t count = 0;
    writer_u8(text->out, is_map ? '{' : '[');
    for (; !has_given_up(text, layout) && !value_read_end(in); count++) {
        bool fills = !is_map && !layout.one_line && !is_compound_next(text, *in);
        if (fills && after_scalar && fill_line(text, in))
            continue;
        after_scalar = fills;
        begin_item(text->out, layout, count, is_map);
        if (is_map) {
            write_value(text, in, inside(layout));
            writer_text(text->out, ": ");
        }
        write_value(text, in, inside(layout));
    }
    if (count < collection->length) {
        begin_item(text->out, layout, count, is_map);
        writer_text(text->out, "... ");
        text_write_count(text->out, collection->length - count++);
        writer_text(text->out, " more");
    }
    end_items(text->out, layout, count, is_map);
}

static void write_bare(const struct value_text *text, struct reader *in, struct layout layout)
{
    struct reader rest = *in;
    struct value value;
    if (value_read(&rest, text->types, &value) && value.tag == VALUE_STRING) {
        write_string(text->out, &value, false);
        *in = rest;
    } else {
        write_value(text, in, layout);
    }
}

static void write_exception(const struct value_text *text, struct reader *in,
                            const struct value *exception, struct layout layout)
{
    text_write_short_type(text->out, exception->type->name);
    if (!value_read_tag(in, VALUE_NULL)) {
        writer_text(text->out, ": ");
        write_bare(text, in, layout);
    }
    if (has_given_up(text, layout) || value_read_tag(in, VALUE_NULL))
        return;
    if (layout.one_line)
        writer_text(text->out, ", ");
    else
        value_text_new_line(text->out, inside(layout).indent);
    writer_text(text->out, "caused by ");
    write_value(text, in, layout);
}

static void write_compound(const struct value_text *text, struct reader *in,
                           const struct value *value, struct layout layout)
{
    if (value->tag == VALUE_OBJECT)
        write_object(text, in, value, layout);
    else if (value->tag == VALUE_EXCEPTION)
        write_exception(text, in, value, layout);
    else
        write_collection(text, in, value, layout);
}

static bool try_one_line(const struct value_text *text, struct reader *in,
                         const struct value *value)
{
    size_t mark = text->out->size;
    struct reader rest = *in;
    write_compound(text, &rest, value, (struct layout){.one_line = true});
    if (overflows(text)) {
        writer_rewind(text->out, mark);
        return false;
    }
    *in = rest;
    return true;
}

static void write_value(const struct value_text *text, struct reader *in, struct layout layout)
{
    struct value value;
    if (has_given_up(text, layout))
        return;
    if (text->out->size - text->start > VALUE_MAX_RENDERED_BYTES) {
        value_skip(in, text->types, NULL);
        write_cut(text->out, CUT_SIZE, reader_of(NULL, 0));
        return;
    }
    value_read(in, text->types, &value);
    if (!value_is_compound(&value))
        write_scalar(text->out, &value);
    else if (layout.one_line || value.tag == VALUE_EXCEPTION || !try_one_line(text, in, &value))
        write_compound(text, in, &value, layout);
}

void value_text_write(const struct value_text *text, struct reader bytes, size_t indent)
{
    struct reader in = value_checked(bytes, text->types);
    write_value(text, &in, (struct layout){.indent = indent});
}

void value_text_write_bare(const struct value_text *text, struct reader bytes, size_t indent)
{
    struct reader in = value_checked(bytes, text->types);
    write_bare(text, &in, (struct layout){.indent = indent});
}

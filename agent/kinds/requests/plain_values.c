#include "agent/kinds/requests/plain_values.h"

#include "agent/render/scalar.h"
#include "agent/render/value_text.h"
#include "profiler/shared/base/unicode.h"

static void write_units(struct writer *out, struct reader units)
{
    size_t start = out->size;
    utf8_from_utf16(out, units.next, units.left / sizeof(uint16_t));
    for (uint8_t *zero; !out->failed && out->size > start &&
                        (zero = memchr(out->data + start, 0, out->size - start));)
        *zero = '?';
}

static void write_as_it_is(struct writer *out, struct reader text)
{
    writer_bytes(out, text.next, text.left);
}

/* A terminal's text has no line break but those of its layout. */
static void write_on_one_line(struct writer *out, struct reader bytes,
                              const struct type_table *types)
{
    struct writer text = {0};
    value_text_write(&(struct value_text){.out = &text, .types = types}, bytes, 0);
    for (const char *next = writer_as_text(&text); *next;) {
        writer_u8(out, *next == '\n' ? ' ' : (uint8_t)*next);
        next += *next == '\n' ? strspn(next, "\n ") : 1;
    }
    out->failed |= text.failed;
    writer_free(&text);
}

void plain_values_write(struct writer *out, struct reader bytes, const struct type_table *types)
{
    struct reader in = bytes;
    struct value value;
    if (bytes.left == 0 || !value_read(&in, types, &value))
        return;
    if (value.tag == VALUE_STRING) {
        write_units(out, value.bytes);
        writer_text(out, value.kept < value.length ? PLAIN_CUT_MARK : "");
    } else if (value.tag == VALUE_TYPE_NAME) {
        writer_text(out, value.type->name);
    } else if (value.tag == VALUE_CUT || value.tag == VALUE_BYTES || value_is_compound(&value)) {
        write_on_one_line(out, bytes, types);
    } else {
        scalar_write(out, &value, write_as_it_is);
    }
}

uint64_t plain_values_number(struct reader bytes, const struct type_table *types)
{
    struct value value;
    bool is_number = bytes.left > 0 && value_read(&bytes, types, &value) &&
                     (value.tag == VALUE_BOOL || value.tag == VALUE_SIGNED ||
                      value.tag == VALUE_UNSIGNED || value.tag == VALUE_ENUM);
    return is_number ? value.bits : 0;
}

void plain_values_write_causes(struct writer *out, struct reader bytes,
                               const struct type_table *types)
{
    size_t start = out->size;
    struct value value = {0};
    while (bytes.left > 0 && value_read(&bytes, types, &value) && value.tag == VALUE_EXCEPTION) {
        writer_string(out, value.type->name);
        struct reader message = plain_values_next(&bytes, types);
        if (message.left > 0 && message.next[0] != VALUE_NULL)
            plain_values_write(out, message, types);
        writer_u8(out, 0);
    }
    if (out->size == start && value.tag == VALUE_CUT) {
        writer_string(out, "[unreadable]");
        writer_string(out, "");
    }
}

struct reader plain_values_next(struct reader *in, const struct type_table *types)
{
    struct reader start = *in;
    if (in->left == 0 || value_read_end(in) || !value_skip(in, types, NULL))
        return (struct reader){0};
    return reader_of(start.next, start.left - in->left);
}

struct reader plain_values_member(struct reader bytes, const char *name,
                                  const struct type_table *types)
{
    struct value object;
    if (bytes.left == 0 || !value_read(&bytes, types, &object) || object.tag != VALUE_OBJECT)
        return (struct reader){0};
    for (uint32_t i = 0; i < object.length; i++) {
        struct reader member = plain_values_next(&bytes, types);
        if (strcmp(object.type->members[i].name, name) == 0)
            return member.left > 0 && member.next[0] == VALUE_NULL ? (struct reader){0} : member;
    }
    return (struct reader){0};
}

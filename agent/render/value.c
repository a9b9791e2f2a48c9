#include "agent/render/value.h"

enum {
    DECIMAL_BYTES = 16,
    GUID_BYTES = 16,
};

static struct reader read_text(struct reader *in)
{
    const char *text = reader_string(in);
    return reader_of(text, strlen(text));
}

static bool read_run(struct reader *in, size_t unit_bytes, struct value *value)
{
    value->length = reader_u32(in);
    value->kept = reader_u32(in);
    value->bytes = reader_part(in, value->kept * unit_bytes);
    return value->kept <= value->length;
}

static bool read_typed(struct reader *in, const struct type_table *types, struct value *value)
{
    value->type = type_table_find(types, reader_u32(in));
    if (!value->type)
        return false;
    if (value->tag == VALUE_ENUM) {
        value->bits = reader_u64(in);
        return value->type->form != TYPE_OBJECT;
    }
    if (value->tag == VALUE_OBJECT) {
        value->length = reader_u16(in);
        return value->length <= value->type->member_count;
    }
    return true;
}

static bool read_contents(struct reader *in, const struct type_table *types, struct value *value)
{
    switch (value->tag) {
    case VALUE_NULL:
    case VALUE_OMITTED:
        return true;
    case VALUE_CUT:
        value->bits = reader_u8(in);
        value->bytes = read_text(in);
        return value->bits <= CUT_UNREADABLE;
    case VALUE_BOOL:
        value->bits = reader_u8(in);
        return true;
    case VALUE_FLOAT32:
    case VALUE_DATE_ONLY:
        value->bits = reader_u32(in);
        return true;
    case VALUE_SIGNED:
    case VALUE_UNSIGNED:
    case VALUE_FLOAT64:
    case VALUE_TIME_ONLY:
    case VALUE_TIME_SPAN:
    case VALUE_POINTER:
        value->bits = reader_u64(in);
        return true;
    case VALUE_DATE_TIME:
    case VALUE_DATE_TIME_OFFSET:
        value->bits = reader_u64(in);
        value->offset_minutes = (int16_t)reader_u16(in);
        return true;
    case VALUE_STRING:
    case VALUE_BYTES:
        return read_run(in, value->tag == VALUE_STRING ? 2 : 1, value);
    case VALUE_ENUM:
    case VALUE_OBJECT:
    case VALUE_EXCEPTION:
    case VALUE_TYPE_NAME:
        return read_typed(in, types, value);
    case VALUE_MAP:
    case VALUE_LIST:
        value->bits = value->tag == VALUE_MAP ? reader_u8(in) : 0;
        value->length = reader_u32(in);
        return true;
    case VALUE_DECIMAL:
    case VALUE_GUID:
        value->bytes = reader_part(in, value->tag == VALUE_GUID ? GUID_BYTES : DECIMAL_BYTES);
        return true;
    case VALUE_TEXT:
    case VALUE_NUMBER:
        value->bytes = read_text(in);
        return true;
    default:
        return false;
    }
}

bool value_read(struct reader *in, const struct type_table *types, struct value *value)
{
    *value = (struct value){.tag = reader_u8(in)};
    if (read_contents(in, types, value) && !in->failed)
        return true;
    *value = (struct value){.tag = VALUE_CUT, .bits = CUT_UNREADABLE};
    in->failed = true;
    return false;
}

bool value_read_end(struct reader *in)
{
    if (!in->failed && in->left > 0 && in->next[0] != VALUE_END)
        return false;
    reader_u8(in);
    return true;
}

bool value_read_tag(struct reader *in, enum value_tag tag)
{
    return in->left > 0 && in->next[0] == tag && reader_bytes(in, 1);
}

bool value_is_compound(const struct value *value)
{
    return value->tag == VALUE_OBJECT || value->tag == VALUE_LIST || value->tag == VALUE_MAP ||
           value->tag == VALUE_EXCEPTION;
}

static void skip(struct reader *in, const struct type_table *types, struct writer *type_ids,
                 int nesting)
{
    struct value value;
    if (!value_read(in, types, &value))
        return;
    if (value.type && type_ids)
        writer_u32(type_ids, value.type->id);
    if (!value_is_compound(&value))
        return;
    if (++nesting > VALUE_MAX_NESTING) {
        in->failed = true;
    } else if (value.tag == VALUE_LIST || value.tag == VALUE_MAP) {
        while (!value_read_end(in)) {
            if (value.tag == VALUE_MAP)
                skip(in, types, type_ids, nesting);
            skip(in, types, type_ids, nesting);
        }
    } else {
        uint32_t count = value.tag == VALUE_EXCEPTION ? 2 : value.length;
        for (uint32_t i = 0; i < count && !in->failed; i++)
            skip(in, types, type_ids, nesting);
    }
}

bool value_skip(struct reader *in, const struct type_table *types, struct writer *type_ids)
{
    skip(in, types, type_ids, 0);
    return !in->failed;
}

struct reader value_checked(struct reader bytes, const struct type_table *types)
{
    static const struct {
        uint8_t tag, cut;
        char reason[sizeof "its record is damaged"];
    } damaged = {VALUE_CUT, CUT_UNREADABLE, "its record is damaged"};

    struct reader rest = bytes;
    if (value_skip(&rest, types, NULL) && rest.left == 0)
        return bytes;
    return reader_of(&damaged, sizeof damaged);
}

const char *value_cut_name(enum value_cut cut)
{
    static const char *const names[] = {
        [CUT_DEPTH] = "depth",       [CUT_CYCLE] = "cycle",           [CUT_SIZE] = "size",
        [CUT_REDACTED] = "redacted", [CUT_UNREADABLE] = "unreadable",
    };
    return names[cut];
}

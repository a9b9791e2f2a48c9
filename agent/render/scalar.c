#include "agent/render/scalar.h"

#include "profiler/shared/base/spell.h"
#include "profiler/shared/base/unicode.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Beyond this, a client that reads numbers as doubles would round. */
#define LARGEST_EXACT_INTEGER (INT64_C(1) << 53)

static bool is_signed(const struct value *value)
{
    return value->tag == VALUE_SIGNED ||
           (value->tag == VALUE_ENUM &&
            (value->type->form == TYPE_SIGNED_ENUM || value->type->form == TYPE_SIGNED_FLAGS));
}

static bool is_exact_as_double(const struct value *value)
{
    bool negative = is_signed(value) && (int64_t)value->bits < 0;
    return (negative ? -value->bits : value->bits) <= LARGEST_EXACT_INTEGER;
}

static void write_integer(struct writer *out, const struct value *value)
{
    if (is_signed(value))
        spell_signed(out, (int64_t)value->bits);
    else
        spell_unsigned(out, value->bits, 1);
}

static double float_of(const struct value *value)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {.bits = value->bits};
    return value->tag == VALUE_FLOAT32 ? number.narrow : number.wide;
}

/* The fewest digits that read back as the same number. Up to *_DIG digits, %g finds them itself by
 * dropping zeros, unless the number is subnormal. */
static void write_finite(struct writer *out, double number, bool narrow)
{
    bool subnormal = fabs(number) < (narrow ? FLT_MIN : DBL_MIN);
    int digits = subnormal ? 1 : narrow ? FLT_DIG : DBL_DIG;
    char text[48];
    do
        snprintf(text, sizeof text, "%.*g", digits, number);
    while ((narrow ? strtof(text, NULL) : strtod(text, NULL)) != number &&
           ++digits <= DBL_DECIMAL_DIG);
    writer_text(out, text);
}

static void write_float(struct writer *out, const struct value *value)
{
    double number = float_of(value);
    if (isnan(number))
        writer_text(out, "NaN");
    else if (isinf(number))
        writer_text(out, number < 0 ? "-Infinity" : "Infinity");
    else if (number != 0 && fabs(number) < 1e7 && number == trunc(number))
        spell_signed(out, (int64_t)number);
    else
        write_finite(out, number, value->tag == VALUE_FLOAT32);
}

/* RFC 4648 section 4. */
static void write_base64(struct writer *out, struct reader bytes)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    while (bytes.left > 0) {
        size_t count = MIN_OF(bytes.left, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)reader_u8(&bytes) << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            writer_u8(out, i <= count ? (uint8_t)alphabet[group >> (18 - 6 * i) & 0x3f] : '=');
    }
}

/* Whether it is the start of a character's bytes, and not all of them. */
static bool is_partial_character(struct reader rest)
{
    uint8_t first = reader_u8(&rest);
    size_t following = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
    if (first < 0xc2 || first > 0xf4 || rest.left >= following)
        return false;
    while (rest.left > 0)
        if ((reader_u8(&rest) & 0xc0) != 0x80)
            return false;
    return true;
}

static bool is_control(uint32_t code_point)
{
    if (code_point == '\t' || code_point == '\n' || code_point == '\r')
        return false;
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
}

bool scalar_bytes_as_text(const struct value *bytes, struct reader *text)
{
    struct reader rest = bytes->bytes;
    while (rest.left > 0 && !(bytes->kept < bytes->length && is_partial_character(rest))) {
        uint32_t code_point = utf8_next(&rest);
        if (code_point == UNICODE_REPLACEMENT || is_control(code_point))
            return false;
    }
    *text = reader_of(bytes->bytes.next, bytes->bytes.left - rest.left);
    return text->left > 0;
}

static bool skip_digits(const char **text)
{
    size_t count = strspn(*text, "0123456789");
    *text += count;
    return count > 0;
}

/* Whether it fits RFC 8259 section 6, and a client that reads it as a double loses no integer. */
static bool is_native_number(const char *text)
{
    const char *digits = text + (*text == '-'), *rest = digits;
    if (!skip_digits(&rest) || (*digits == '0' && rest > digits + 1))
        return false;
    if (*rest == '\0')
        return strtoull(digits, NULL, 10) <= LARGEST_EXACT_INTEGER;
    if (*rest == '.' && (rest++, !skip_digits(&rest)))
        return false;
    if (*rest == 'e' || *rest == 'E') {
        rest += rest[1] == '+' || rest[1] == '-' ? 2 : 1;
        if (!skip_digits(&rest))
            return false;
    }
    return *rest == '\0' && isfinite(strtod(text, NULL));
}

/* The names that make up an enum's value, the greatest first. None where .NET prints the number. */
struct enum_names {
    size_t count;
    const char *names[64];
};

static uint32_t first_member_from(const struct type_definition *type, uint64_t value)
{
    uint32_t low = 0, high = type->member_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (type->members[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void find_enum_names(const struct value *value, struct enum_names *found)
{
    const struct type_definition *type = value->type;
    uint32_t index = first_member_from(type, value->bits);
    found->count = 0;
    if (index < type->member_count && type->members[index].value == value->bits) {
        found->names[found->count++] = type->members[index].name;
        return;
    }
    if (type->form != TYPE_SIGNED_FLAGS && type->form != TYPE_UNSIGNED_FLAGS)
        return;

    uint64_t left = value->bits;
    while (index-- > 0 && left != 0) {
        const struct type_member *member = &type->members[index];
        if (member->value != 0 && (left & member->value) == member->value) {
            found->names[found->count++] = member->name;
            left -= member->value;
        }
    }
    if (left != 0)
        found->count = 0;
}

static void write_name(struct writer *out, const char *name, scalar_escape *escape)
{
    escape(out, reader_of(name, strlen(name)));
}

static void write_enum(struct writer *out, const struct value *value, scalar_escape *escape)
{
    struct enum_names found;
    find_enum_names(value, &found);
    if (found.count == 0)
        write_integer(out, value);
    while (found.count > 0) {
        write_name(out, found.names[--found.count], escape);
        if (found.count > 0)
            writer_text(out, ", ");
    }
}

bool scalar_is_json_string(const struct value *value)
{
    struct enum_names found;
    switch (value->tag) {
    case VALUE_NULL:
    case VALUE_OMITTED:
    case VALUE_BOOL:
        return false;
    case VALUE_NUMBER:
        return !is_native_number((const char *)value->bytes.next);
    case VALUE_SIGNED:
    case VALUE_UNSIGNED:
        return !is_exact_as_double(value);
    case VALUE_FLOAT32:
    case VALUE_FLOAT64:
        return !isfinite(float_of(value));
    case VALUE_ENUM:
        find_enum_names(value, &found);
        return found.count > 0 || !is_exact_as_double(value);
    default:
        return true;
    }
}

/* The profiler spells a 128-bit integer itself, as text. */
static bool is_wide_integer(const struct value *text)
{
    const char *digits = (const char *)text->bytes.next;
    digits += *digits == '-';
    return skip_digits(&digits) && *digits == '\0';
}

const char *scalar_type_name(const struct value *value)
{
    struct enum_names found;
    switch (value->tag) {
    case VALUE_SIGNED:
    case VALUE_UNSIGNED:
    case VALUE_FLOAT32:
    case VALUE_FLOAT64:
    case VALUE_DECIMAL:
    case VALUE_NUMBER:
        return "number";
    case VALUE_TEXT:
        return is_wide_integer(value) ? "number" : NULL;
    case VALUE_ENUM:
        find_enum_names(value, &found);
        return found.count > 0 ? "enum" : "number";
    case VALUE_BYTES:
        return "bytes";
    case VALUE_GUID:
        return "guid";
    case VALUE_DATE_TIME:
    case VALUE_DATE_TIME_OFFSET:
    case VALUE_DATE_ONLY:
    case VALUE_TIME_ONLY:
    case VALUE_TIME_SPAN:
        return "time";
    case VALUE_POINTER:
        return "pointer";
    case VALUE_TYPE_NAME:
        return "type";
    default:
        return NULL;
    }
}

void scalar_write(struct writer *out, const struct value *value, scalar_escape *escape)
{
    switch (value->tag) {
    case VALUE_BOOL:
        writer_text(out, value->bits ? "true" : "false");
        break;
    case VALUE_SIGNED:
    case VALUE_UNSIGNED:
        write_integer(out, value);
        break;
    case VALUE_FLOAT32:
    case VALUE_FLOAT64:
        write_float(out, value);
        break;
    case VALUE_DECIMAL:
        spell_decimal(out, value->bytes);
        break;
    case VALUE_BYTES:
        write_base64(out, value->bytes);
        break;
    case VALUE_ENUM:
        write_enum(out, value, escape);
        break;
    case VALUE_GUID:
        spell_guid(out, value->bytes.next);
        break;
    case VALUE_DATE_TIME:
        spell_date_time(out, value->bits, value->offset_minutes);
        break;
    case VALUE_DATE_TIME_OFFSET:
        spell_date_time_offset(out, value->bits, value->offset_minutes);
        break;
    case VALUE_DATE_ONLY:
        spell_date(out, value->bits);
        break;
    case VALUE_TIME_ONLY:
    case VALUE_TIME_SPAN:
        spell_time_span(out, (int64_t)value->bits);
        break;
    case VALUE_POINTER:
        writer_format(out, "0x%llx", (unsigned long long)value->bits);
        break;
    case VALUE_TYPE_NAME:
        write_name(out, value->type->name, escape);
        break;
    case VALUE_TEXT:
    case VALUE_NUMBER:
        escape(out, value->bytes);
        break;
    default:
        writer_text(out, "null");
    }
}

#include "profiler/conditions/operand.h"

#include "profiler/shared/base/spell.h"
#include "profiler/shared/base/unicode.h"

enum {
    DECIMAL_SCALE_SHIFT = 16,
    DECIMAL_SIGN_SHIFT = 31,
};

struct exact operand_exact_of_decimal(const struct scalar *scalar)
{
    return (struct exact){
        .digits = (unsigned __int128)scalar->decimal.high << 64 | scalar->decimal.low,
        .scale = (uint8_t)(scalar->decimal.flags >> DECIMAL_SCALE_SHIFT),
        .negative = scalar->decimal.flags >> DECIMAL_SIGN_SHIFT,
    };
}

static struct exact exact_of_scalar(const struct layout *layout, const struct scalar *scalar)
{
    if (layout->kind == LAYOUT_DECIMAL)
        return operand_exact_of_decimal(scalar);
    unsigned __int128 bits = scalar->bits;
    if (layout->kind == LAYOUT_WIDE_INTEGER)
        bits |= (unsigned __int128)scalar->wide[1] << 64;
    else if (layout->is_signed)
        return exact_of_integer((int64_t)scalar->bits);
    return layout->is_signed ? exact_of_integer((__int128)bits) : (struct exact){.digits = bits};
}

static void take_scalar(const struct layout *layout, const struct scalar *scalar,
                        struct operand *out)
{
    if (layout->kind == LAYOUT_BOOL) {
        out->kind = OPERAND_BOOL;
        out->truth = scalar->bits != 0;
    } else if (layout->kind == LAYOUT_FLOAT) {
        out->kind = layout->size < sizeof(double) ? OPERAND_SINGLE : OPERAND_DOUBLE;
        out->real = scalar->real;
    } else if (layout->kind == LAYOUT_TIME_SPAN) {
        out->kind = OPERAND_DURATION;
        out->exact = exact_of_integer((__int128)(int64_t)scalar->bits * NS_PER_TICK);
    } else if (layout->kind >= LAYOUT_GUID) {
        out->kind = OPERAND_SPELLED;
        out->scalar = *scalar;
    } else {
        out->kind = OPERAND_EXACT;
        out->exact = exact_of_scalar(layout, scalar);
    }
}

NEVER_INLINE static void take_number(struct reading *reading, struct value value,
                                     struct operand *out)
{
    uint16_t digits[TEXT_MAX_NUMBER_UNITS];
    struct text text;
    if (!value_text(reading, value, &text) || text.length > COUNT_OF(digits) ||
        !text_copy(reading, &text, 0, text.length, digits))
        return;
    struct exact exact;
    double real;
    out->kind = number_read(digits, text.length, &exact, &real) ? OPERAND_EXACT : OPERAND_DOUBLE;
    if (out->kind == OPERAND_EXACT)
        out->exact = exact;
    else
        out->real = real;
}

void operand_of_value(struct reading *reading, struct value value, struct operand *out)
{
    const struct layout *layout = value.layout;
    *out = (struct operand){.origin = layout->kind, .type = layout};
    struct scalar scalar = {0};
    if (value_is_absent(value)) {
        out->kind = layout->kind == LAYOUT_NULL ? OPERAND_NULL : OPERAND_UNKNOWN;
    } else if (layout->kind <= LAYOUT_TIME_SPAN) {
        if (value_scalar(reading, value, &scalar))
            take_scalar(layout, &scalar, out);
    } else if (layout->kind == LAYOUT_NUMBER) {
        take_number(reading, value, out);
    } else if (layout->kind == LAYOUT_TEXT) {
        if (value_text(reading, value, &out->text))
            out->kind = OPERAND_TEXT;
    } else {
        out->kind = layout->kind == LAYOUT_TYPE ? OPERAND_TYPE : OPERAND_OTHER;
        out->value = value;
    }
}

void operand_of_literal(const struct node *literal, struct operand *out)
{
    *out = (struct operand){.kind = OPERAND_NULL, .literal = literal};
    if (literal->opcode == OP_NUMBER) {
        out->kind = OPERAND_NUMBER_LITERAL;
    } else if (literal->opcode == OP_TEXT) {
        const struct literal *text = literal->text.units;
        out->kind = OPERAND_TEXT;
        out->text = (struct text){.length = text->length, .units = text->units};
    } else if (literal->opcode != OP_NULL) {
        out->kind = OPERAND_BOOL;
        out->truth = literal->opcode == OP_TRUE;
    }
}

bool operand_has_text(const struct operand *operand)
{
    return operand->kind == OPERAND_TEXT || operand->kind == OPERAND_TYPE ||
           operand->kind == OPERAND_SPELLED || operand->origin == LAYOUT_CHAR ||
           operand->origin == LAYOUT_TIME_SPAN;
}

static void spell_operand(struct writer *out, const struct operand *operand)
{
    const struct scalar *scalar = &operand->scalar;
    if (operand->origin == LAYOUT_GUID) {
        spell_guid(out, scalar->guid);
    } else if (operand->origin == LAYOUT_DATE_TIME) {
        spell_date_time(out, scalar->bits, scalar->offset_minutes);
    } else if (operand->origin == LAYOUT_DATE_TIME_OFFSET) {
        spell_date_time_offset(out, scalar->bits, scalar->offset_minutes);
    } else if (operand->origin == LAYOUT_DATE_ONLY) {
        spell_date(out, scalar->bits);
    } else if (operand->origin == LAYOUT_TIME_ONLY) {
        spell_time_span(out, (int64_t)scalar->bits);
    } else {
        uint64_t ticks = (uint64_t)(operand->exact.digits / NS_PER_TICK);
        spell_time_span(out, (int64_t)(operand->exact.negative ? -ticks : ticks));
    }
}

bool operand_text(const struct operand *operand, struct text_room *room, struct text *out)
{
    if (operand->kind == OPERAND_TEXT) {
        *out = operand->text;
        return true;
    }
    struct writer units = writer_fixed(room->units, sizeof room->units);
    if (operand->kind == OPERAND_TYPE) {
        utf16_from_utf8(&units, operand->type->name);
    } else if (operand->origin == LAYOUT_CHAR) {
        writer_u16(&units, (uint16_t)operand->exact.digits);
    } else {
        char storage[SPELL_MAX_BYTES + 1];
        struct writer spelled = writer_fixed(storage, sizeof storage);
        spell_operand(&spelled, operand);
        utf16_from_utf8(&units, writer_as_text(&spelled));
    }
    *out = (struct text){.length = (uint32_t)(units.size / sizeof(uint16_t)), .units = room->units};
    return !units.failed;
}

/* Everything saved has an even size, which keeps the units aligned if the first byte is. */

static bool save_text(struct reading *reading, const struct operand *operand, struct writer *out)
{
    struct text_room room;
    struct text text;
    if (!operand_text(operand, &room, &text))
        return false;
    uint8_t *units = writer_extend(out, (size_t)text.length * sizeof(uint16_t));
    if (!units)
        return false;
    if (!text.units)
        return text_copy(reading, &text, 0, text.length, units);
    memcpy(units, text.units, (size_t)text.length * sizeof(uint16_t));
    return true;
}

static size_t saved_size(enum operand_kind kind)
{
    if (kind == OPERAND_SPELLED)
        return sizeof(struct scalar);
    return kind >= OPERAND_BOOL && kind <= OPERAND_DURATION ? sizeof(struct exact) : 0;
}

void operand_save(struct reading *reading, const struct operand *operand, struct writer *out)
{
    if (out->failed || (operand->type && operand->type->is_partial))
        return;
    size_t start = out->size;
    enum operand_kind kind = operand->kind == OPERAND_TYPE ? OPERAND_TEXT : operand->kind;
    writer_u8(out, (uint8_t)kind);
    writer_u8(out, (uint8_t)operand->origin);
    writer_bytes(out, &operand->exact, saved_size(kind));
    if (out->failed || (kind == OPERAND_TEXT && !save_text(reading, operand, out)))
        writer_rewind(out, start);
}

void operand_restore(struct reader saved, struct operand *out)
{
    *out = (struct operand){0};
    out->kind = reader_u8(&saved);
    out->origin = reader_u8(&saved);
    reader_copy(&saved, &out->exact, saved_size(out->kind));
    if (out->kind == OPERAND_TEXT)
        out->text = (struct text){.length = (uint32_t)(saved.left / sizeof(uint16_t)),
                                  .units = (const void *)saved.next};
    else if (out->kind == OPERAND_OTHER)
        out->value = value_of(&layout_too_costly); /* only that it was not null is known */
    if (saved.failed)
        *out = (struct operand){.kind = OPERAND_UNKNOWN};
}

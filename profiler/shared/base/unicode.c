#include "profiler/shared/base/unicode.h"

static bool is_surrogate(uint32_t code_point)
{
    return code_point >= 0xd800 && code_point <= 0xdfff;
}

/* RFC 3629 section 3. A malformed sequence costs one byte. */
uint32_t utf8_next(struct reader *text)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t first = reader_u8(text);
    if (first < 0x80)
        return first;
    if (first < 0xc0 || first > 0xf4)
        return UNICODE_REPLACEMENT;

    int more = first < 0xe0 ? 1 : first < 0xf0 ? 2 : 3;
    uint32_t code_point = first & (0x3fU >> more);
    struct reader rest = *text;
    for (int i = 0; i < more; i++) {
        uint8_t byte = reader_u8(&rest);
        if ((byte & 0xc0) != 0x80)
            return UNICODE_REPLACEMENT;
        code_point = code_point << 6 | (byte & 0x3f);
    }
    if (code_point < smallest[more] || code_point > 0x10ffff || is_surrogate(code_point))
        return UNICODE_REPLACEMENT;
    *text = rest;
    return code_point;
}

uint32_t utf16_next(struct reader *text)
{
    if (text->left == 1) {
        reader_u8(text);
        return UNICODE_REPLACEMENT;
    }
    uint32_t high = reader_u16(text);
    if (!is_surrogate(high))
        return high;
    struct reader rest = *text;
    uint32_t low = reader_u16(&rest);
    if (high >= 0xdc00 || low < 0xdc00 || low > 0xdfff)
        return UNICODE_REPLACEMENT;
    *text = rest;
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

void utf8_put(struct writer *out, uint32_t code_point)
{
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    writer_u8(out, (uint8_t)(lead[more] | code_point >> 6 * more));
    while (more-- > 0)
        writer_u8(out, (uint8_t)(0x80 | (code_point >> 6 * more & 0x3f)));
}

void utf16_put(struct writer *out, uint32_t code_point)
{
    if (code_point >= 0x10000) {
        writer_u16(out, (uint16_t)(0xd800 + ((code_point - 0x10000) >> 10)));
        code_point = 0xdc00 + (code_point & 0x3ff);
    }
    writer_u16(out, (uint16_t)code_point);
}

void utf8_from_utf16(struct writer *out, const void *units, size_t unit_count)
{
    for (struct reader text = reader_of(units, unit_count * 2); text.left > 0;)
        utf8_put(out, utf16_next(&text));
}

void utf16_from_utf8(struct writer *out, const char *text)
{
    for (struct reader rest = reader_of(text, strlen(text)); rest.left > 0;)
        utf16_put(out, utf8_next(&rest));
}

void utf8_repair(char *text)
{
    size_t length = strlen(text);
    for (struct reader rest = reader_of(text, length); rest.left > 0;) {
        size_t before = rest.left;
        if (utf8_next(&rest) == UNICODE_REPLACEMENT && before - rest.left == 1)
            text[length - before] = '?';
    }
}

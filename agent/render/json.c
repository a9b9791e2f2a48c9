#include "agent/render/json.h"

#include "agent/render/text.h"
#include "profiler/shared/base/unicode.h"

static bool is_plain(uint32_t unit)
{
    return unit >= ' ' && unit <= '~' && unit != '"' && unit != '\\';
}

/* RFC 8259 section 7. The escapes that text.h makes below U+10000 are JSON's too. */
static void write_code_point(struct writer *out, uint32_t code_point)
{
    if (code_point == '"' || code_point == '\\')
        writer_u8(out, '\\');
    if (code_point > UINT16_MAX)
        utf8_put(out, code_point);
    else
        text_write_code_point(out, code_point);
}

void json_write_utf8(struct writer *out, struct reader text)
{
    while (text.left > 0) {
        size_t plain = 0;
        while (plain < text.left && is_plain(text.next[plain]))
            plain++;
        writer_bytes(out, reader_bytes(&text, plain), plain);
        if (text.left > 0)
            write_code_point(out, utf8_next(&text));
    }
}

void json_write_utf16(struct writer *out, struct reader text)
{
    while (text.left > 0) {
        if (text.left >= 2 && text.next[1] == 0 && is_plain(text.next[0]))
            writer_u8(out, (uint8_t)reader_u16(&text));
        else
            write_code_point(out, utf16_next(&text));
    }
}

void json_write_string(struct writer *out, const char *text)
{
    writer_u8(out, '"');
    json_write_utf8(out, reader_of(text, strlen(text)));
    writer_u8(out, '"');
}

#include "agent/render/text.h"

#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/spell.h"
#include "profiler/shared/base/unicode.h"

#include <ctype.h>

enum {
    LABEL_COLUMNS = 10
};

struct range {
    uint32_t first, last;
};

/* `ranges` are in order. */
static bool is_within(uint32_t code_point, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count && code_point >= ranges[i].first; i++)
        if (code_point <= ranges[i].last)
            return true;
    return false;
}

static bool needs_escape(uint32_t code_point)
{
    static const struct range ranges[] = {
        {0x0000, 0x001f}, /* C0 */
        {0x007f, 0x009f}, /* DEL and C1 */
        {0x061c, 0x061c}, /* Arabic letter mark */
        {0x200b, 0x200b}, /* zero width space */
        {0x200e, 0x200f}, /* direction marks */
        {0x2028, 0x202e}, /* line and paragraph separators, embeddings and overrides */
        {0x2060, 0x2069}, /* invisible operators and isolates */
        {0xfeff, 0xfeff}, /* byte order mark */
    };
    return is_within(code_point, ranges, COUNT_OF(ranges));
}

void text_write_code_point(struct writer *out, uint32_t code_point)
{
    if (!needs_escape(code_point)) {
        utf8_put(out, code_point);
    } else if (code_point == '\n' || code_point == '\r' || code_point == '\t') {
        writer_text(out, code_point == '\n' ? "\\n" : code_point == '\r' ? "\\r" : "\\t");
    } else {
        writer_text(out, "\\u");
        spell_hex(out, code_point, 4);
    }
}

void text_write_utf8(struct writer *out, struct reader text)
{
    while (text.left > 0)
        text_write_code_point(out, utf8_next(&text));
}

void text_write_escaped(struct writer *out, const char *text)
{
    text_write_utf8(out, reader_of(text, strlen(text)));
}

static void write_two_units(struct writer *out, uint64_t count, const char *large,
                            const char *small)
{
    spell_unsigned(out, count / 60, 1);
    writer_text(out, large);
    spell_unsigned(out, count % 60, 2);
    writer_text(out, small);
}

static void write_three_digits(struct writer *out, uint64_t ns)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    unsigned dropped = 0;
    uint64_t step = 1;
    for (; (ns + step / 2) / step >= 1000; step *= 10)
        dropped++;
    uint64_t digits = (ns + step / 2) / step;
    int decimals = (int)(3 - dropped % 3) % 3;
    uint64_t one = decimals == 2 ? 100 : decimals == 1 ? 10 : 1;

    spell_unsigned(out, digits / one, 1);
    if (decimals > 0) {
        writer_u8(out, '.');
        spell_unsigned(out, digits % one, decimals);
    }
    writer_text(out, units[(dropped + 2) / 3]);
}

void text_write_duration(struct writer *out, int64_t ns)
{
    uint64_t seconds = (uint64_t)(MAX_OF(ns, 0) / NS_PER_S);
    if (seconds >= 3600)
        write_two_units(out, seconds / 60, "h ", "m");
    else if (seconds >= 60)
        write_two_units(out, seconds, "m ", "s");
    else
        write_three_digits(out, (uint64_t)MAX_OF(ns, 0));
}

void text_write_size(struct writer *out, uint64_t size_bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)size_bytes;
    size_t unit = 0;
    for (; amount >= 999.5; unit++)
        amount /= 1000;
    int decimals = unit == 0 || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
    writer_format(out, "%.*f %s", decimals, amount, units[unit]);
}

void text_write_count(struct writer *out, uint64_t count)
{
    if (count >= 1000) {
        text_write_count(out, count / 1000);
        writer_u8(out, ',');
    }
    spell_unsigned(out, count % 1000, count >= 1000 ? 3 : 1);
}

void text_write_short_type(struct writer *out, const char *name)
{
    size_t word_start = out->size;
    for (struct reader rest = reader_of(name, strlen(name)); rest.left > 0 && !out->failed;) {
        uint32_t code_point = utf8_next(&rest);
        if (code_point == '.' && out->size > word_start) {
            writer_rewind(out, word_start);
            continue;
        }
        text_write_code_point(out, code_point);
        if (code_point < 0x80 && !isalnum((int)code_point) && code_point != '_')
            word_start = out->size;
    }
}

size_t text_width(struct reader text)
{
    /* The main blocks that Unicode's East Asian Width calls wide. */
    static const struct range wide[] = {
        {0x1100, 0x115f}, {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},   {0xf900, 0xfaff},
        {0xff00, 0xff60}, {0x1f300, 0x1faff}, {0x20000, 0x3fffd},
    };
    size_t width = 0;
    while (text.left > 0 && !text.failed)
        width += is_within(utf8_next(&text), wide, COUNT_OF(wide)) ? 2 : 1;
    return width;
}

void text_write_label(struct writer *out, const char *label)
{
    size_t start = out->size;
    writer_text(out, "  ");
    text_write_escaped(out, label);
    size_t width = out->size - start - 2;
    writer_format(out, "%*s", (int)(LABEL_COLUMNS - MIN_OF(width, LABEL_COLUMNS) + 2), "");
}

#include "agent/conditions/literals.h"

#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/wire/bytecode.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum {
    NUMBER_MAX_BYTES = 400 /* room for any double, written out */
};

/* C#'s suffixes change nothing, since a literal takes the type of what it is compared with. */
static const struct suffix {
    const char *text;
    int64_t unit_ns;
    bool number;
} suffixes[] = {
    {"", 0, true},
    {"f", 0, true},
    {"l", 0, true},
    {"u", 0, true},
    {"ul", 0, true},
    {"m", 60 * NS_PER_S, true},
    {"d", 86400 * NS_PER_S, true},
    {"ns", 1, false},
    {"us", 1000, false},
    {"\xc2\xb5s", 1000, false},
    {"ms", 1000000, false},
    {"s", NS_PER_S, false},
    {"min", 60 * NS_PER_S, false},
    {"h", 3600 * NS_PER_S, false},
};

static int digit_value(char c, int base)
{
    int value = isdigit((uint8_t)c) ? c - '0' : isxdigit((uint8_t)c) ? (c | 0x20) - 'a' + 10 : base;
    return value < base ? value : -1;
}

struct scan {
    const char *next;
    struct writer plain; /* without separators, for strtod */
    unsigned __int128 digits;
    bool overflowed;
};

static void keep(struct scan *scan)
{
    writer_u8(&scan->plain, (uint8_t)*scan->next++);
}

/* Returns how many there were. */
static long scan_digits(struct scan *scan, int base)
{
    long count = 0;
    for (int value; (value = digit_value(*scan->next, base)) >= 0; count++) {
        scan->overflowed |= __builtin_mul_overflow(scan->digits, base, &scan->digits) ||
                            __builtin_add_overflow(scan->digits, value, &scan->digits);
        keep(scan);
        size_t separators = strspn(scan->next, "_");
        if (digit_value(scan->next[separators], base) >= 0)
            scan->next += separators;
    }
    return count;
}

static long scan_exponent(struct scan *scan)
{
    const char *at = scan->next;
    if ((at[0] | 0x20) != 'e' || !isdigit((uint8_t)at[1 + (at[1] == '-' || at[1] == '+')]))
        return 0;
    char *end;
    long exponent = strtol(at + 1, &end, 10);
    while (scan->next < end)
        keep(scan);
    return MAX_OF(MIN_OF(exponent, 10000), -10000);
}

/* Returns the power of ten that the digits are to be divided by. */
static long scan_number(struct scan *scan)
{
    if (*scan->next == '-')
        keep(scan);
    if (strncasecmp(scan->next, "0x", 2) == 0 && digit_value(scan->next[2], 16) >= 0) {
        keep(scan);
        keep(scan);
        scan_digits(scan, 16);
        return 0;
    }
    long scale = 0;
    scan_digits(scan, 10);
    if (scan->next[0] == '.' && isdigit((uint8_t)scan->next[1])) {
        keep(scan);
        scale = scan_digits(scan, 10);
    }
    return scale - scan_exponent(scan);
}

static void set_exact(struct number *out, const struct scan *scan, long scale)
{
    unsigned __int128 digits = scan->digits;
    for (; scale < 0; scale++)
        if (__builtin_mul_overflow(digits, 10, &digits))
            return;
    if (scan->overflowed || scale > BYTECODE_MAX_SCALE)
        return;
    out->flags |= NUMBER_EXACT;
    out->digits = digits;
    out->scale = (uint8_t)scale;
}

static void set_duration(struct number *out, int64_t unit_ns)
{
    unsigned __int128 total;
    if (!(out->flags & NUMBER_EXACT) || __builtin_mul_overflow(out->digits, unit_ns, &total))
        return;
    for (unsigned i = 0; i < out->scale; i++)
        total /= 10;
    if (total > INT64_MAX)
        return;
    out->flags |= NUMBER_DURATION;
    out->nanoseconds = out->flags & NUMBER_NEGATIVE ? -(int64_t)total : (int64_t)total;
}

static const struct suffix *scan_suffix(struct scan *scan)
{
    const char *start = scan->next;
    while (isalnum((uint8_t)*scan->next) || *scan->next == '_' || *scan->next & 0x80)
        scan->next++;
    size_t length = (size_t)(scan->next - start);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strlen(suffixes[i].text) == length && strncasecmp(suffixes[i].text, start, length) == 0)
            return &suffixes[i];
    return NULL;
}

bool literals_read_number(const struct source *source, struct source_span *span, struct number *out,
                          struct error *err)
{
    char plain[NUMBER_MAX_BYTES];
    struct scan scan = {.next = source->text + span->start,
                        .plain = writer_fixed(plain, sizeof plain)};
    *out = (struct number){.flags = *scan.next == '-' ? NUMBER_NEGATIVE : 0};
    long scale = scan_number(&scan);
    const struct suffix *suffix = scan_suffix(&scan);
    span->end = (uint32_t)(scan.next - source->text);
    writer_u8(&scan.plain, 0);
    if (scan.plain.failed)
        return source_error(source, *span, err, "this number has too many digits");
    if (!suffix)
        return source_error(source, *span, err,
                            "%.*s is not a number or a duration; the units are ns, us, ms, s, m, h "
                            "and d, and text goes in quotes",
                            SPAN_TEXT(source, *span));

    set_exact(out, &scan, scale);
    if (suffix->unit_ns > 0)
        set_duration(out, suffix->unit_ns);
    if (suffix->number) {
        out->flags |= NUMBER_REAL;
        out->real = strtod(plain, NULL);
        out->single = strtof(plain, NULL);
        return true;
    }
    out->flags &= ~NUMBER_EXACT;
    return out->flags & NUMBER_DURATION ||
           source_error(source, *span, err, "a duration can be at most 292 years");
}

/* After a backslash. False if it is not an escape. */
static bool read_escape(struct reader *text, struct writer *out)
{
    static const char letters[] = "\\\"'0abefnrtv", meanings[] = "\\\"'\0\a\b\033\f\n\r\t\v";
    uint32_t letter = utf8_next(text);
    const char *known = letter > 0 && letter < 0x80 ? strchr(letters, (int)letter) : NULL;
    if (known) {
        writer_u16(out, (uint16_t)meanings[known - letters]);
        return true;
    }
    uint16_t unit = 0;
    for (int i = 0; i < 4; i++) {
        int value = letter == 'u' && text->left > 0 ? digit_value((char)*text->next, 16) : -1;
        if (value < 0)
            return false;
        unit = (uint16_t)(unit << 4 | value);
        reader_u8(text);
    }
    writer_u16(out, unit);
    return true;
}

bool literals_read_text(const struct source *source, struct source_span *span, struct writer *out,
                        struct error *err)
{
    uint32_t size = (uint32_t)strlen(source->text);
    struct reader text = reader_of(source->text + span->start, size - span->start);
    uint8_t quote = reader_u8(&text);
    while (text.left > 0) {
        uint32_t start = size - (uint32_t)text.left, character = utf8_next(&text);
        if (character == quote) {
            span->end = start + 1;
            return !out->failed || error_out_of_memory(err);
        }
        if (character != '\\')
            utf16_put(out, character);
        else if (text.left > 0 && !read_escape(&text, out))
            return source_error(source, (struct source_span){start, size - (uint32_t)text.left},
                                err, "this is not an escape; write \\\\ for a backslash");
    }
    return source_error(source, (struct source_span){span->start, size}, err,
                        "this string has no closing %c", quote);
}

/* What the recognizers of shapes read the text with. Places count units. */
#pragma once

#include "profiler/shared/base/unicode.h"
#include "profiler/shared/secrets/secret_scan.h"

static inline uint16_t unit_within(const struct secret_scan *scan, uint32_t place)
{
    uint16_t unit;
    if (!scan->is_utf16)
        return scan->units[place];
    memcpy(&unit, scan->units + (size_t)place * sizeof unit, sizeof unit);
    return unit;
}

/* 0 outside the text, and within or before the last secret. */
static inline uint16_t unit_at(const struct secret_scan *scan, uint32_t place)
{
    return place - scan->floor < scan->length - scan->floor ? unit_within(scan, place) : 0;
}

static inline bool is_blank(uint16_t unit)
{
    return unit == ' ' || unit == '\t';
}

/* The end of the text counts. */
static inline bool is_line_end(uint16_t unit)
{
    return unit == '\n' || unit == '\r' || unit == 0;
}

static inline bool is_one_of(uint16_t unit, const char *set)
{
    while (*set && (uint8_t)*set != unit)
        set++;
    return *set;
}

/* `text` is in lower case, and matches in any. */
static inline bool has_at(const struct secret_scan *scan, uint32_t place, const char *text)
{
    while (*text && ascii_folded(unit_at(scan, place++), true) == (uint8_t)*text)
        text++;
    return *text == '\0';
}

/* The first place from `start` on that has `text`, or else `end`. */
static inline uint32_t find_text(const struct secret_scan *scan, uint32_t start, uint32_t end,
                                 const char *text)
{
    while (start < end && !has_at(scan, start, text))
        start++;
    return MIN_OF(start, end);
}

static inline uint32_t skip_blanks(const struct secret_scan *scan, uint32_t place)
{
    while (is_blank(unit_at(scan, place)))
        place++;
    return place;
}

static inline uint32_t skip_white_space(const struct secret_scan *scan, uint32_t place)
{
    while (place < scan->length && unit_at(scan, place) <= ' ')
        place++;
    return place;
}

/* Whether what ends here may go on in the part that was cut off. */
static inline bool reaches_cut(const struct secret_scan *scan, uint32_t end)
{
    return scan->is_cut && end >= scan->length;
}

/* False if it would be empty. */
static inline bool span_of(uint32_t start, uint32_t end, struct secret_span *out)
{
    *out = (struct secret_span){.start = start, .end = end};
    return start < end;
}

/* A quotation mark, which is escaped where the text is itself inside JSON, XML or a URL. */
struct quote {
    uint16_t mark;
    uint16_t length; /* 0 for none */
};

struct quote quote_at(const struct secret_scan *scan, uint32_t place);
struct quote quote_before(const struct secret_scan *scan, uint32_t end);
/* The place of the quote that closes a string whose content starts here, or else the length. */
uint32_t quote_find_closing(const struct secret_scan *scan, uint32_t start, struct quote opening);

/* Whether no word runs into this place. An escape such as \n or %20 is not part of a word. */
bool starts_word(const struct secret_scan *scan, uint32_t place);

/* UTF-8 and the runtime's UTF-16. Whatever is malformed becomes U+FFFD. */
#pragma once

#include "profiler/shared/base/writer.h"

enum {
    UNICODE_REPLACEMENT = 0xfffd
};

/* Each consumes one code point, and at least one byte if any is left. */
uint32_t utf8_next(struct reader *text);
uint32_t utf16_next(struct reader *text);

void utf8_put(struct writer *out, uint32_t code_point);
void utf16_put(struct writer *out, uint32_t code_point);

/* Neither writes a final zero. `units` need not be aligned. */
void utf8_from_utf16(struct writer *out, const void *units, size_t unit_count);
void utf16_from_utf8(struct writer *out, const char *text);

/* With `fold`, an ASCII letter in lower case. */
static inline uint16_t ascii_folded(uint16_t unit, bool fold)
{
    return fold && unit >= 'A' && unit <= 'Z' ? unit + ('a' - 'A') : unit;
}

static inline bool ascii_is_digit(uint16_t unit)
{
    return (uint16_t)(unit - '0') < 10;
}

static inline bool ascii_is_letter(uint16_t unit)
{
    return (uint16_t)((unit | 0x20) - 'a') < 26;
}

static inline bool ascii_is_alphanumeric(uint16_t unit)
{
    return ascii_is_letter(unit) || ascii_is_digit(unit);
}

/* Replaces each byte that is not part of a valid sequence with '?'. */
void utf8_repair(char *text);

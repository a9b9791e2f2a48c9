/* Types that are shown as their own ToString spells them. */
#include "profiler/shared/base/spell.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/text.h"
#include "profiler/values/reading/view.h"
#include "profiler/values/views/views.h"

enum {
    GROUP_COUNT = 8,
    MAX_WORDS = 26, /* which have fewer digits than TEXT_MAX_NUMBER_UNITS */
    BILLION = 1000000000,
    BILLION_DIGITS = 9,
};

static void add_decimal(struct text_window *window, uint64_t number, int least_digits)
{
    char digits[SPELL_MAX_BYTES + 1];
    struct writer out = writer_fixed(digits, sizeof digits);
    spell_unsigned(&out, number, least_digits);
    text_window_add_ascii(window, writer_as_text(&out));
}

/* IPAddress */

static void add_dotted(struct text_window *window, uint32_t address)
{
    for (int shift = 24; shift >= 0; shift -= 8) {
        add_decimal(window, address >> shift & UINT8_MAX, 1);
        text_window_add_ascii(window, shift > 0 ? "." : "");
    }
}

static void add_hex(struct text_window *window, uint16_t group)
{
    for (int shift = 12; shift >= 0; shift -= 4)
        if (group >> shift || shift == 0)
            text_window_add(window, (uint8_t) "0123456789abcdef"[group >> shift & 0xf]);
}

/* The compatible and mapped forms of RFC 4291, the translated one of RFC 2765, and ISATAP's. */
static bool ends_in_ipv4(const uint16_t *groups)
{
    bool is_prefixed = !(groups[0] | groups[1] | groups[2] | groups[3]) && groups[6] != 0;
    if (is_prefixed && ((groups[4] == 0 && (groups[5] == 0 || groups[5] == UINT16_MAX)) ||
                        (groups[4] == UINT16_MAX && groups[5] == 0)))
        return true;
    return groups[4] == 0 && groups[5] == 0x5efe;
}

/* RFC 5952, section 4.2: the first of the longest runs of two zeros or more is left out. */
static void add_groups(struct text_window *window, const uint16_t *groups)
{
    uint32_t count = ends_in_ipv4(groups) ? GROUP_COUNT - 2 : GROUP_COUNT;
    uint32_t gap_end = 0, gap_length = 0;
    for (uint32_t i = 0, zeros = 0; i < count; i++) {
        zeros = groups[i] == 0 ? zeros + 1 : 0;
        if (zeros > MAX_OF(gap_length, 1)) {
            gap_length = zeros;
            gap_end = i + 1;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (i < gap_end && i >= gap_end - gap_length) {
            text_window_add_ascii(window, i + 1 == gap_end ? "::" : "");
            continue;
        }
        text_window_add_ascii(window, i == gap_end || i == 0 ? "" : ":");
        add_hex(window, groups[i]);
    }
    if (count < GROUP_COUNT) {
        text_window_add_ascii(window, gap_end == count ? "" : ":");
        add_dotted(window, (uint32_t)groups[6] << 16 | groups[7]);
    }
}

static bool address_text(struct reading *reading, struct value address, struct text_window *window)
{
    uint64_t address_or_scope;
    uint16_t groups[GROUP_COUNT];
    struct run numbers;
    if (!value_bits(reading, view_stored(address, 0), &address_or_scope) ||
        !run_of_array(reading, view_part(reading, address, 1), &numbers))
        return false;
    if (numbers.length == 0) {
        add_dotted(window, __builtin_bswap32((uint32_t)address_or_scope));
        return true;
    }
    if (numbers.length != GROUP_COUNT || numbers.first.layout != &layout_ushort)
        return reading_fail(reading, &layout_unfamiliar);
    if (!value_read(reading, numbers.first, 0, groups, sizeof groups))
        return false;
    add_groups(window, groups);
    if (address_or_scope != 0) {
        text_window_add(window, '%');
        add_decimal(window, address_or_scope, 1);
    }
    return true;
}

/* BigInteger: a sign and words, the lowest first. A small one is all in its sign. */

static uint32_t divide_by_billion(uint32_t *words, uint32_t *count)
{
    uint64_t rest = 0;
    for (uint32_t i = *count; i-- > 0;) {
        rest = rest << 32 | words[i];
        words[i] = (uint32_t)(rest / BILLION);
        rest %= BILLION;
    }
    while (*count > 0 && words[*count - 1] == 0)
        --*count;
    return (uint32_t)rest;
}

static bool integer_text(struct reading *reading, struct value integer, struct text_window *window)
{
    int64_t sign;
    struct run bits;
    if (!value_integer(reading, view_stored(integer, 0), &sign) ||
        !run_of_array(reading, view_part(reading, integer, 1), &bits))
        return false;
    if (bits.length > 0 && bits.first.layout != &layout_uint && bits.first.layout != &layout_ulong)
        return reading_fail(reading, &layout_unfamiliar);
    uint32_t words[MAX_WORDS] = {(uint32_t)(sign < 0 ? -sign : sign)}, groups[2 * MAX_WORDS];
    size_t size = (size_t)bits.length * bits.first.layout->size;
    if (size > sizeof words)
        return reading_fail(reading, &layout_too_costly);
    if (size > 0 && !value_read(reading, bits.first, 0, words, size))
        return false;
    uint32_t word_count = MAX_OF((uint32_t)(size / sizeof *words), 1), group_count = 0;
    while (word_count > 0)
        groups[group_count++] = divide_by_billion(words, &word_count);
    text_window_add_ascii(window, sign < 0 ? "-" : "");
    for (uint32_t i = group_count; i-- > 0;)
        add_decimal(window, groups[i], i + 1 == group_count ? 1 : BILLION_DIGITS);
    return true;
}

const struct view spelled_views[] = {
    {"System.Net", "IPAddress", LAYOUT_TEXT,
     .parts = {{"_addressOrScopeId", FIELD_INT32}, {"_numbers", FIELD_REFERENCE}},
     .text = address_text},
    {"System.Numerics", "BigInteger", LAYOUT_NUMBER,
     .parts = {{"_sign", FIELD_INT32}, {"_bits", FIELD_REFERENCE}}, .text = integer_text},
    {0},
};

/* Tests 16 units at once for the few characters at which a secret's shape can be recognized. */
#pragma once

#include "profiler/shared/secrets/secret_scan.h"

#include <emmintrin.h>

enum {
    CANDIDATES_READ_UNITS = 16,
    CANDIDATES_STEP_UNITS = 13, /* the longest pattern has four */
};

/* A unit beyond Latin-1 becomes 0 or 255, which no pattern has. */
static inline __m128i candidates_load(const uint8_t *units, bool is_utf16)
{
    __m128i low = _mm_loadu_si128((const __m128i_u *)units);
    return is_utf16 ? _mm_packus_epi16(low, _mm_loadu_si128((const __m128i_u *)units + 1)) : low;
}

static inline __m128i candidates_equal(__m128i bytes, char wanted)
{
    return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted));
}

static inline __m128i candidates_pair(__m128i first, __m128i second)
{
    return first & _mm_srli_si128(second, 1);
}

/* A bit for each of the first CANDIDATES_STEP_UNITS that starts one of: = : < %3 -B eyJ, "bea" or
 * "bas" with a B in either case, or a run of four digits or more. */
static inline uint32_t candidates_in(const uint8_t *units, bool is_utf16)
{
    __m128i bytes = candidates_load(units, is_utf16), folded = bytes | _mm_set1_epi8(0x20);
    __m128i is_a = candidates_equal(folded, 'a'), is_e = candidates_equal(folded, 'e');
    __m128i after_e = candidates_pair(candidates_equal(bytes, 'y'), candidates_equal(bytes, 'J'));
    __m128i after_b =
        candidates_pair(is_e, is_a) | candidates_pair(is_a, candidates_equal(folded, 's'));
    __m128i found = candidates_equal(bytes | _mm_set1_epi8(1), '=') | /* and '<' */
                    candidates_equal(bytes, ':') |
                    candidates_pair(candidates_equal(bytes, '%'), candidates_equal(bytes, '3')) |
                    candidates_pair(candidates_equal(bytes, '-'), candidates_equal(bytes, 'B')) |
                    candidates_pair(is_e, after_e) |
                    candidates_pair(candidates_equal(folded, 'b'), after_b);
    uint32_t digits = (uint32_t)_mm_movemask_epi8(
        _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(0x80 - '0')), _mm_set1_epi8(-128 + 10)));
    uint32_t runs = digits & digits >> 1 & digits >> 2 & digits >> 3 & ~(digits << 1);
    return ((uint32_t)_mm_movemask_epi8(found) | runs) & ((1U << CANDIDATES_STEP_UNITS) - 1);
}

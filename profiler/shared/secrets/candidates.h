/* Tests 16 units at once for the few characters at which a secret's shape can be recognized. */
#pragma once

#include "profiler/shared/secrets/byte_vector.h"
#include "profiler/shared/secrets/secret_scan.h"

enum {
    CANDIDATES_READ_UNITS = 16,
    CANDIDATES_STEP_UNITS = 13, /* the longest pattern has four */
};

static inline byte_vector candidates_equal(byte_vector bytes, uint8_t wanted)
{
    return (byte_vector)(bytes == wanted);
}

static inline byte_vector candidates_pair(byte_vector first, byte_vector second)
{
    return first & byte_vector_drop_first(second);
}

/* A bit for each of the first CANDIDATES_STEP_UNITS that starts one of: = : < %3 -B eyJ, "bea" or
 * "bas" with a B in either case, or a run of four digits or more. */
static inline uint32_t candidates_in(const uint8_t *units, bool is_utf16)
{
    byte_vector bytes = byte_vector_load(units, is_utf16), folded = bytes | 0x20;
    byte_vector is_a = candidates_equal(folded, 'a'), is_e = candidates_equal(folded, 'e');
    byte_vector after_e =
        candidates_pair(candidates_equal(bytes, 'y'), candidates_equal(bytes, 'J'));
    byte_vector after_b =
        candidates_pair(is_e, is_a) | candidates_pair(is_a, candidates_equal(folded, 's'));
    byte_vector found =
        candidates_equal(bytes | 1, '=') | /* and '<' */
        candidates_equal(bytes, ':') |
        candidates_pair(candidates_equal(bytes, '%'), candidates_equal(bytes, '3')) |
        candidates_pair(candidates_equal(bytes, '-'), candidates_equal(bytes, 'B')) |
        candidates_pair(is_e, after_e) | candidates_pair(candidates_equal(folded, 'b'), after_b);
    uint32_t digits = byte_vector_bits((byte_vector)(bytes - '0' < 10));
    uint32_t runs = digits & digits >> 1 & digits >> 2 & digits >> 3 & ~(digits << 1);
    return (byte_vector_bits(found) | runs) & ((1U << CANDIDATES_STEP_UNITS) - 1);
}

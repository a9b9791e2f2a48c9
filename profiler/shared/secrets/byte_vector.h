/* Sixteen bytes in a register, and what the compiler's own operators cannot do with them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint8_t byte_vector __attribute__((vector_size(16)));

/* Of 16 units. One beyond Latin-1 becomes 0 or 255. */
static inline byte_vector byte_vector_load(const uint8_t *units, bool is_utf16);
/* The others move down, and the last becomes 0. */
static inline byte_vector byte_vector_drop_first(byte_vector bytes);
/* A bit for each byte of a comparison's result. */
static inline uint32_t byte_vector_bits(byte_vector compared);

#ifdef __aarch64__
#include <arm_neon.h>

static inline byte_vector byte_vector_load(const uint8_t *units, bool is_utf16)
{
    uint8x16_t low = vld1q_u8(units);
    if (!is_utf16)
        return low;
    return vqmovn_high_u16(vqmovn_u16(vreinterpretq_u16_u8(low)),
                           vreinterpretq_u16_u8(vld1q_u8(units + sizeof low)));
}

static inline byte_vector byte_vector_drop_first(byte_vector bytes)
{
    return vextq_u8(bytes, vdupq_n_u8(0), 1);
}

static inline uint32_t byte_vector_bits(byte_vector compared)
{
    const byte_vector weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits = compared & weights;
    return vaddv_u8(vget_low_u8(bits)) | (uint32_t)vaddv_u8(vget_high_u8(bits)) << 8;
}
#else
#include <emmintrin.h>

static inline byte_vector byte_vector_load(const uint8_t *units, bool is_utf16)
{
    const __m128i_u *halves = (const __m128i_u *)units;
    __m128i low = _mm_loadu_si128(halves);
    return (byte_vector)(is_utf16 ? _mm_packus_epi16(low, _mm_loadu_si128(halves + 1)) : low);
}

static inline byte_vector byte_vector_drop_first(byte_vector bytes)
{
    return (byte_vector)_mm_srli_si128((__m128i)bytes, 1);
}

static inline uint32_t byte_vector_bits(byte_vector compared)
{
    return (uint32_t)_mm_movemask_epi8((__m128i)compared);
}
#endif

/* FNV-1a, for tables in memory. Begin with HASH_START. */
#pragma once

#include "profiler/shared/base/reader.h"

#define HASH_START UINT32_C(2166136261)

static inline uint32_t hash_byte(uint32_t hash, uint8_t byte)
{
    return (hash ^ byte) * UINT32_C(16777619);
}

static inline uint32_t hash_bytes(uint32_t hash, struct reader bytes)
{
    while (bytes.left > 0 && !bytes.failed)
        hash = hash_byte(hash, reader_u8(&bytes));
    return hash;
}

static inline uint32_t hash_text(uint32_t hash, const char *text)
{
    for (; *text; text++)
        hash = hash_byte(hash, (uint8_t)*text);
    return hash;
}

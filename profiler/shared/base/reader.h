/* The one way to read outside bytes: IPC replies, wire records, metadata, IL and PDBs.
 * Failure sticks and later reads give zero, so check `failed` once per record, before using its
 * values, and in every loop condition. Integers are little-endian. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are copied as they lie");

struct reader {
    const uint8_t *next;
    size_t left;
    bool failed;
};

static inline struct reader reader_of(const void *bytes, size_t size)
{
    return (struct reader){.next = bytes, .left = size};
}

/* Consumes `size` bytes and returns where they lie, or NULL on failure. */
static inline const uint8_t *reader_bytes(struct reader *r, size_t size)
{
    if (r->failed || size > r->left) {
        r->failed = true;
        return NULL;
    }
    const uint8_t *bytes = r->next;
    if (size > 0)
        r->next += size;
    r->left -= size;
    return bytes;
}

/* Fills `out` with the next bytes, or with zeros on failure. */
static inline void reader_copy(struct reader *r, void *out, size_t size)
{
    const uint8_t *bytes = reader_bytes(r, size);
    if (bytes)
        memcpy(out, bytes, size);
    else
        memset(out, 0, size);
}

static inline uint8_t reader_u8(struct reader *r)
{
    uint8_t value;
    reader_copy(r, &value, sizeof value);
    return value;
}

static inline uint16_t reader_u16(struct reader *r)
{
    uint16_t value;
    reader_copy(r, &value, sizeof value);
    return value;
}

static inline uint32_t reader_u32(struct reader *r)
{
    uint32_t value;
    reader_copy(r, &value, sizeof value);
    return value;
}

static inline uint64_t reader_u64(struct reader *r)
{
    uint64_t value;
    reader_copy(r, &value, sizeof value);
    return value;
}

/* Consumes `size` bytes and returns a reader of just those, which has failed if `r` has. */
static inline struct reader reader_part(struct reader *r, size_t size)
{
    const uint8_t *bytes = reader_bytes(r, size);
    return (struct reader){.next = bytes, .left = r->failed ? 0 : size, .failed = r->failed};
}

/* A u32 size and that many bytes, as writer_block_begin and writer_block_end make. */
static inline struct reader reader_block(struct reader *r)
{
    return reader_part(r, reader_u32(r));
}

/* Text up to a zero byte, where it lies; "" on failure. It may not be valid UTF-8. */
const char *reader_string(struct reader *r);

/* ECMA-335 II.23.2: compressed integers of 1, 2 or 4 bytes. */
uint32_t reader_compressed(struct reader *r);
int32_t reader_compressed_signed(struct reader *r);

/* What is left of it after `size` more bytes. */
static inline struct reader reader_after(struct reader r, size_t size)
{
    reader_bytes(&r, size);
    return r;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Builds bytes or text. A zeroed writer grows on the heap and needs writer_free; one made by
 * writer_fixed never allocates, so probes may use it. Failure sticks, as in a reader. */
#pragma once

#include "profiler/shared/base/macros.h"
#include "profiler/shared/base/reader.h"

struct writer {
    uint8_t *data;
    size_t size, capacity;
    bool fixed, failed;
};

static inline struct writer writer_fixed(void *storage, size_t capacity)
{
    return (struct writer){.data = storage, .capacity = capacity, .fixed = true};
}

/* Leaves an empty writer that can be used again. */
void writer_free(struct writer *w);

/* Makes room for `more` bytes, or fails the writer. */
bool writer_grow(struct writer *w, size_t more);

/* Appends `size` bytes for the caller to fill, before the next write. NULL on failure. */
static inline uint8_t *writer_extend(struct writer *w, size_t size)
{
    if (w->failed || ((size > w->capacity - w->size || !w->data) && !writer_grow(w, size)))
        return NULL;
    uint8_t *place = w->data + w->size;
    w->size += size;
    return place;
}

/* Forgets all that came after the first `size` bytes, a failure included. */
static inline void writer_rewind(struct writer *w, size_t size)
{
    w->size = size;
    w->failed = false;
}

static inline void writer_bytes(struct writer *w, const void *bytes, size_t size)
{
    uint8_t *place = size > 0 ? writer_extend(w, size) : NULL;
    if (place)
        memcpy(place, bytes, size);
}

static inline void writer_u8(struct writer *w, uint8_t value)
{
    writer_bytes(w, &value, sizeof value);
}

static inline void writer_u16(struct writer *w, uint16_t value)
{
    writer_bytes(w, &value, sizeof value);
}

static inline void writer_u32(struct writer *w, uint32_t value)
{
    writer_bytes(w, &value, sizeof value);
}

static inline void writer_u64(struct writer *w, uint64_t value)
{
    writer_bytes(w, &value, sizeof value);
}

/* Overwrites a u32 that was written at `offset`. */
static inline void writer_patch_u32(struct writer *w, size_t offset, uint32_t value)
{
    if (!w->failed)
        memcpy(w->data + offset, &value, sizeof value);
}

/* A block is a u32 size and that many bytes. Pass what begin returns to end. */
static inline size_t writer_block_begin(struct writer *w)
{
    writer_u32(w, 0);
    return w->size;
}

static inline void writer_block_end(struct writer *w, size_t start)
{
    writer_patch_u32(w, start - sizeof(uint32_t), (uint32_t)(w->size - start));
}

/* A whole block, of what is left in `contents`. */
static inline void writer_block(struct writer *w, struct reader contents)
{
    writer_u32(w, (uint32_t)contents.left);
    writer_bytes(w, contents.next, contents.left);
}

static inline struct reader writer_contents(const struct writer *w)
{
    return (struct reader){.next = w->data, .left = w->size, .failed = w->failed};
}

/* ECMA-335 II.23.2. Fails above 0x1fffffff. */
void writer_compressed(struct writer *w, uint32_t value);

/* With the final zero byte, for reader_string. */
void writer_string(struct writer *w, const char *text);

/* Without a final zero byte. */
void writer_text(struct writer *w, const char *text);
PRINTF_LIKE(2, 3) void writer_format(struct writer *w, const char *format, ...);

/* The contents as a C string, valid until the next write; "" on failure. */
const char *writer_as_text(struct writer *w);

#include "profiler/shared/wire/ring.h"

/* A record is one aligned 64-bit header and its payload, which may wrap around the end. The reader
 * zeroes what it consumes, so a header of zero means that the writer has not got that far. */
enum {
    HEADER_BYTES = 8,
    TYPE_SHIFT = 32,
    SLOT_SHIFT = 40,
    SMALL_RECORD_BYTES = 256,
    LINE_BYTES = 64,
    PREFETCHED_LINES = 3,
    LEAST_PAGE_BYTES = 4096,
};
#define HEADER_RESERVED (UINT64_C(1) << 62)
#define HEADER_COMMITTED (UINT64_C(1) << 63)

static size_t span_of(size_t payload_size)
{
    return HEADER_BYTES + (payload_size + HEADER_BYTES - 1) / HEADER_BYTES * HEADER_BYTES;
}

static _Atomic uint64_t *header_at(struct ring *ring, uint64_t position)
{
    size_t offset = position % RING_DATA_BYTES / HEADER_BYTES * HEADER_BYTES;
    return (_Atomic uint64_t *)(void *)(ring->data + offset);
}

/* Where `size` bytes at a position lie: first up to the end, and the rest from the start. */
struct pieces {
    size_t offset, first, rest;
};

static struct pieces pieces_of(uint64_t position, size_t size)
{
    size_t offset = position % RING_DATA_BYTES;
    size_t first = MIN_OF(size, RING_DATA_BYTES - offset);
    return (struct pieces){offset, first, size - first};
}

static inline bool reserve(struct ring *ring, size_t span, size_t limit, uint64_t *position)
{
    for (;;) {
        /* The tail is read first, so that it cannot be ahead of the head that we see. */
        uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
        *position = atomic_load_explicit(&ring->head, memory_order_relaxed);
        if (*position - tail > limit - span) {
            if (tail == atomic_load_explicit(&ring->tail, memory_order_relaxed))
                return false;
        } else if (atomic_compare_exchange_weak_explicit(&ring->head, position, *position + span,
                                                         memory_order_relaxed,
                                                         memory_order_relaxed)) {
            return true;
        }
    }
}

/* A record whose space is reserved. */
struct claim {
    uint64_t position, header;
};

static inline bool claim_space(struct ring *ring, enum ring_priority priority,
                               struct record_label label, size_t size, struct claim *claim)
{
    if (!reserve(ring, span_of(size), priority, &claim->position))
        return false;
    claim->header = size | (uint64_t)label.type << TYPE_SHIFT | (uint64_t)label.slot << SLOT_SHIFT |
                    HEADER_RESERVED;
    atomic_store_explicit(header_at(ring, claim->position), claim->header, memory_order_relaxed);
    /* The ring is larger than a core's cache, and the next writer would wait for these lines. */
    uint64_t end = claim->position + span_of(size);
    for (size_t line = 1; line <= PREFETCHED_LINES; line++)
        __builtin_prefetch(&ring->data[(end + line * LINE_BYTES) % RING_DATA_BYTES], 1);
    return true;
}

static inline void copy_in(struct ring *ring, uint64_t position, const uint8_t *bytes, size_t size)
{
    struct pieces at = pieces_of(position, size);
    if (at.first > 0)
        memcpy(ring->data + at.offset, bytes, at.first);
    if (at.rest > 0)
        memcpy(ring->data, bytes + at.first, at.rest);
}

static void commit(struct ring *ring, struct claim claim)
{
    atomic_store_explicit(header_at(ring, claim.position), claim.header | HEADER_COMMITTED,
                          memory_order_release);
}

bool ring_write_bytes(struct ring *ring, enum ring_priority priority, struct record_label label,
                      const void *payload, size_t size)
{
    struct claim claim;
    if (size > RING_MAX_RECORD_BYTES || !claim_space(ring, priority, label, size, &claim))
        return false;
    copy_in(ring, claim.position + HEADER_BYTES, payload, size);
    commit(ring, claim);
    return true;
}

bool ring_write_pieces(struct ring *ring, enum ring_priority priority, struct record_label label,
                       const struct reader *pieces, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].failed || pieces[i].left > RING_MAX_RECORD_BYTES - size)
            return false;
        size += pieces[i].left;
    }
    struct claim claim;
    if (!claim_space(ring, priority, label, size, &claim))
        return false;
    uint64_t next = claim.position + HEADER_BYTES;
    for (size_t i = 0; i < count; next += pieces[i++].left)
        copy_in(ring, next, pieces[i].next, pieces[i].left);
    commit(ring, claim);
    return true;
}

/* Reading is enough: shared memory has no page of zeros to stand in for its own. */
void ring_map_ahead(struct ring *ring, size_t size)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    for (size_t ahead = 0; ahead < MIN_OF(size, RING_DATA_BYTES); ahead += LEAST_PAGE_BYTES)
        (void)atomic_load_explicit((volatile _Atomic uint64_t *)header_at(ring, head + ahead),
                                   memory_order_relaxed);
}

bool ring_has_room(const struct ring *ring, enum ring_priority priority)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    return (int64_t)(head - tail) <= (int64_t)priority - SMALL_RECORD_BYTES;
}

static void consume(struct ring *ring, uint64_t position, size_t span)
{
    struct pieces at = pieces_of(position, span);
    memset(ring->data + at.offset, 0, at.first);
    memset(ring->data, 0, at.rest);
    atomic_store_explicit(&ring->tail, position + span, memory_order_release);
}

enum ring_result ring_read(struct ring *ring, bool writers_gone, struct record_label *label,
                           struct writer *payload)
{
    for (size_t passed = 0; passed < RING_DATA_BYTES;) {
        uint64_t position = atomic_load_explicit(&ring->tail, memory_order_relaxed);
        uint64_t header = atomic_load_explicit(header_at(ring, position), memory_order_acquire);
        size_t size = (uint32_t)header;
        if (size > RING_MAX_RECORD_BYTES)
            return RING_CORRUPT;

        if (header & HEADER_COMMITTED) {
            struct pieces at = pieces_of(position + HEADER_BYTES, size);
            writer_rewind(payload, 0);
            writer_bytes(payload, ring->data + at.offset, at.first);
            writer_bytes(payload, ring->data, at.rest);
            *label = (struct record_label){(uint8_t)(header >> TYPE_SHIFT),
                                           (uint8_t)(header >> SLOT_SHIFT)};
            consume(ring, position, span_of(size));
            return RING_RECORD;
        }
        if (!writers_gone || position == atomic_load_explicit(&ring->head, memory_order_relaxed))
            return RING_EMPTY;
        /* A writer that died before its header wrote nothing, so this steps over zeros. */
        consume(ring, position, span_of(size));
        passed += span_of(size);
    }
    return RING_CORRUPT;
}

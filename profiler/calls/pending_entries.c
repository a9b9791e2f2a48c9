#include "profiler/calls/pending_entries.h"

#include "profiler/os/pages.h"

enum {
    CHUNK_COUNT = 16384,
    CHUNK_DATA_BYTES = 504,
};

/* A ticket is the number of its first chunk. */
struct chunk {
    uint32_t next, size;
    uint8_t data[CHUNK_DATA_BYTES];
};

struct parking {
    struct pool pool;
    _Atomic uint32_t links[CHUNK_COUNT];
    struct chunk chunks[CHUNK_COUNT];
};

struct parking *parking_create(void)
{
    struct parking *parking = pages_map(sizeof *parking);
    if (parking) {
        parking->pool.capacity = CHUNK_COUNT;
        parking->pool.links = parking->links;
    }
    return parking;
}

void parking_free(struct parking *parking)
{
    pages_unmap(parking, sizeof *parking);
}

uint32_t parking_store(struct parking *parking, struct reader bytes)
{
    uint32_t ticket = POOL_NONE;
    uint32_t *link = &ticket;
    do {
        *link = pool_take(&parking->pool);
        if (*link == POOL_NONE) {
            parking_release(parking, ticket);
            return POOL_NONE;
        }
        struct chunk *chunk = &parking->chunks[*link];
        chunk->next = POOL_NONE;
        chunk->size = (uint32_t)MIN_OF(bytes.left, sizeof chunk->data);
        reader_copy(&bytes, chunk->data, chunk->size);
        link = &chunk->next;
    } while (bytes.left > 0 && !bytes.failed);
    return ticket;
}

void parking_fetch(const struct parking *parking, uint32_t ticket, size_t max_size,
                   struct writer *out)
{
    for (uint32_t at = ticket; at != POOL_NONE && max_size > 0; at = parking->chunks[at].next) {
        size_t size = MIN_OF(max_size, parking->chunks[at].size);
        writer_bytes(out, parking->chunks[at].data, size);
        max_size -= size;
    }
}

void parking_release(struct parking *parking, uint32_t ticket)
{
    while (ticket != POOL_NONE) {
        uint32_t next = parking->chunks[ticket].next;
        pool_give(&parking->pool, ticket);
        ticket = next;
    }
}

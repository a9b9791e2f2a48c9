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

struct pending_entries {
    struct pool pool;
    _Atomic uint32_t links[CHUNK_COUNT];
    struct chunk chunks[CHUNK_COUNT];
};

struct pending_entries *pending_entries_create(void)
{
    struct pending_entries *pending_entries = pages_map(sizeof *pending_entries);
    if (pending_entries) {
        pending_entries->pool.capacity = CHUNK_COUNT;
        pending_entries->pool.links = pending_entries->links;
    }
    return pending_entries;
}

void pending_entries_free(struct pending_entries *pending_entries)
{
    pages_unmap(pending_entries, sizeof *pending_entries);
}

uint32_t pending_entries_store(struct pending_entries *pending_entries, struct reader bytes)
{
    uint32_t ticket = POOL_NONE;
    uint32_t *link = &ticket;
    do {
        *link = pool_take(&pending_entries->pool);
        if (*link == POOL_NONE) {
            pending_entries_release(pending_entries, ticket);
            return POOL_NONE;
        }
        struct chunk *chunk = &pending_entries->chunks[*link];
        chunk->next = POOL_NONE;
        chunk->size = (uint32_t)MIN_OF(bytes.left, sizeof chunk->data);
        reader_copy(&bytes, chunk->data, chunk->size);
        link = &chunk->next;
    } while (bytes.left > 0 && !bytes.failed);
    return ticket;
}

void pending_entries_fetch(const struct pending_entries *pending_entries, uint32_t ticket,
                           size_t max_size, struct writer *out)
{
    for (uint32_t at = ticket; at != POOL_NONE && max_size > 0;
         at = pending_entries->chunks[at].next) {
        size_t size = MIN_OF(max_size, pending_entries->chunks[at].size);
        writer_bytes(out, pending_entries->chunks[at].data, size);
        max_size -= size;
    }
}

void pending_entries_release(struct pending_entries *pending_entries, uint32_t ticket)
{
    while (ticket != POOL_NONE) {
        uint32_t next = pending_entries->chunks[ticket].next;
        pool_give(&pending_entries->pool, ticket);
        ticket = next;
    }
}

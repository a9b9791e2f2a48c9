/* Memory that the agent makes and both sides map. The agent makes it because growing a file can
 * raise SIGXFSZ, which must not happen in the app. It is sealed, so it cannot shrink under a
 * mapping, and it outlives the app, so that the last records and counts survive a crash. */
#pragma once

#include "profiler/shared/base/error.h"

#include <stddef.h>

struct shared_memory {
    void *base;
    size_t size;
};

/* Returns a descriptor of `size` zero bytes, or -1. */
MUST_USE int shared_memory_create(size_t size, struct error *err);

/* Fails unless the descriptor is sealed and holds `size` bytes. It stays the caller's. */
MUST_USE bool shared_memory_map(struct shared_memory *memory, int fd, size_t size,
                                struct error *err);
void shared_memory_unmap(struct shared_memory *memory); /* accepts a zeroed one */

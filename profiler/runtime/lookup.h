/* A hash table that probes read without a lock. Its one writer holds unloads back, and waits for
 * probes to leave before it frees anything. A zeroed lookup is empty. */
#pragma once

#include "profiler/shared/base/macros.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lookup_cell {
    _Atomic uint64_t key; /* 0 while the cell is free */
    const void *item;
    bool collectible;
};

struct lookup_cells {
    size_t mask, used;
    struct lookup_cell at[];
};

struct lookup {
    struct lookup_cells *_Atomic cells;
};

/* For keys made of several words. Never 0. */
static inline uint64_t lookup_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) | UINT64_C(1) << 63;
}

static inline const void *lookup_find(const struct lookup *lookup, uint64_t key)
{
    const struct lookup_cells *cells = atomic_load(&lookup->cells);
    if (!cells)
        return NULL;
    for (size_t i = lookup_mix(0, key);; i++) {
        const struct lookup_cell *cell = &cells->at[i & cells->mask];
        uint64_t found = atomic_load_explicit(&cell->key, memory_order_acquire);
        if (found == 0)
            return NULL;
        if (found == key)
            return cell->item;
    }
}

/* `key` is not 0. An item that is already there stays. False when out of memory. */
MUST_USE bool lookup_add(struct lookup *lookup, uint64_t key, const void *item, bool collectible);

/* After either, no probe still holds an item that was dropped. */
void lookup_drop_collectible(struct lookup *lookup);
void lookup_clear(struct lookup *lookup);

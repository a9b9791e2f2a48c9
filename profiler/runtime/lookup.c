#include "profiler/runtime/lookup.h"

#include "profiler/runtime/app_threads.h"

#include <stdlib.h>

enum {
    FIRST_CELL_COUNT = 256
};

static void put(struct lookup_cells *cells, uint64_t key, const void *item, bool collectible)
{
    size_t i = lookup_mix(0, key);
    while (atomic_load_explicit(&cells->at[i & cells->mask].key, memory_order_relaxed) != 0)
        i++;
    struct lookup_cell *cell = &cells->at[i & cells->mask];
    cell->item = item;
    cell->collectible = collectible;
    atomic_store_explicit(&cell->key, key, memory_order_release);
    cells->used++;
}

static struct lookup_cells *copy(const struct lookup_cells *from, size_t count,
                                 bool with_collectible)
{
    struct lookup_cells *cells = calloc(1, sizeof *cells + count * sizeof *cells->at);
    if (!cells)
        return NULL;
    cells->mask = count - 1;
    for (size_t i = 0; from && i <= from->mask; i++) {
        const struct lookup_cell *cell = &from->at[i];
        if (cell->key != 0 && (with_collectible || !cell->collectible))
            put(cells, cell->key, cell->item, cell->collectible);
    }
    return cells;
}

static void replace(struct lookup *lookup, struct lookup_cells *cells)
{
    struct lookup_cells *old = atomic_exchange(&lookup->cells, cells);
    if (old)
        app_threads_wait_for_probes();
    free(old);
}

bool lookup_add(struct lookup *lookup, uint64_t key, const void *item, bool collectible)
{
    if (lookup_find(lookup, key))
        return true;
    struct lookup_cells *cells = lookup->cells;
    if (!cells || cells->used * 2 > cells->mask) {
        cells = copy(cells, cells ? (cells->mask + 1) * 4 : FIRST_CELL_COUNT, true);
        if (!cells)
            return false;
        replace(lookup, cells);
    }
    put(cells, key, item, collectible);
    return true;
}

/* Without memory for the copy, all is dropped, and built again when it is next needed. */
void lookup_drop_collectible(struct lookup *lookup)
{
    const struct lookup_cells *cells = lookup->cells;
    if (cells)
        replace(lookup, copy(cells, cells->mask + 1, false));
}

void lookup_clear(struct lookup *lookup)
{
    replace(lookup, NULL);
}

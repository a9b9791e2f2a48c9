/* Who waits for whose lock in one sample of a dump, and the cycles in that. */
#pragma once

#include "profiler/shared/base/vector.h"

#include <stdint.h>

struct lock_edge {
    uint32_t thread_id, owner_id;
    uint32_t type, group; /* the caller's numbers */
    uint32_t visit;       /* private */
};

/* A zeroed one is empty. */
struct lock_graph {
    struct VECTOR(struct lock_edge) edges;
    /* Those of the last whole sample that lie on a cycle, in its order. Each cycle ends with the
     * edge that leads back to its first thread. */
    struct VECTOR(struct lock_edge) cycles;
};

/* Finds the cycles among the edges that were added, and forgets those. */
void lock_graph_end_sample(struct lock_graph *graph);
void lock_graph_free(struct lock_graph *graph);

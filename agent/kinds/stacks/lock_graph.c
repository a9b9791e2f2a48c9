#include "agent/kinds/stacks/lock_graph.h"

#include "profiler/shared/base/macros.h"

static int by_thread(const void *left, const void *right)
{
    return COMPARE(((const struct lock_edge *)left)->thread_id,
                   ((const struct lock_edge *)right)->thread_id);
}

static struct lock_edge *edge_of_owner(const struct lock_graph *graph, const struct lock_edge *edge)
{
    const struct lock_edge key = {.thread_id = edge->owner_id};
    return bsearch(&key, graph->edges.at, graph->edges.count, sizeof key, by_thread);
}

/* A thread waits for one lock, so a walk that meets its own trail has found a cycle. */
void lock_graph_end_sample(struct lock_graph *graph)
{
    vector_sort(&graph->edges, by_thread);
    vector_cut(&graph->cycles, 0);
    for (uint32_t visit = 1; visit <= graph->edges.count; visit++) {
        struct lock_edge *at = &graph->edges.at[visit - 1];
        for (; at && at->visit == 0; at = edge_of_owner(graph, at))
            at->visit = visit;
        for (; at && at->visit == visit; at = edge_of_owner(graph, at)) {
            vector_add(&graph->cycles, *at);
            at->visit = UINT32_MAX;
        }
    }
    vector_cut(&graph->edges, 0);
}

void lock_graph_free(struct lock_graph *graph)
{
    vector_free(&graph->edges);
    vector_free(&graph->cycles);
}

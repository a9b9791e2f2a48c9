/* Sums call trees, as the profiler writes them, into one. It is bounded: the calls that have no
 * room are counted under a "[cut]" frame. A zeroed one is empty. */
#pragma once

#include "agent/methods/frame.h"
#include "agent/support/numbering.h"

enum {
    SUMMED_TREE_MAX_NODES = 30000
};

struct summed_tree {
    struct numbering nodes;
    bool has_cut_calls;
};

void summed_tree_free(struct summed_tree *tree);

/* `nodes` holds any number of trees. False, with nothing added, if it is malformed or has a method
 * that is not below `method_count`; and when out of memory. */
MUST_USE bool summed_tree_add(struct summed_tree *tree, struct reader nodes, uint32_t method_count);

struct tree_view {
    struct frame (*frame_of)(const void *context, uint32_t method_index);
    const void *context;
    bool heaviest_first; /* rather than in the order of their first calls */
};

/* A root called "[all]", whose children are the trees' roots. NULL when out of memory. */
json_t *summed_tree_json(const struct summed_tree *tree, const struct tree_view *view);

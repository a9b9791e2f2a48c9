/* Finds and adds the nodes of a census. Nothing here calls malloc. */
#pragma once

#include "profiler/heap/census.h"
#include "profiler/shared/base/macros.h"

#include <stddef.h>

struct path_cell {
    uint32_t parent, label, node; /* the node plus 1 */
};

struct path_tree {
    struct census *census;
    struct path_cell *cells;
    size_t capacity, used;
    uint32_t too_deep; /* the link for all that has no room */
};

MUST_USE bool path_tree_open(struct path_tree *tree, struct census *census);
void path_tree_close(struct path_tree *tree);

/* `objects` is CENSUS_NONE for a root. */
uint32_t path_tree_link(struct path_tree *tree, uint32_t objects, uint32_t label);
/* A way that repeats itself, as through a linked list or a tree, leads back to an earlier node.
 * CENSUS_NONE when out of memory. */
uint32_t path_tree_objects(struct path_tree *tree, uint32_t link, uint32_t type, bool is_hidden);

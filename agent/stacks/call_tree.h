/* Sums weighted stacks into a tree with a node for each line of each path, and by method.
 * Both are bounded, and neither loses weight: what has no room goes under a "[cut]" frame. */
#pragma once

#include "agent/stacks/frame_table.h"
#include "agent/stacks/weight.h"

enum {
    CALL_TREE_MAX_NODES = 30000,
    CALL_TREE_MAX_DEPTH = 400, /* of a deeper stack, the middle is cut */
};

struct call_tree;

/* NULL when out of memory. Both arguments must outlive it. */
MUST_USE struct call_tree *call_tree_create(struct frame_table *frames,
                                            const struct weight *weights);
void call_tree_destroy(struct call_tree *tree); /* accepts NULL */

/* `amounts` has one for each weight. Returns the number of the stack's node. */
uint32_t call_tree_add(struct call_tree *tree, struct stack stack, const uint64_t *amounts);
/* Stores each node that is new since the last call as a DEFINITION_TREE_NODE, with its frame. */
void call_tree_store_nodes(struct call_tree *tree, struct recording *recording);

/* The sum of all that was added. */
uint64_t call_tree_total(const struct call_tree *tree, unsigned weight_index);

/* These return a new value, or NULL if memory has ever run out. */

/* A report's `tree`: a root called "[all]". Children are heaviest first. */
json_t *call_tree_json(const struct call_tree *tree);
/* [{method, module, and the weights}], by the first weight of the method alone, descending.
 * A recursive method counts once for each stack. */
json_t *call_tree_methods_json(const struct call_tree *tree);

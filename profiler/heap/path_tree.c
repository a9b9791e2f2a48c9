#include "profiler/heap/path_tree.h"

#include "profiler/heap/roots.h"
#include "profiler/os/pages.h"
#include "profiler/runtime/internals/clr_private.h"

enum {
    FIRST_CAPACITY = 1 << 14,
    MAX_DEPTH = 400,
    LONGEST_REPEAT = 8, /* in objects */
    /* Past this, a new link is refused. Each type can still be added under the one for that. */
    MAX_LINKED_NODES = CENSUS_MAX_NODES - 3 * CENSUS_MAX_TYPES,
};

#define HIDDEN (UINT32_C(1) << 31) /* beside a type's index, in a cell's label */

static struct path_cell *cell_of(const struct path_tree *tree, uint32_t parent, uint32_t label)
{
    size_t at = ((uint64_t)parent << 32 | label) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    for (;; at++) {
        struct path_cell *cell = &tree->cells[at & (tree->capacity - 1)];
        if (cell->node == 0 || (cell->parent == parent && cell->label == label))
            return cell;
    }
}

static bool make_room(struct path_tree *tree)
{
    if (2 * tree->used < tree->capacity)
        return true;
    struct path_tree old = *tree;
    tree->capacity = MAX_OF(2 * old.capacity, FIRST_CAPACITY);
    tree->cells = pages_map(tree->capacity * sizeof *tree->cells);
    if (!tree->cells) {
        *tree = old;
        return false;
    }
    for (size_t i = 0; i < old.capacity; i++)
        if (old.cells[i].node)
            *cell_of(tree, old.cells[i].parent, old.cells[i].label) = old.cells[i];
    path_tree_close(&old);
    return true;
}

/* `node` is CENSUS_NONE for a new one. */
static uint32_t add(struct path_tree *tree, uint32_t parent, uint32_t label, uint32_t node)
{
    struct census *census = tree->census;
    if (!make_room(tree))
        return CENSUS_NONE;
    if (node == CENSUS_NONE) {
        node = census->node_count++;
        census->nodes[node] = (struct census_node){
            parent, label & ~HIDDEN, parent == CENSUS_NONE ? 0 : census->nodes[parent].depth + 1,
            .is_hidden = label & HIDDEN};
    } else {
        census->folds[census->fold_count++] = (struct census_fold){parent, node};
    }
    *cell_of(tree, parent, label) = (struct path_cell){parent, label, node + 1};
    tree->used++;
    return node;
}

bool path_tree_open(struct path_tree *tree, struct census *census)
{
    *tree = (struct path_tree){.census = census};
    tree->too_deep = add(tree, CENSUS_NONE, ROOT_TOO_DEEP, CENSUS_NONE);
    return tree->too_deep != CENSUS_NONE;
}

void path_tree_close(struct path_tree *tree)
{
    pages_unmap(tree->cells, tree->capacity * sizeof *tree->cells);
}

uint32_t path_tree_link(struct path_tree *tree, uint32_t objects, uint32_t label)
{
    const struct census_node *nodes = tree->census->nodes;
    uint32_t node = cell_of(tree, objects, label)->node - 1;
    bool has_room = tree->used < MAX_LINKED_NODES &&
                    (objects == CENSUS_NONE ||
                     (nodes[objects].depth < MAX_DEPTH && nodes[objects].parent != tree->too_deep));
    if (node == CENSUS_NONE && has_room)
        node = add(tree, objects, label, CENSUS_NONE);
    return node == CENSUS_NONE ? tree->too_deep : node;
}

/* Whether both links are the same field of the same type, and so are the links to those. */
static bool end_alike(const struct census_node *nodes, uint32_t a, uint32_t b)
{
    for (int i = 0; i < 4; i++, a = nodes[a].parent, b = nodes[b].parent)
        if (a == CENSUS_NONE || b == CENSUS_NONE || nodes[a].label != nodes[b].label ||
            (nodes[a].depth == 0) != (nodes[b].depth == 0))
            return false;
    return true;
}

/* One step would not do for a repeat: every List<object> has the same step to its array. A repeat
 * must not lead back to before a hidden node, or what lies below that would pass for no secret. */
static uint32_t find_repeat(const struct census *census, uint32_t link, uint32_t type,
                            bool is_hidden)
{
    const struct census_node *nodes = census->nodes;
    uint32_t earlier = nodes[link].parent;
    for (int i = 0; i < LONGEST_REPEAT && earlier != CENSUS_NONE; i++) {
        bool is_next = i == 0 && !(census->types[type].flags & METHOD_TABLE_HAS_COMPONENTS);
        if (nodes[earlier].label == type && (nodes[earlier].is_hidden || !is_hidden) &&
            (is_next || end_alike(nodes, link, nodes[earlier].parent)))
            return earlier;
        if (nodes[earlier].is_hidden)
            break;
        earlier = nodes[nodes[earlier].parent].parent;
    }
    return CENSUS_NONE;
}

uint32_t path_tree_objects(struct path_tree *tree, uint32_t link, uint32_t type, bool is_hidden)
{
    const uint32_t label = type | (is_hidden ? HIDDEN : 0);
    uint32_t node = cell_of(tree, link, label)->node - 1;
    if (node != CENSUS_NONE)
        return node;
    return tree->used < MAX_LINKED_NODES || link == tree->too_deep
               ? add(tree, link, label, find_repeat(tree->census, link, type, is_hidden))
               : path_tree_objects(tree, tree->too_deep, type, false);
}

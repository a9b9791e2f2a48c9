/* The sorted and the immutable collections, which are binary trees. */
#include "profiler/values/views/map_views.h"
#include "profiler/values/views/views.h"

/* A path leads from the root to a node: after a leading 1, each bit says left or right. It stands
 * in for a stack, at the price of a descent for each item. */
enum {
    PATH_BEFORE_FIRST = 0
};

struct tree {
    struct field_name left, right;
    bool has_empty_nodes; /* which have no children, and stand where others have null */
};

static struct tree mutable_tree = {
    {.name = "<Left>k__BackingField"}, {.name = "<Right>k__BackingField"}, false};
static struct tree immutable_tree = {{.name = "_left"}, {.name = "_right"}, true};

/* A leaf is of a class that has no children. */
static struct tree fsharp_tree = {{.name = "left"}, {.name = "right"}, false};

static struct value node_or_null(struct reading *reading, struct tree *tree, struct value node)
{
    bool is_empty =
        tree->has_empty_nodes && value_field(reading, node, &tree->left).layout == &layout_null;
    return is_empty ? value_of(&layout_null) : node;
}

static struct value child(struct reading *reading, struct tree *tree, struct value node, bool right)
{
    if (!reading_step(reading))
        return value_of(reading->failure);
    if (tree == &fsharp_tree && !value_is_absent(node) && !layout_field(node.layout, &tree->left))
        return value_of(&layout_null);
    return node_or_null(reading, tree,
                        value_field(reading, node, right ? &tree->right : &tree->left));
}

static struct value node_at(struct reading *reading, struct tree *tree, struct value root,
                            uint64_t path)
{
    struct value node = node_or_null(reading, tree, root);
    for (int bit = 62 - __builtin_clzll(path); bit >= 0; bit--)
        node = child(reading, tree, node, path >> bit & 1);
    return node;
}

static struct value leftmost(struct reading *reading, struct tree *tree, struct value node,
                             uint64_t *path)
{
    while (!value_is_absent(node)) {
        struct value left = child(reading, tree, node, false);
        if (left.layout == &layout_null)
            break;
        if (*path >> 62)
            return value_of(&layout_too_costly);
        *path <<= 1;
        node = left;
    }
    return node;
}

/* In order. False as for items_next. */
static bool next_node(struct reading *reading, struct tree *tree, struct value root, uint64_t *path,
                      struct value *node)
{
    uint64_t next = *path << 1 | 1;
    *node = leftmost(reading, tree, node_at(reading, tree, root, next), &next);
    if (node->layout == &layout_null) {
        for (next = *path; next & 1;)
            next >>= 1;
        next >>= 1;
        if (next != PATH_BEFORE_FIRST)
            *node = node_at(reading, tree, root, next);
    }
    if (value_is_absent(*node))
        return reading_fail(reading, node->layout == &layout_null ? NULL : node->layout);
    *path = next;
    return true;
}

static bool next_held(struct reading *reading, struct items *items, struct tree *tree,
                      struct field_name *field, struct value *held)
{
    struct value node;
    if (!next_node(reading, tree, items->node, &items->path, &node))
        return false;
    *held = value_field(reading, node, field);
    return true;
}

/* Where the collection is a map, what it holds is a KeyValuePair. */
static bool split_pair(struct reading *reading, const struct items *items, struct value *key,
                       struct value *item)
{
    return items->owner.layout->kind != LAYOUT_MAP || items_split_pair(reading, key, item);
}

static bool next_sorted(struct reading *reading, struct items *items, struct value *key,
                        struct value *item)
{
    static struct field_name held = {.name = "<Item>k__BackingField"};
    return next_held(reading, items, &mutable_tree, &held, item) &&
           split_pair(reading, items, key, item);
}

static struct field_name node_key = {.name = "_key"}, node_value = {.name = "_value"};

/* A set's node has just the key. */
static bool next_keyed(struct reading *reading, struct items *items, struct tree *tree,
                       struct field_name *its_key, struct field_name *its_value, struct value *key,
                       struct value *item)
{
    struct value node;
    if (!next_node(reading, tree, items->node, &items->path, &node))
        return false;
    bool is_map = items->owner.layout->kind == LAYOUT_MAP;
    if (is_map)
        *key = value_field(reading, node, its_key);
    *item = value_field(reading, node, is_map ? its_value : its_key);
    return true;
}

static bool next_immutable(struct reading *reading, struct items *items, struct value *key,
                           struct value *item)
{
    return next_keyed(reading, items, &immutable_tree, &node_key, &node_value, key, item);
}

/* Each node is a bucket: one item, and a tree of those whose hash code is the same. */
static bool next_hashed(struct reading *reading, struct items *items, struct value *key,
                        struct value *item)
{
    static struct field_name first = {.name = "_firstValue"},
                             rest = {.name = "_additionalElements"};
    struct value node, bucket;
    if (items->path != PATH_BEFORE_FIRST) {
        if (next_node(reading, &immutable_tree, items->branch, &items->branch_path, &node)) {
            *item = value_field(reading, node, &node_key);
            return split_pair(reading, items, key, item);
        }
        if (reading->failure)
            return false;
    }
    if (!next_held(reading, items, &immutable_tree, &node_value, &bucket))
        return false;
    items->branch = value_field(reading, bucket, &rest);
    items->branch_path = PATH_BEFORE_FIRST;
    *item = value_field(reading, bucket, &first);
    return split_pair(reading, items, key, item);
}

static bool begin(struct reading *reading, struct items *out, struct value root, struct value count,
                  items_next_function *next)
{
    int64_t number;
    if (!value_integer(reading, count, &number))
        return false;
    out->count = (uint32_t)MAX_OF(number, 0);
    out->node = root;
    out->next = next;
    return true;
}

static bool sorted_items(struct reading *reading, struct value owner, struct items *out)
{
    static struct field_name root = {.name = "root"}, count = {.name = "count"};
    struct value set = owner.layout->kind == LAYOUT_MAP ? view_part(reading, owner, 0) : owner;
    return begin(reading, out, value_field(reading, set, &root), value_field(reading, set, &count),
                 next_sorted);
}

/* A list keeps its count in its root. */
static bool immutable_items(struct reading *reading, struct value owner, struct items *out)
{
    static struct field_name count = {.name = "_count"};
    struct value root = view_part(reading, owner, 0);
    struct value counter = owner.layout->kind == LAYOUT_MAP ? owner : root;
    return begin(reading, out, root, value_field(reading, counter, &count), next_immutable);
}

static bool hashed_items(struct reading *reading, struct value owner, struct items *out)
{
    return begin(reading, out, view_part(reading, owner, 0), view_stored(owner, 1), next_hashed);
}

static bool next_fsharp(struct reading *reading, struct items *items, struct value *key,
                        struct value *item)
{
    static struct field_name its_key = {.name = "k"}, its_value = {.name = "v"};
    return next_keyed(reading, items, &fsharp_tree, &its_key, &its_value, key, item);
}

/* It keeps no count. Its height is bounded like a path, which bounds this recursion. */
static bool count_fsharp(struct reading *reading, struct value node, int depth, uint32_t *count)
{
    for (; !value_is_absent(node) && depth < 62; node = child(reading, &fsharp_tree, node, true)) {
        ++*count;
        if (!count_fsharp(reading, child(reading, &fsharp_tree, node, false), ++depth, count))
            return false;
    }
    return node.layout == &layout_null || reading_fail(reading, value_surprise(node));
}

static bool fsharp_items(struct reading *reading, struct value owner, struct items *out)
{
    out->node = view_part(reading, owner, 0);
    out->next = next_fsharp;
    return count_fsharp(reading, out->node, 0, &out->count);
}

static bool sorted_ignores_case(struct reading *reading, struct value map)
{
    static struct field_name of_pairs = {.name = "comparer"}, of_keys = {.name = "keyComparer"};
    struct value comparer = value_field(reading, view_part(reading, map, 0), &of_pairs);
    return map_comparer_ignores_case(reading, value_field(reading, comparer, &of_keys));
}

static bool immutable_ignores_case(struct reading *reading, struct value map)
{
    static struct field_name comparers = {.name = "_comparers"}, of_keys = {.name = "_keyComparer"};
    struct value holder =
        layout_field(map.layout, &comparers) ? value_field(reading, map, &comparers) : map;
    return map_comparer_ignores_case(reading, value_field(reading, holder, &of_keys));
}

#define GENERIC "System.Collections.Generic"
#define IMMUTABLE "System.Collections.Immutable"

const struct view tree_views[] = {
    /* It learns its root and its count from the whole set only when it is used. */
    {GENERIC, "TreeSubSet", .kind = LAYOUT_OBJECT},
    {"Microsoft.FSharp.Collections", "FSharpMap`2", LAYOUT_MAP,
     .parts = {{"tree", FIELD_UNLABELLED}}, .items = fsharp_items, .finish = map_finish},
    {"Microsoft.FSharp.Collections", "FSharpSet`1", LAYOUT_LIST,
     .parts = {{"tree", FIELD_REFERENCE}}, .items = fsharp_items},
    {GENERIC, "SortedSet`1", LAYOUT_LIST,
     .parts = {{"root", FIELD_REFERENCE}, {"count", FIELD_INT32}}, .items = sorted_items},
    {GENERIC, "SortedDictionary`2", LAYOUT_MAP, .parts = {{"_set", FIELD_REFERENCE}},
     .items = sorted_items, .ignores_case = sorted_ignores_case, .finish = map_finish},
    {IMMUTABLE, "ImmutableList`1", LAYOUT_LIST, .parts = {{"_root", FIELD_REFERENCE}},
     .items = immutable_items},
    {IMMUTABLE, "ImmutableSortedSet`1", LAYOUT_LIST, .parts = {{"_root", FIELD_REFERENCE}},
     .items = immutable_items},
    {IMMUTABLE, "ImmutableSortedDictionary`2", LAYOUT_MAP,
     .parts = {{"_root", FIELD_REFERENCE}, {"_count", FIELD_INT32}}, .items = immutable_items,
     .ignores_case = immutable_ignores_case, .finish = map_finish},
    {IMMUTABLE, "ImmutableHashSet`1", LAYOUT_LIST,
     .parts = {{"_root", FIELD_REFERENCE}, {"_count", FIELD_INT32}}, .items = hashed_items},
    {IMMUTABLE, "ImmutableDictionary`2", LAYOUT_MAP,
     .parts = {{"_root", FIELD_REFERENCE}, {"_count", FIELD_INT32}}, .items = hashed_items,
     .ignores_case = immutable_ignores_case, .finish = map_finish},
    {0},
};

#include "agent/stacks/call_tree.h"

#include "agent/recording/recording.h"
#include "agent/support/document.h"
#include "agent/support/numbering.h"

#include <stdlib.h>

enum {
    ROOT = 0,
    OUTER_FRAMES_KEPT = CALL_TREE_MAX_DEPTH / 4,
};

struct sums {
    uint64_t total[MAX_WEIGHTS], self[MAX_WEIGHTS];
    uint64_t last_stack; /* that a method's total was counted for */
};

struct edge {
    uint32_t parent, frame;
};

struct call_tree {
    struct frame_table *frames;
    const struct weight *weights;
    unsigned weight_count;
    uint64_t stack_count;
    uint32_t stored_count;    /* of the nodes */
    struct numbering nodes;   /* struct sums, by struct edge; a parent comes before its children */
    struct numbering methods; /* struct sums, by name and module */
    struct numbering method_of_frame;
    struct writer scratch;
};

static uint32_t add_node(struct call_tree *tree, uint32_t parent, uint32_t frame)
{
    const struct edge edge = {parent, frame};
    return numbering_add(&tree->nodes, reader_of(&edge, sizeof edge));
}

static struct edge edge_of(const struct call_tree *tree, uint32_t node)
{
    return *(const struct edge *)(const void *)numbering_key(&tree->nodes, node).next;
}

struct call_tree *call_tree_create(struct frame_table *frames, const struct weight *weights)
{
    struct call_tree *tree = malloc(sizeof *tree);
    if (!tree)
        return NULL;
    *tree = (struct call_tree){.frames = frames,
                               .weights = weights,
                               .weight_count = weights_count(weights),
                               .nodes.value_bytes = sizeof(struct sums),
                               .methods.value_bytes = sizeof(struct sums),
                               .method_of_frame.value_bytes = sizeof(uint32_t)};
    if (add_node(tree, NUMBERING_NONE, frame_table_add_named(frames, "[all]")) == ROOT)
        return tree;
    call_tree_destroy(tree);
    return NULL;
}

void call_tree_destroy(struct call_tree *tree)
{
    if (!tree)
        return;
    numbering_free(&tree->nodes);
    numbering_free(&tree->methods);
    numbering_free(&tree->method_of_frame);
    writer_free(&tree->scratch);
    free(tree);
}

static void add_amounts(const struct call_tree *tree, uint64_t *sums, const uint64_t *amounts)
{
    for (unsigned i = 0; i < tree->weight_count; i++)
        sums[i] += amounts[i];
}

/* NUMBERING_NONE if it is new and the tree is full. */
static uint32_t child_of(struct call_tree *tree, uint32_t parent, uint32_t frame)
{
    const struct edge edge = {parent, frame_table_line_of(tree->frames, frame)};
    return numbering_add_within(&tree->nodes, reader_of(&edge, sizeof edge), CALL_TREE_MAX_NODES);
}

/* In a full tree, the innermost frame goes under a cut at the root. There are only so many frames.
 */
static uint32_t overflow_node(struct call_tree *tree, uint32_t innermost)
{
    uint32_t cut = add_node(tree, ROOT, FRAME_NUMBER_CUT);
    return cut == NUMBERING_NONE
               ? cut
               : add_node(tree, cut, frame_table_line_of(tree->frames, innermost));
}

static uint32_t node_of(struct call_tree *tree, struct stack stack)
{
    uint32_t node = ROOT;
    size_t left = stack.count;
    for (size_t depth = 0; left > 0; depth++) {
        bool cuts = depth == OUTER_FRAMES_KEPT && stack.count > CALL_TREE_MAX_DEPTH;
        left = cuts ? CALL_TREE_MAX_DEPTH - OUTER_FRAMES_KEPT - 1 : left - 1;
        node = child_of(tree, node, cuts ? FRAME_NUMBER_CUT : stack.frames[left]);
        if (node == NUMBERING_NONE)
            return overflow_node(tree, stack.frames[0]);
    }
    return node;
}

static struct sums *method_of(struct call_tree *tree, uint32_t frame)
{
    uint32_t count = tree->method_of_frame.count;
    uint32_t place = numbering_add(&tree->method_of_frame, reader_of(&frame, sizeof frame));
    if (place == NUMBERING_NONE)
        return NULL;
    uint32_t *method = numbering_value(&tree->method_of_frame, place);
    if (place == count) {
        struct frame names = frame_table_get(tree->frames, frame);
        writer_rewind(&tree->scratch, 0);
        writer_string(&tree->scratch, names.method);
        writer_string(&tree->scratch, names.module ? names.module : "");
        *method = numbering_add(&tree->methods, writer_contents(&tree->scratch));
    }
    return *method == NUMBERING_NONE ? NULL : numbering_value(&tree->methods, *method);
}

static void add_to_methods(struct call_tree *tree, struct stack stack, const uint64_t *amounts)
{
    tree->stack_count++;
    for (size_t i = 0; i < stack.count; i++) {
        struct sums *method = method_of(tree, stack.frames[i]);
        if (!method || method->last_stack == tree->stack_count)
            continue;
        method->last_stack = tree->stack_count;
        add_amounts(tree, method->total, amounts);
        if (i == 0)
            add_amounts(tree, method->self, amounts);
    }
}

uint32_t call_tree_add(struct call_tree *tree, struct stack stack, const uint64_t *amounts)
{
    static const uint32_t unknown = FRAME_NUMBER_UNKNOWN;
    if (stack.count == 0)
        stack = (struct stack){&unknown, 1};
    const uint32_t leaf = node_of(tree, stack);
    uint32_t node = leaf;
    if (node != NUMBERING_NONE)
        add_amounts(tree, ((struct sums *)numbering_value(&tree->nodes, node))->self, amounts);
    for (; node != NUMBERING_NONE; node = edge_of(tree, node).parent)
        add_amounts(tree, ((struct sums *)numbering_value(&tree->nodes, node))->total, amounts);
    add_to_methods(tree, stack, amounts);
    return leaf;
}

void call_tree_store_nodes(struct call_tree *tree, struct recording *recording)
{
    for (; tree->stored_count < tree->nodes.count; tree->stored_count++) {
        const struct edge edge = edge_of(tree, tree->stored_count);
        frame_table_store_frame(tree->frames, edge.frame);
        recording_define_once(recording, DEFINITION_TREE_NODE, tree->stored_count,
                              reader_of(&edge, sizeof edge));
    }
}

uint64_t call_tree_total(const struct call_tree *tree, unsigned weight_index)
{
    return ((const struct sums *)numbering_value(&tree->nodes, ROOT))->total[weight_index];
}

struct ranked {
    uint64_t first, second;
    uint32_t number;
};

static int compare_ranks(const void *a, const void *b)
{
    const struct ranked *left = a, *right = b;
    if (left->first != right->first)
        return left->first > right->first ? -1 : 1;
    if (left->second != right->second)
        return left->second > right->second ? -1 : 1;
    return left->number < right->number ? -1 : 1;
}

/* Heaviest first. NULL if memory runs out, or ever has. */
static struct ranked *rank(const struct call_tree *tree, const struct numbering *all, bool by_self)
{
    bool failed = tree->nodes.failed || tree->methods.failed || tree->method_of_frame.failed;
    struct ranked *order = failed ? NULL : calloc(all->count + 1, sizeof *order);
    for (uint32_t i = 0; order && i < all->count; i++) {
        const struct sums *sums = numbering_value(all, i);
        order[i] = (struct ranked){by_self ? sums->self[0] : 0, sums->total[0], i};
    }
    if (order)
        qsort(order, all->count, sizeof *order, compare_ranks);
    return order;
}

/* These two take the object, as document_set does. */
static json_t *with_amount(json_t *object, const char *name, uint64_t amount)
{
    return name ? document_set(object, name, json_integer((json_int_t)(amount & INT64_MAX)))
                : object;
}

static json_t *with_weights(const struct call_tree *tree, json_t *object, const struct sums *sums)
{
    for (unsigned i = 0; i < tree->weight_count; i++) {
        object = with_amount(object, tree->weights[i].self_name, sums->self[i]);
        object = with_amount(object, tree->weights[i].name, sums->total[i]);
    }
    return object;
}

static json_t *node_json(const struct call_tree *tree, uint32_t node)
{
    json_t *frame = frame_table_json(tree->frames, edge_of(tree, node).frame);
    json_t *object = with_weights(tree, json_copy(frame), numbering_value(&tree->nodes, node));
    json_decref(frame);
    return document_set(object, "children", json_array());
}

json_t *call_tree_json(const struct call_tree *tree)
{
    struct ranked *order = rank(tree, &tree->nodes, false);
    json_t *objects = json_array();
    bool made = order;
    for (uint32_t node = 0; made && node < tree->nodes.count; node++)
        made = json_array_append_new(objects, node_json(tree, node)) == 0;
    for (uint32_t i = 0; made && i < tree->nodes.count; i++) {
        /* A node with no weight was made on the way to finding the tree full. */
        if (order[i].number == ROOT || order[i].second == 0)
            continue;
        json_t *parent = json_array_get(objects, edge_of(tree, order[i].number).parent);
        made = json_array_append(json_object_get(parent, "children"),
                                 json_array_get(objects, order[i].number)) == 0;
    }
    json_t *root = made ? json_incref(json_array_get(objects, ROOT)) : NULL;
    json_decref(objects);
    free(order);
    return root;
}

static json_t *method_json(const struct call_tree *tree, uint32_t number)
{
    struct reader names = numbering_key(&tree->methods, number);
    const char *method = reader_string(&names);
    const char *module = reader_string(&names);
    return with_weights(
        tree, json_pack("{s:s, s:s*}", "method", method, "module", *module ? module : NULL),
        numbering_value(&tree->methods, number));
}

json_t *call_tree_methods_json(const struct call_tree *tree)
{
    struct ranked *order = rank(tree, &tree->methods, true);
    json_t *methods = order ? json_array() : NULL;
    for (uint32_t i = 0; methods && i < tree->methods.count; i++)
        methods = document_append(methods, method_json(tree, order[i].number));
    free(order);
    return methods;
}

#include "agent/kinds/trace/summed_tree.h"

#include "agent/render/members.h"
#include "agent/stacks/frame_forms.h"
#include "agent/support/document.h"
#include "profiler/shared/wire/trace.h"

#include <stdlib.h>

enum {
    ALL = 0, /* the number of the root, which is nobody's child */
    CUT_METHOD = UINT16_MAX + 1,
};

struct place {
    uint32_t parent, method_index;
};

struct amounts {
    uint64_t calls, total_ns, self_ns, running;
    bool is_incomplete;
};

struct summed_node {
    struct amounts amounts;
    uint32_t first_child, next_sibling;
};

struct read_node {
    struct tree_node sent;
    uint64_t self_ns;
};

void summed_tree_free(struct summed_tree *tree)
{
    numbering_free(&tree->nodes);
}

/* JSON's integers are signed. */
static uint64_t plus(uint64_t a, uint64_t b)
{
    return MIN_OF(MIN_OF(a, (uint64_t)INT64_MAX) + MIN_OF(b, (uint64_t)INT64_MAX),
                  (uint64_t)INT64_MAX);
}

static void add_amounts(struct amounts *sum, struct amounts more)
{
    *sum = (struct amounts){plus(sum->calls, more.calls), plus(sum->total_ns, more.total_ns),
                            plus(sum->self_ns, more.self_ns), plus(sum->running, more.running),
                            sum->is_incomplete || more.is_incomplete};
}

static bool read_nodes(struct reader bytes, struct read_node *nodes, uint32_t method_count)
{
    for (unsigned deepest = 0; bytes.left > 0; nodes++) {
        reader_copy(&bytes, &nodes->sent, sizeof nodes->sent);
        if (bytes.failed || nodes->sent.depth > deepest || nodes->sent.method_index >= method_count)
            return false;
        deepest = MIN_OF(nodes->sent.depth + 1, TREE_MAX_DEPTH);
    }
    return true;
}

/* Where a returned task was not followed, its method is timed until it returned. Here it gets the
 * time of any call behind that task. Children that overlap can outweigh their parent, which then
 * has no time of its own. */
static void divide_times(struct read_node *nodes, size_t count)
{
    struct children {
        uint64_t all_ns, prompt_ns, longest_task_ns;
    } at_depth[TREE_MAX_DEPTH + 2] = {0};
    while (count > 0) {
        struct tree_node *node = &nodes[--count].sent;
        struct children below = at_depth[node->depth + 1], *beside = &at_depth[node->depth];
        at_depth[node->depth + 1] = (struct children){0};
        if (node->flags & NODE_HANDS_TASK && node->depth > 0)
            node->total_ns = MAX_OF(node->total_ns, plus(below.prompt_ns, below.longest_task_ns));
        nodes[count].self_ns = node->total_ns - MIN_OF(node->total_ns, below.all_ns);
        beside->all_ns = plus(beside->all_ns, node->total_ns);
        if (node->flags & (NODE_AWAITED | NODE_HANDS_TASK))
            beside->longest_task_ns = MAX_OF(beside->longest_task_ns, node->total_ns);
        else
            beside->prompt_ns = plus(beside->prompt_ns, node->total_ns);
    }
}

static struct summed_node *node_at(const struct summed_tree *tree, uint32_t number)
{
    return numbering_value(&tree->nodes, number);
}

/* Returns the node's number, or NUMBERING_NONE if there is no room. */
static uint32_t add_at(struct summed_tree *tree, struct place place, struct amounts amounts)
{
    struct reader key = reader_of(&place, sizeof place);
    uint32_t number = numbering_find(&tree->nodes, key);
    if (number == NUMBERING_NONE) {
        bool has_room =
            tree->nodes.count < SUMMED_TREE_MAX_NODES || place.method_index == CUT_METHOD;
        number = has_room ? numbering_add(&tree->nodes, key) : NUMBERING_NONE;
        if (number == NUMBERING_NONE)
            return number;
        node_at(tree, number)->next_sibling = node_at(tree, place.parent)->first_child;
        node_at(tree, place.parent)->first_child = number;
    }
    add_amounts(&node_at(tree, number)->amounts, amounts);
    return number;
}

static void add_cut(struct summed_tree *tree, uint32_t parent, struct amounts amounts)
{
    tree->has_cut_calls = true;
    add_at(tree, (struct place){parent, CUT_METHOD}, amounts);
}

static void add_nodes(struct summed_tree *tree, const struct read_node *nodes, size_t count)
{
    uint32_t parents[TREE_MAX_DEPTH + 2] = {ALL};
    for (size_t i = 0; i < count; i++) {
        const struct tree_node *node = &nodes[i].sent;
        uint32_t parent = parents[node->depth], *own = &parents[node->depth + 1];
        *own = NUMBERING_NONE;
        if (parent == NUMBERING_NONE)
            continue;
        /* A root's tree is written before its call is counted out; its event says how it ended. */
        struct amounts amounts = {node->calls, node->total_ns, nodes[i].self_ns,
                                  node->depth > 0 ? node->running : 0,
                                  node->flags & (NODE_HANDS_TASK | NODE_INCOMPLETE)};
        if (parent == ALL)
            add_amounts(&node_at(tree, ALL)->amounts,
                        (struct amounts){.calls = node->calls, .total_ns = node->total_ns});
        *own = add_at(tree, (struct place){parent, node->method_index}, amounts);
        if (*own == NUMBERING_NONE)
            add_cut(tree, parent,
                    (struct amounts){node->calls, node->total_ns, node->total_ns, 0, false});
        else if (node->cut_calls > 0)
            add_cut(tree, *own, (struct amounts){.calls = node->cut_calls});
    }
}

bool summed_tree_add(struct summed_tree *tree, struct reader nodes, uint32_t method_count)
{
    size_t count = nodes.left / sizeof(struct tree_node);
    struct read_node *read = calloc(count + 1, sizeof *read);
    tree->nodes.value_bytes = sizeof(struct summed_node);
    bool is_valid = read && read_nodes(nodes, read, method_count) &&
                    numbering_add(&tree->nodes, reader_of("all", strlen("all"))) == ALL;
    if (is_valid) {
        divide_times(read, count);
        add_nodes(tree, read, count);
    }
    free(read);
    return is_valid && !tree->nodes.failed;
}

/* Takes `children`. */
static json_t *node_json(struct frame frame, struct amounts amounts, json_t *children)
{
    json_t *weights =
        json_pack("{s:I, s:I, s:I, s:o*, s:o*, s:o}", "calls", (json_int_t)amounts.calls,
                  "total_ns", (json_int_t)amounts.total_ns, "self_ns", (json_int_t)amounts.self_ns,
                  "running", amounts.running > 0 ? json_integer((json_int_t)amounts.running) : NULL,
                  "incomplete", amounts.is_incomplete ? json_true() : NULL, "children", children);
    return document_merge(frame_json(&frame), weights);
}

static size_t place_by_weight(const json_t *nodes, uint64_t total_ns)
{
    size_t place = json_array_size(nodes);
    while (place > 0 && member_count(json_array_get(nodes, place - 1), "total_ns") < total_ns)
        place--;
    return place;
}

static json_t *children_json(const struct summed_tree *tree, uint32_t parent,
                             const struct tree_view *view)
{
    json_t *children = json_array();
    for (uint32_t at = node_at(tree, parent)->first_child; at != ALL;
         at = node_at(tree, at)->next_sibling) {
        const struct place *place = (const void *)numbering_key(&tree->nodes, at).next;
        struct amounts amounts = node_at(tree, at)->amounts;
        json_t *child = node_json(place->method_index == CUT_METHOD
                                      ? frame_named(FRAME_CUT_METHOD)
                                      : view->frame_of(view->context, place->method_index),
                                  amounts, children_json(tree, at, view));
        size_t index = view->heaviest_first ? place_by_weight(children, amounts.total_ns)
                                            : json_array_size(children);
        if (json_array_insert_new(children, index, child) != 0) {
            json_decref(children);
            return NULL;
        }
    }
    return children;
}

json_t *summed_tree_json(const struct summed_tree *tree, const struct tree_view *view)
{
    if (tree->nodes.count == 0)
        return node_json(frame_named("[all]"), (struct amounts){0}, json_array());
    return node_json(frame_named("[all]"), node_at(tree, ALL)->amounts,
                     children_json(tree, ALL, view));
}

#include "profiler/calls/trees/tree_pool.h"

#include "profiler/os/quick_clock.h"
#include "profiler/shared/base/macros.h"

void forest_init(struct forest *forest)
{
    forest->pool.capacity = FOREST_NODE_COUNT;
    forest->pool.links = forest->links;
    forest->pool.used_count = NO_NODE + 1;
}

static uint32_t take_node(struct forest *forest, uint16_t row, uint8_t flags)
{
    uint32_t number = pool_take(&forest->pool);
    if (number == POOL_NONE)
        return NO_NODE;
    forest->nodes[number] = (struct forest_node){.root = number, .row = row, .flags = flags};
    return number;
}

uint32_t forest_plant(struct forest *forest, uint16_t row, uint8_t flags)
{
    uint32_t root = take_node(forest, row, flags);
    if (root == NO_NODE)
        return NO_NODE;
    struct forest_node *node = &forest->nodes[root];
    atomic_store_explicit(&node->node_count, 1, memory_order_relaxed);
    atomic_store_explicit(&node->hold_count, 1, memory_order_release);
    return root;
}

bool forest_hold(struct forest *forest, uint32_t node)
{
    _Atomic uint32_t *hold_count = &forest->nodes[forest->nodes[node].root].hold_count;
    for (uint32_t count = *hold_count; count > 0;)
        if (atomic_compare_exchange_weak(hold_count, &count, count + 1))
            return true;
    return false;
}

/* Walks are loops, since a probe has little stack. */
static void free_tree(struct forest *forest, uint32_t root)
{
    for (uint32_t at = root; at != NO_NODE;) {
        struct forest_node *node = &forest->nodes[at];
        uint32_t child = node->first_child;
        if (child != NO_NODE) {
            atomic_store_explicit(&node->first_child, forest->nodes[child].next_sibling,
                                  memory_order_relaxed);
            at = child;
        } else {
            uint32_t parent = node->parent;
            pool_give(&forest->pool, at);
            at = parent;
        }
    }
}

void forest_release(struct forest *forest, uint32_t node)
{
    uint32_t root = forest->nodes[node].root;
    if (atomic_fetch_sub(&forest->nodes[root].hold_count, 1) == 1)
        free_tree(forest, root);
}

static uint32_t take_child(struct forest *forest, uint32_t parent, uint16_t row, uint8_t flags)
{
    const struct forest_node *above = &forest->nodes[parent];
    struct forest_node *root = &forest->nodes[above->root];
    if (above->depth == TREE_MAX_DEPTH || root->closed || root->node_count >= TREE_MAX_NODES)
        return NO_NODE;
    uint32_t child = root->node_count++ < TREE_MAX_NODES ? take_node(forest, row, flags) : NO_NODE;
    if (child == NO_NODE) {
        root->node_count--;
        return NO_NODE;
    }
    struct forest_node *node = &forest->nodes[child];
    node->parent = parent;
    node->root = above->root;
    node->depth = above->depth + 1;
    return child;
}

uint32_t forest_add_child(struct forest *forest, uint32_t parent, uint16_t row, uint8_t flags)
{
    uint32_t child = take_child(forest, parent, row, flags);
    if (child == NO_NODE)
        return NO_NODE;
    struct forest_node *above = &forest->nodes[parent];
    uint32_t first = above->first_child, twin;
    while ((twin = forest_find_child(forest, parent, row)) == NO_NODE) {
        forest->nodes[child].next_sibling = first;
        if (atomic_compare_exchange_weak(&above->first_child, &first, child))
            return child;
    }
    forest->nodes[above->root].node_count--;
    pool_give(&forest->pool, child);
    return twin;
}

/* The next node that is not below `at`. */
static uint32_t next_beside(const struct forest *forest, uint32_t at)
{
    while (at != NO_NODE && forest->nodes[at].next_sibling == NO_NODE)
        at = forest->nodes[at].parent;
    return at == NO_NODE ? NO_NODE : forest->nodes[at].next_sibling;
}

static uint32_t next_node(const struct forest *forest, uint32_t at)
{
    uint32_t child = forest->nodes[at].first_child;
    return child != NO_NODE ? child : next_beside(forest, at);
}

/* A call that began after `now_ns` makes the sum negative. */
static struct tree_node read_node(const struct forest_node *node, int64_t now_ns)
{
    uint64_t time = node->time;
    uint32_t running = time & ((1 << NODE_RUNNING_BITS) - 1);
    if (running > 0 && node->depth > 0 && !(node->flags & NODE_AWAITED))
        now_ns = quick_clock_ns();
    int64_t total = (int64_t)(time + (running * (uint64_t)now_ns << NODE_RUNNING_BITS));
    return (struct tree_node){.calls = node->calls,
                              .total_ns = total < 0 ? 0 : (uint64_t)total >> NODE_RUNNING_BITS,
                              .cut_calls = node->cut_calls,
                              .running = running,
                              .method_index = node->row,
                              .depth = node->depth,
                              .flags = node->flags};
}

void forest_write(const struct forest *forest, uint32_t root, int64_t now_ns, struct writer *out)
{
    for (uint32_t at = root; at != NO_NODE; at = next_node(forest, at)) {
        struct tree_node read = read_node(&forest->nodes[at], now_ns);
        writer_bytes(out, &read, sizeof read);
    }
}

/* In the sums, `time` is a plain total. */
void forest_add_to_sums(struct forest *forest, uint32_t sums, uint32_t root, int64_t now_ns)
{
    uint32_t into = sums;
    for (uint32_t at = root; at != NO_NODE;) {
        struct tree_node read = read_node(&forest->nodes[at], now_ns);
        while (forest->nodes[into].depth > read.depth)
            into = forest->nodes[into].parent;
        uint32_t sum = forest_find_child(forest, into, read.method_index);
        if (sum == NO_NODE)
            sum = forest_add_child(forest, into, read.method_index, read.flags);
        if (sum == NO_NODE) {
            forest->nodes[into].cut_calls += read.calls;
            at = next_beside(forest, at);
            continue;
        }
        forest->nodes[sum].calls += read.calls;
        forest->nodes[sum].time += read.total_ns;
        if (read.flags & NODE_INCOMPLETE)
            forest->nodes[sum].flags |= NODE_INCOMPLETE;
        if (read.cut_calls > 0)
            forest->nodes[sum].cut_calls += read.cut_calls;
        into = sum;
        at = next_node(forest, at);
    }
}

void forest_drain_sums(struct forest *forest, uint32_t sums, struct writer *out)
{
    for (uint32_t at = next_node(forest, sums); at != NO_NODE; at = next_node(forest, at)) {
        struct forest_node *node = &forest->nodes[at];
        struct tree_node read = {.calls = atomic_exchange(&node->calls, 0),
                                 .total_ns = atomic_exchange(&node->time, 0),
                                 .cut_calls = atomic_exchange(&node->cut_calls, 0),
                                 .method_index = node->row,
                                 .depth = node->depth - 1,
                                 .flags = node->flags};
        writer_bytes(out, &read, sizeof read);
    }
}

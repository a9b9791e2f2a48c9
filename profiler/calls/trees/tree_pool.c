#include "profiler/calls/trees/tree_pool.h"

#include "profiler/os/quick_clock.h"

void tree_pool_init(struct tree_pool *trees)
{
    trees->pool.capacity = TREE_POOL_NODE_COUNT;
    trees->pool.links = trees->links;
    trees->pool.used_count = NO_NODE + 1;
}

static uint32_t take_node(struct tree_pool *trees, uint16_t row, uint8_t flags)
{
    uint32_t number = pool_take(&trees->pool);
    if (number == POOL_NONE)
        return NO_NODE;
    trees->nodes[number] = (struct tree_pool_node){.root = number, .row = row, .flags = flags};
    return number;
}

uint32_t tree_pool_add_root(struct tree_pool *trees, uint16_t row, uint8_t flags)
{
    uint32_t root = take_node(trees, row, flags);
    if (root == NO_NODE)
        return NO_NODE;
    struct tree_pool_node *node = &trees->nodes[root];
    atomic_store_explicit(&node->node_count, 1, memory_order_relaxed);
    atomic_store_explicit(&node->hold_count, 1, memory_order_release);
    return root;
}

bool tree_pool_hold(struct tree_pool *trees, uint32_t node)
{
    _Atomic uint32_t *hold_count = &trees->nodes[trees->nodes[node].root].hold_count;
    for (uint32_t count = *hold_count; count > 0;)
        if (atomic_compare_exchange_weak(hold_count, &count, count + 1))
            return true;
    return false;
}

/* Walks are loops, since a probe has little stack. */
static void free_tree(struct tree_pool *trees, uint32_t root)
{
    for (uint32_t at = root; at != NO_NODE;) {
        struct tree_pool_node *node = &trees->nodes[at];
        uint32_t child = node->first_child;
        if (child != NO_NODE) {
            atomic_store_explicit(&node->first_child, trees->nodes[child].next_sibling,
                                  memory_order_relaxed);
            at = child;
        } else {
            uint32_t parent = node->parent;
            pool_give(&trees->pool, at);
            at = parent;
        }
    }
}

void tree_pool_release(struct tree_pool *trees, uint32_t node)
{
    uint32_t root = trees->nodes[node].root;
    if (atomic_fetch_sub(&trees->nodes[root].hold_count, 1) == 1)
        free_tree(trees, root);
}

static uint32_t take_child(struct tree_pool *trees, uint32_t parent, uint16_t row, uint8_t flags)
{
    const struct tree_pool_node *above = &trees->nodes[parent];
    struct tree_pool_node *root = &trees->nodes[above->root];
    if (above->depth == TREE_MAX_DEPTH || root->closed || root->node_count >= TREE_MAX_NODES)
        return NO_NODE;
    uint32_t child = root->node_count++ < TREE_MAX_NODES ? take_node(trees, row, flags) : NO_NODE;
    if (child == NO_NODE) {
        root->node_count--;
        return NO_NODE;
    }
    struct tree_pool_node *node = &trees->nodes[child];
    node->parent = parent;
    node->root = above->root;
    node->depth = above->depth + 1;
    return child;
}

uint32_t tree_pool_add_child(struct tree_pool *trees, uint32_t parent, uint16_t row, uint8_t flags)
{
    uint32_t child = take_child(trees, parent, row, flags);
    if (child == NO_NODE)
        return NO_NODE;
    struct tree_pool_node *above = &trees->nodes[parent];
    uint32_t first = above->first_child, twin;
    while ((twin = tree_pool_find_child(trees, parent, row)) == NO_NODE) {
        trees->nodes[child].next_sibling = first;
        if (atomic_compare_exchange_weak(&above->first_child, &first, child))
            return child;
    }
    trees->nodes[above->root].node_count--;
    pool_give(&trees->pool, child);
    return twin;
}

/* The next node that is not below `at`. */
static uint32_t next_beside(const struct tree_pool *trees, uint32_t at)
{
    while (at != NO_NODE && trees->nodes[at].next_sibling == NO_NODE)
        at = trees->nodes[at].parent;
    return at == NO_NODE ? NO_NODE : trees->nodes[at].next_sibling;
}

static uint32_t next_node(const struct tree_pool *trees, uint32_t at)
{
    uint32_t child = trees->nodes[at].first_child;
    return child != NO_NODE ? child : next_beside(trees, at);
}

/* A call that began after `now_ns` makes the sum negative. */
static struct tree_node read_node(const struct tree_pool_node *node, int64_t now_ns)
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

void tree_pool_write(const struct tree_pool *trees, uint32_t root, int64_t now_ns,
                     struct writer *out)
{
    for (uint32_t at = root; at != NO_NODE; at = next_node(trees, at)) {
        struct tree_node read = read_node(&trees->nodes[at], now_ns);
        writer_bytes(out, &read, sizeof read);
    }
}

/* In the sums, `time` is a plain total. */
void tree_pool_add_to_sums(struct tree_pool *trees, uint32_t sums, uint32_t root, int64_t now_ns)
{
    uint32_t into = sums;
    for (uint32_t at = root; at != NO_NODE;) {
        struct tree_node read = read_node(&trees->nodes[at], now_ns);
        while (trees->nodes[into].depth > read.depth)
            into = trees->nodes[into].parent;
        uint32_t sum = tree_pool_find_child(trees, into, read.method_index);
        if (sum == NO_NODE)
            sum = tree_pool_add_child(trees, into, read.method_index, read.flags);
        if (sum == NO_NODE) {
            trees->nodes[into].cut_calls += read.calls;
            at = next_beside(trees, at);
            continue;
        }
        trees->nodes[sum].calls += read.calls;
        trees->nodes[sum].time += read.total_ns;
        if (read.flags & NODE_INCOMPLETE)
            trees->nodes[sum].flags |= NODE_INCOMPLETE;
        if (read.cut_calls > 0)
            trees->nodes[sum].cut_calls += read.cut_calls;
        into = sum;
        at = next_node(trees, at);
    }
}

void tree_pool_drain_sums(struct tree_pool *trees, uint32_t sums, struct writer *out)
{
    for (uint32_t at = next_node(trees, sums); at != NO_NODE; at = next_node(trees, at)) {
        struct tree_pool_node *node = &trees->nodes[at];
        struct tree_node read = {.calls = atomic_exchange(&node->calls, 0),
                                 .total_ns = atomic_exchange(&node->time, 0),
                                 .cut_calls = atomic_exchange(&node->cut_calls, 0),
                                 .method_index = node->row,
                                 .depth = node->depth - 1,
                                 .flags = node->flags};
        writer_bytes(out, &read, sizeof read);
    }
}

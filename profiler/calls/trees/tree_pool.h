/* The call trees of one capture, in a bounded pool of nodes. A node stands for all the calls of one
 * method along one path, and a tree is known by its root node. No lock; any thread, so long as it
 * holds the tree. */
#pragma once

#include "profiler/os/pool.h"
#include "profiler/shared/wire/trace.h"

enum {
    TREE_POOL_NODE_COUNT = 1 << 17,
    NO_NODE = 0,
    NODE_RUNNING_BITS = 16,
};

struct tree_pool_node {
    /* Ends minus starts, over the count of calls that are running, so that one load gives both. */
    _Alignas(64) _Atomic uint64_t time;
    _Atomic uint64_t calls, cut_calls;
    _Atomic uint32_t first_child;
    uint32_t next_sibling, parent, root;
    uint16_t row;
    uint8_t depth;
    _Atomic uint8_t flags;

    /* In a root. */
    _Atomic bool closed;
    _Atomic uint32_t hold_count, node_count;
};

/* Zeroed memory, and then tree_pool_init. */
struct tree_pool {
    struct pool pool;
    _Atomic uint32_t links[TREE_POOL_NODE_COUNT];
    struct tree_pool_node nodes[TREE_POOL_NODE_COUNT];
};

void tree_pool_init(struct tree_pool *trees);

/* A new tree with one hold on it, or NO_NODE if there is no room. */
uint32_t tree_pool_add_root(struct tree_pool *trees, uint16_t row, uint8_t flags);
/* Each takes any node of the tree. Holding fails once the last hold has gone, which frees it. */
bool tree_pool_hold(struct tree_pool *trees, uint32_t node);
void tree_pool_release(struct tree_pool *trees, uint32_t node);

static inline uint32_t tree_pool_find_child(const struct tree_pool *trees, uint32_t parent,
                                            uint16_t row)
{
    uint32_t child = atomic_load_explicit(&trees->nodes[parent].first_child, memory_order_acquire);
    while (child != NO_NODE && trees->nodes[child].row != row)
        child = trees->nodes[child].next_sibling;
    return child;
}

/* Gives the child that another thread has just added, if so. NO_NODE if there is no room. */
uint32_t tree_pool_add_child(struct tree_pool *trees, uint32_t parent, uint16_t row, uint8_t flags);

/* Times are on the quick clock. For roots and awaited calls, their delays are taken off already. */
static inline void node_start_call(struct tree_pool_node *node, int64_t now_ns)
{
    atomic_fetch_add_explicit(&node->calls, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&node->time, 1 - ((uint64_t)now_ns << NODE_RUNNING_BITS),
                              memory_order_relaxed);
}

static inline void node_end_call(struct tree_pool_node *node, int64_t now_ns)
{
    atomic_fetch_add_explicit(&node->time, ((uint64_t)now_ns << NODE_RUNNING_BITS) - 1,
                              memory_order_relaxed);
}

/* Takes this much from the time of a call that is running. */
static inline void node_charge_delay(struct tree_pool_node *node, int64_t delay_ns)
{
    atomic_fetch_sub_explicit(&node->time, (uint64_t)delay_ns << NODE_RUNNING_BITS,
                              memory_order_relaxed);
}

/* Appends at most TREE_MAX_BYTES: the tree as it stands at `now_ns`. */
void tree_pool_write(const struct tree_pool *trees, uint32_t root, int64_t now_ns,
                     struct writer *out);

/* Adds that tree to the one that has its row among the children of `sums`. */
void tree_pool_add_to_sums(struct tree_pool *trees, uint32_t sums, uint32_t root, int64_t now_ns);
/* Appends those trees, as tree_pool_write does, and takes what it wrote out of them. */
void tree_pool_drain_sums(struct tree_pool *trees, uint32_t sums, struct writer *out);

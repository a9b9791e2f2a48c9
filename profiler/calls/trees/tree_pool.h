/* The call trees of one capture, in a bounded pool of nodes. A node stands for all the calls of one
 * method along one path, and a tree is known by its root node. No lock; any thread, so long as it
 * holds the tree. */
#pragma once

#include "profiler/os/pool.h"
#include "profiler/shared/wire/trace.h"

enum {
    FOREST_NODE_COUNT = 1 << 17,
    NO_NODE = 0,
    NODE_RUNNING_BITS = 16,
};

struct forest_node {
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

/* Zeroed memory, and then forest_init. */
struct forest {
    struct pool pool;
    _Atomic uint32_t links[FOREST_NODE_COUNT];
    struct forest_node nodes[FOREST_NODE_COUNT];
};

void forest_init(struct forest *forest);

/* A new tree with one hold on it, or NO_NODE if there is no room. */
uint32_t forest_plant(struct forest *forest, uint16_t row, uint8_t flags);
/* Each takes any node of the tree. Holding fails once the last hold has gone, which frees it. */
bool forest_hold(struct forest *forest, uint32_t node);
void forest_release(struct forest *forest, uint32_t node);

static inline uint32_t forest_find_child(const struct forest *forest, uint32_t parent, uint16_t row)
{
    uint32_t child = atomic_load_explicit(&forest->nodes[parent].first_child, memory_order_acquire);
    while (child != NO_NODE && forest->nodes[child].row != row)
        child = forest->nodes[child].next_sibling;
    return child;
}

/* Gives the child that another thread has just added, if so. NO_NODE if there is no room. */
uint32_t forest_add_child(struct forest *forest, uint32_t parent, uint16_t row, uint8_t flags);

/* Times are on the quick clock. For roots and awaited calls, their delays are taken off already. */
static inline void node_start_call(struct forest_node *node, int64_t now_ns)
{
    atomic_fetch_add_explicit(&node->calls, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&node->time, 1 - ((uint64_t)now_ns << NODE_RUNNING_BITS),
                              memory_order_relaxed);
}

static inline void node_end_call(struct forest_node *node, int64_t now_ns)
{
    atomic_fetch_add_explicit(&node->time, ((uint64_t)now_ns << NODE_RUNNING_BITS) - 1,
                              memory_order_relaxed);
}

/* Takes this much from the time of a call that is running. */
static inline void node_charge_delay(struct forest_node *node, int64_t delay_ns)
{
    atomic_fetch_sub_explicit(&node->time, (uint64_t)delay_ns << NODE_RUNNING_BITS,
                              memory_order_relaxed);
}

/* Appends at most TREE_MAX_BYTES: the tree as it stands at `now_ns`. */
void forest_write(const struct forest *forest, uint32_t root, int64_t now_ns, struct writer *out);

/* Adds that tree to the one that has its row among the children of `sums`. */
void forest_add_to_sums(struct forest *forest, uint32_t sums, uint32_t root, int64_t now_ns);
/* Appends those trees, as forest_write does, and takes what it wrote out of them. */
void forest_drain_sums(struct forest *forest, uint32_t sums, struct writer *out);

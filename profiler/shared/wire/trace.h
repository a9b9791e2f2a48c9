/* What a `trace` capture adds to the request and the records of `arguments`. */
#pragma once

#include "profiler/shared/base/writer.h"

enum call_edge_kind {
    EDGE_CALLS,    /* the callee may run directly below the caller */
    EDGE_HANDS_ON, /* a lambda or an iterator, which may run anywhere below the method that made it
                    */
    EDGE_ANYWHERE, /* the caller is 0, and stands for every method */
};

/* `caller` and `callee` index the request's methods. Edges are sent in ascending order of this. */
static inline uint64_t call_edge(uint32_t callee, enum call_edge_kind kind, uint32_t caller)
{
    return (uint64_t)callee << 32 | (uint64_t)kind << 16 | caller;
}

static inline uint16_t call_edge_callee(uint64_t edge)
{
    return (uint16_t)(edge >> 32);
}

static inline enum call_edge_kind call_edge_kind(uint64_t edge)
{
    return (uint16_t)(edge >> 16);
}

/* It follows an arguments_request, whose first methods are the roots. The condition and the
 * selection are for those alone. */
struct trace_request {
    uint32_t root_count;
    struct reader edges; /* u64 each */
};

static inline void trace_request_write(struct writer *out, const struct trace_request *request)
{
    writer_u32(out, request->root_count);
    writer_block(out, request->edges);
}

MUST_USE static inline bool trace_request_read(struct reader *in, struct trace_request *request)
{
    request->root_count = reader_u32(in);
    request->edges = reader_block(in);
    return !in->failed && request->root_count > 0 && request->edges.left % sizeof(uint64_t) == 0;
}

enum {
    TREE_MAX_NODES = 4096,
    TREE_MAX_DEPTH = 200,
};

enum tree_node_flag {
    NODE_AWAITED = 1,    /* its time runs until its task completes */
    NODE_HANDS_TASK = 2, /* its time runs until it returns a task, which may complete later */
    NODE_INCOMPLETE = 4, /* some of its calls, or the ends of some, were not seen */
};

/* A tree is a list of these, each before its children, which come latest first. */
struct tree_node {
    uint64_t calls, total_ns;
    uint64_t cut_calls; /* made from here, and left out for want of room */
    uint32_t running;   /* of `calls`; total_ns has their time so far */
    uint16_t method_index;
    uint8_t depth; /* 0 for a root */
    uint8_t flags; /* enum tree_node_flag */
};

/* Calls that may belong in some tree, and whose place is not known. */
struct left_out_calls {
    uint64_t calls;
    uint32_t method_index, unused;
};

enum {
    TREE_MAX_BYTES = TREE_MAX_NODES * sizeof(struct tree_node)
};

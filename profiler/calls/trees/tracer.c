#include "profiler/calls/trees/tracer.h"

#include "profiler/capture/outbox.h"
#include "profiler/os/pages.h"
#include "profiler/os/quick_clock.h"

#include <stdlib.h>

struct tracer {
    uint64_t *edges; /* ascending */
    size_t edge_count;
    uint16_t serial;
    uint8_t slot;
    uint32_t sums;
    struct writer unsent_sums;
    struct traced_method {
        _Atomic uint64_t left_out_count;
        bool roams; /* it need not run directly below a method that names it */
        _Atomic bool is_partial;
    } * methods; /* by row, up to the last that can be a callee */
    uint32_t row_count;
    _Alignas(64) _Atomic bool has_sums;
    _Atomic uint32_t open_count; /* of trees */
    _Alignas(64) struct tree_pool trees;
};

static bool find_roaming_methods(struct tracer *tracer)
{
    for (size_t i = 0; i < tracer->edge_count; i++)
        tracer->row_count = MAX_OF(tracer->row_count, call_edge_callee(tracer->edges[i]) + 1U);
    tracer->methods = calloc(tracer->row_count + 1, sizeof *tracer->methods);
    for (size_t i = 0; tracer->methods && i < tracer->edge_count; i++)
        tracer->methods[call_edge_callee(tracer->edges[i])].roams |=
            call_edge_kind(tracer->edges[i]) != EDGE_CALLS;
    return tracer->methods;
}

static bool take_edges(struct tracer *tracer, struct reader edges)
{
    tracer->edges = malloc(edges.left + 1);
    if (!tracer->edges)
        return false;
    tracer->edge_count = edges.left / sizeof *tracer->edges;
    reader_copy(&edges, tracer->edges, edges.left);
    return find_roaming_methods(tracer);
}

struct tracer *tracer_create(uint8_t slot, uint16_t serial, const struct trace_request *request,
                             struct error *err)
{
    struct tracer *tracer = pages_map(sizeof *tracer);
    if (!tracer || !take_edges(tracer, request->edges)) {
        tracer_free(tracer);
        error_out_of_memory(err);
        return NULL;
    }
    tracer->slot = slot;
    tracer->serial = serial;
    quick_clock_start();
    tree_pool_init(&tracer->trees);
    tracer->sums = tree_pool_add_root(&tracer->trees, 0, 0);
    return tracer;
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    free(tracer->edges);
    free(tracer->methods);
    writer_free(&tracer->unsent_sums);
    pages_unmap(tracer, sizeof *tracer);
}

/* The first edge that is not below this one, or UINT64_MAX. */
static uint64_t edge_from(const struct tracer *tracer, uint64_t edge)
{
    size_t low = 0, high = tracer->edge_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (tracer->edges[middle] < edge)
            low = middle + 1;
        else
            high = middle;
    }
    return low < tracer->edge_count ? tracer->edges[low] : UINT64_MAX;
}

static bool has_edge(const struct tracer *tracer, uint64_t edge)
{
    return edge_from(tracer, edge) == edge;
}

static bool is_handed_on(const struct tracer *tracer, uint32_t parent, uint16_t row)
{
    const struct tree_pool_node *nodes = tracer->trees.nodes;
    for (uint32_t at = parent; at != NO_NODE; at = nodes[at].parent)
        if (has_edge(tracer, call_edge(row, EDGE_HANDS_ON, nodes[at].row)))
            return true;
    return false;
}

/* Scopes hide a tree from the work of other requests that CoreLib runs on this thread. An app can
 * also run such work by itself, so a call is placed only where the IL has a way to it. */
static bool may_be_below(const struct tracer *tracer, uint32_t parent, uint16_t row)
{
    if (has_edge(tracer, call_edge(row, EDGE_CALLS, tracer->trees.nodes[parent].row)))
        return true;
    return row < tracer->row_count && tracer->methods[row].roams &&
           (is_handed_on(tracer, parent, row) ||
            has_edge(tracer, call_edge(row, EDGE_ANYWHERE, 0)));
}

static struct trace_step *last_step(const struct tracer *tracer,
                                    const struct trace_stack *trace_stack)
{
    for (uint32_t depth = trace_stack->depth;
         depth > 0 && trace_stack->steps[depth - 1].kind != STEP_SCOPE; depth--)
        if (trace_stack->steps[depth - 1].serial == tracer->serial)
            return (struct trace_step *)&trace_stack->steps[depth - 1];
    return NULL;
}

uint32_t tracer_current(const struct tracer *tracer, const struct trace_stack *trace_stack)
{
    const struct trace_step *step = last_step(tracer, trace_stack);
    /* A full trace stack has no room for a step that hides, so it hides by itself. */
    if (!step || step->kind == STEP_SPENT || trace_stack->depth == TRACE_STACK_MAX_STEPS)
        return NO_NODE;
    /* Work that outlives its root is in no tree, and may begin one of its own. */
    const struct tree_pool_node *nodes = tracer->trees.nodes;
    return atomic_load_explicit(&nodes[nodes[step->node].root].closed, memory_order_relaxed)
               ? NO_NODE
               : step->node;
}

bool tracer_is_below_cut(const struct tracer *tracer, const struct trace_stack *trace_stack)
{
    const struct trace_step *step = last_step(tracer, trace_stack);
    return step && step->kind == STEP_CUT;
}

static void add_step(const struct tracer *tracer, struct trace_stack *trace_stack,
                     enum step_kind kind, uint32_t node)
{
    trace_stack->steps[trace_stack->depth++] =
        (struct trace_step){node, tracer->serial, tracer->slot, kind};
}

static bool add_run(struct tracer *tracer, struct trace_stack *trace_stack, uint32_t node)
{
    if (trace_stack->depth == TRACE_STACK_MAX_STEPS || !tree_pool_hold(&tracer->trees, node))
        return false;
    add_step(tracer, trace_stack, STEP_RUN, node);
    return true;
}

void tracer_hide(const struct tracer *tracer, struct trace_stack *trace_stack)
{
    if (tracer_current(tracer, trace_stack) != NO_NODE)
        add_step(tracer, trace_stack, STEP_HIDES, NO_NODE);
}

uint32_t tracer_begin_root(struct tracer *tracer, struct trace_stack *trace_stack, uint16_t row,
                           uint8_t flags, int64_t start_ns)
{
    uint32_t root = tree_pool_add_root(&tracer->trees, row, flags);
    if (root != NO_NODE) {
        node_start_call(&tracer->trees.nodes[root], start_ns);
        add_run(tracer, trace_stack, root);
        tracer->open_count++;
    }
    return root;
}

void tracer_cut_callee(struct tracer *tracer, struct trace_stack *trace_stack, uint32_t parent)
{
    tracer->trees.nodes[parent].cut_calls++;
    add_step(tracer, trace_stack, STEP_CUT, NO_NODE);
}

NEVER_INLINE static uint32_t add_callee(struct tracer *tracer, struct trace_stack *trace_stack,
                                        uint32_t parent, uint16_t row, uint8_t flags)
{
    if (!may_be_below(tracer, parent, row)) {
        tracer_leave_out(tracer, row);
        add_step(tracer, trace_stack, STEP_HIDES, NO_NODE);
        return NO_NODE;
    }
    uint32_t node = trace_stack->depth < TRACE_STACK_MAX_STEPS - 1
                        ? tree_pool_add_child(&tracer->trees, parent, row, flags)
                        : NO_NODE;
    if (node == NO_NODE)
        tracer_cut_callee(tracer, trace_stack, parent);
    return node;
}

/* A library may start a task for one request that goes on to serve others, as a Dataflow block
 * does. So only a delegate that the tree's own methods made shows that a task works for that tree.
 */
NEVER_INLINE static bool admit_to_task(struct tracer *tracer, struct trace_stack *trace_stack,
                                       uint32_t parent, uint16_t row)
{
    if (is_handed_on(tracer, parent, row))
        return true;
    if (row < tracer->row_count)
        tracer->methods[row].left_out_count++;
    add_step(tracer, trace_stack, STEP_HIDES, NO_NODE);
    return false;
}

static inline uint32_t node_for(struct tracer *tracer, struct trace_stack *trace_stack,
                                uint32_t parent, uint16_t row, uint8_t flags)
{
    if (last_step(tracer, trace_stack)->kind == STEP_TASK &&
        !admit_to_task(tracer, trace_stack, parent, row))
        return NO_NODE;
    uint32_t node = tree_pool_find_child(&tracer->trees, parent, row);
    return node == NO_NODE || trace_stack->depth == TRACE_STACK_MAX_STEPS - 1
               ? add_callee(tracer, trace_stack, parent, row, flags)
               : node;
}

uint32_t tracer_begin_callee(struct tracer *tracer, struct trace_stack *trace_stack,
                             uint32_t parent, uint16_t row, uint8_t flags)
{
    uint32_t node = node_for(tracer, trace_stack, parent, row, flags);
    if (node != NO_NODE) {
        add_step(tracer, trace_stack, STEP_CALL, node);
        node_start_call(&tracer->trees.nodes[node], quick_clock_ns());
    }
    return node;
}

uint32_t tracer_begin_awaited(struct tracer *tracer, struct trace_stack *trace_stack,
                              uint32_t parent, uint16_t row, int64_t start_ns)
{
    uint32_t node = node_for(tracer, trace_stack, parent, row, NODE_AWAITED);
    if (node != NO_NODE) {
        tree_pool_hold(&tracer->trees, node);
        add_run(tracer, trace_stack, node);
        node_start_call(&tracer->trees.nodes[node], start_ns);
    }
    return node;
}

/* Two pooled boxes can share a key, and then the call that was found may be ending elsewhere. */
void tracer_resume(struct tracer *tracer, struct trace_stack *trace_stack, enum step_kind kind,
                   const _Atomic uint32_t *node)
{
    struct tree_pool *trees = &tracer->trees;
    uint32_t found = *node, root = trees->nodes[found].root;
    bool held = found != NO_NODE && trace_stack->depth < TRACE_STACK_MAX_STEPS &&
                tree_pool_hold(trees, root);
    if (held && *node == found && trees->nodes[found].root == root) {
        add_step(tracer, trace_stack, kind, found);
        return;
    }
    if (held)
        tree_pool_release(trees, root);
    tracer_hide(tracer, trace_stack);
}

void tracer_leave(struct tracer *tracer, struct trace_step step)
{
    if (step.serial != tracer->serial)
        return;
    if (step.kind == STEP_CALL)
        node_end_call(&tracer->trees.nodes[step.node], quick_clock_ns());
    else if (step.node != NO_NODE)
        tree_pool_release(&tracer->trees, step.node);
}

/* Completing the call's task comes next, and that runs whoever awaits it, below this step. */
static void spend_run(const struct tracer *tracer, struct trace_stack *trace_stack, uint32_t node)
{
    struct trace_step *step = last_step(tracer, trace_stack);
    if (step && step->kind == STEP_RUN && step->node == node)
        step->kind = STEP_SPENT;
}

void tracer_end_awaited(struct tracer *tracer, struct trace_stack *trace_stack, uint32_t node,
                        int64_t end_ns)
{
    node_end_call(&tracer->trees.nodes[node], end_ns);
    spend_run(tracer, trace_stack, node);
    tree_pool_release(&tracer->trees, node);
}

/* A method that is only ever called directly by those that we follow would have a current node, if
 * the call were a tree's. */
void tracer_leave_out(struct tracer *tracer, uint16_t row)
{
    if (row < tracer->row_count && tracer->methods[row].roams && tracer->open_count > 0)
        tracer->methods[row].left_out_count++;
}

void tracer_mark_incomplete(struct tracer *tracer, uint32_t node)
{
    tracer->trees.nodes[node].flags |= NODE_INCOMPLETE;
}

/* Roots and awaited calls are timed by their invocations, which are charged by themselves. */
void tracer_charge_delay(struct tracer *tracer, struct trace_step step, int64_t delay_ns)
{
    if (step.serial == tracer->serial && step.kind == STEP_CALL)
        node_charge_delay(&tracer->trees.nodes[step.node], delay_ns);
}

uint32_t tracer_keep_place(struct tracer *tracer, const struct trace_stack *trace_stack)
{
    uint32_t node = tracer_current(tracer, trace_stack);
    return node != NO_NODE && tree_pool_hold(&tracer->trees, node) ? node : NO_NODE;
}

void tracer_drop_place(struct tracer *tracer, uint32_t node)
{
    tree_pool_release(&tracer->trees, node);
}

void tracer_mark_partial(struct tracer *tracer, uint32_t row)
{
    if (row < tracer->row_count)
        tracer->methods[row].is_partial = true;
}

/* In the nodes that were written from `start` on. A root's own calls are whole. */
static void flag_partial_nodes(const struct tracer *tracer, struct writer *out, size_t start)
{
    for (struct tree_node node; start + sizeof node <= out->size; start += sizeof node) {
        memcpy(&node, out->data + start, sizeof node);
        if (node.depth > 0 && node.method_index < tracer->row_count &&
            tracer->methods[node.method_index].is_partial)
            out->data[start + offsetof(struct tree_node, flags)] |= NODE_INCOMPLETE;
    }
}

void tracer_write(const struct tracer *tracer, uint32_t root, int64_t now_ns, struct writer *out)
{
    size_t start = out->size;
    tree_pool_write(&tracer->trees, root, now_ns, out);
    flag_partial_nodes(tracer, out, start);
}

void tracer_add_to_sums(struct tracer *tracer, uint32_t root, int64_t end_ns)
{
    tree_pool_add_to_sums(&tracer->trees, tracer->sums, root, end_ns);
    if (!tracer->has_sums)
        tracer->has_sums = true;
}

void tracer_close(struct tracer *tracer, struct trace_stack *trace_stack, uint32_t root)
{
    atomic_store_explicit(&tracer->trees.nodes[root].closed, true, memory_order_relaxed);
    tracer->open_count--;
    spend_run(tracer, trace_stack, root);
    tree_pool_release(&tracer->trees, root);
}

uint32_t tracer_used_count(const struct tracer *tracer)
{
    return tracer->trees.pool.used_count;
}

static void send_left_out(struct tracer *tracer)
{
    for (uint32_t row = 0; row < tracer->row_count; row++) {
        _Atomic uint64_t *count = &tracer->methods[row].left_out_count;
        const struct left_out_calls record = {.calls = *count, .method_index = row};
        if (record.calls > 0 && outbox_write(RING_CLOSING, RECORD_CALLS_LEFT_OUT, tracer->slot,
                                             reader_of(&record, sizeof record)))
            *count -= record.calls;
    }
}

static bool send_unsent_sums(struct tracer *tracer)
{
    struct writer *unsent = &tracer->unsent_sums;
    if (unsent->size > 0 && !unsent->failed &&
        !outbox_write(RING_CLOSING, RECORD_TREE_SUMS, tracer->slot, writer_contents(unsent)))
        return false;
    writer_rewind(unsent, 0);
    return true;
}

void tracer_send_sums(struct tracer *tracer)
{
    send_left_out(tracer);
    if (send_unsent_sums(tracer) && atomic_exchange(&tracer->has_sums, false)) {
        tree_pool_drain_sums(&tracer->trees, tracer->sums, &tracer->unsent_sums);
        flag_partial_nodes(tracer, &tracer->unsent_sums, 0);
        send_unsent_sums(tracer);
    }
}

/* If it is lost, the agent shows the call with no tree, and says so. */
void tracer_send_unfinished(const struct tracer *tracer, uint32_t root, uint64_t call_id,
                            int64_t now_ns)
{
    struct writer record = {0};
    writer_u64(&record, call_id);
    size_t part = part_begin(&record, PART_TREE, 0);
    tracer_write(tracer, root, now_ns, &record);
    writer_block_end(&record, part);
    if (!record.failed)
        outbox_write(RING_CLOSING, RECORD_TREE_SO_FAR, tracer->slot, writer_contents(&record));
    writer_free(&record);
}

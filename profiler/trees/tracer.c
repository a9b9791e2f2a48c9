#include "profiler/trees/tracer.h"

#include "profiler/runtime/outbox.h"
#include "profiler/runtime/pages.h"
#include "profiler/trees/quick_clock.h"

#include <stdlib.h>

struct tracer {
    uint64_t *edges; /* ascending */
    size_t edge_count;
    uint16_t serial;
    uint8_t slot;
    uint32_t sums;
    struct writer unsent_sums;
    _Alignas(64) _Atomic bool has_sums;
    _Alignas(64) struct forest forest;
};

struct tracer *tracer_create(uint8_t slot, uint16_t serial, const struct trace_request *request,
                             struct error *err)
{
    struct reader edges = request->edges;
    struct tracer *tracer = pages_map(sizeof *tracer);
    if (!tracer || !(tracer->edges = malloc(edges.left + 1))) {
        tracer_free(tracer);
        error_out_of_memory(err);
        return NULL;
    }
    tracer->edge_count = edges.left / sizeof *tracer->edges;
    reader_copy(&edges, tracer->edges, edges.left);
    tracer->slot = slot;
    tracer->serial = serial;
    quick_clock_start();
    forest_init(&tracer->forest);
    tracer->sums = forest_plant(&tracer->forest, 0, 0);
    return tracer;
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    free(tracer->edges);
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

/* Completing a task can run anyone's continuation on this thread. Such a stranger's calls are told
 * from ours by the IL, which has no way from the parent to them. */
static bool may_be_below(const struct tracer *tracer, uint32_t parent, uint16_t row)
{
    const struct forest_node *nodes = tracer->forest.nodes;
    if (has_edge(tracer, call_edge(row, EDGE_CALLS, nodes[parent].row)))
        return true;
    if (edge_from(tracer, call_edge(row, EDGE_HANDS_ON, 0)) > call_edge(row, EDGE_ANYWHERE, 0))
        return false;
    for (uint32_t at = parent; at != NO_NODE; at = nodes[at].parent)
        if (has_edge(tracer, call_edge(row, EDGE_HANDS_ON, nodes[at].row)))
            return true;
    return has_edge(tracer, call_edge(row, EDGE_ANYWHERE, 0));
}

static struct trail_step *last_step(const struct tracer *tracer, const struct trail *trail)
{
    for (uint32_t depth = trail->depth; depth > 0; depth--)
        if (trail->steps[depth - 1].serial == tracer->serial)
            return (struct trail_step *)&trail->steps[depth - 1];
    return NULL;
}

uint32_t tracer_current(const struct tracer *tracer, const struct trail *trail)
{
    const struct trail_step *step = last_step(tracer, trail);
    /* A full trail has no room for a step that hides, so it hides by itself. */
    return !step || step->kind == STEP_SPENT || trail->depth == TRAIL_MAX_STEPS ? NO_NODE
                                                                                : step->node;
}

bool tracer_is_below_cut(const struct tracer *tracer, const struct trail *trail)
{
    const struct trail_step *step = last_step(tracer, trail);
    return step && step->kind == STEP_CUT;
}

static void add_step(const struct tracer *tracer, struct trail *trail, enum step_kind kind,
                     uint32_t node)
{
    trail->steps[trail->depth++] = (struct trail_step){node, tracer->serial, tracer->slot, kind};
}

static bool add_run(struct tracer *tracer, struct trail *trail, uint32_t node)
{
    if (trail->depth == TRAIL_MAX_STEPS || !forest_hold(&tracer->forest, node))
        return false;
    add_step(tracer, trail, STEP_RUN, node);
    return true;
}

void tracer_hide(const struct tracer *tracer, struct trail *trail)
{
    if (tracer_current(tracer, trail) != NO_NODE)
        add_step(tracer, trail, STEP_HIDES, NO_NODE);
}

uint32_t tracer_begin_root(struct tracer *tracer, struct trail *trail, uint16_t row, uint8_t flags,
                           int64_t start_ns)
{
    uint32_t root = forest_plant(&tracer->forest, row, flags);
    if (root != NO_NODE) {
        node_start_call(&tracer->forest.nodes[root], start_ns);
        add_run(tracer, trail, root);
    }
    return root;
}

void tracer_cut_callee(struct tracer *tracer, struct trail *trail, uint32_t parent)
{
    tracer->forest.nodes[parent].cut_calls++;
    add_step(tracer, trail, STEP_CUT, NO_NODE);
}

NEVER_INLINE static uint32_t add_callee(struct tracer *tracer, struct trail *trail, uint32_t parent,
                                        uint16_t row, uint8_t flags)
{
    if (!may_be_below(tracer, parent, row)) {
        add_step(tracer, trail, STEP_HIDES, NO_NODE);
        return NO_NODE;
    }
    uint32_t node = trail->depth < TRAIL_MAX_STEPS - 1
                        ? forest_add_child(&tracer->forest, parent, row, flags)
                        : NO_NODE;
    if (node == NO_NODE)
        tracer_cut_callee(tracer, trail, parent);
    return node;
}

NEVER_INLINE static uint32_t begin_awaited(struct tracer *tracer, struct trail *trail,
                                           uint32_t node)
{
    struct forest_node *nodes = tracer->forest.nodes;
    forest_hold(&tracer->forest, node);
    add_run(tracer, trail, node);
    if (nodes[nodes[node].parent].leads_task)
        nodes[nodes[node].root].unfinished_count++;
    node_start_call(&nodes[node], clock_monotonic_ns());
    return node;
}

uint32_t tracer_begin_callee(struct tracer *tracer, struct trail *trail, uint32_t parent,
                             uint16_t row, uint8_t flags)
{
    struct forest *forest = &tracer->forest;
    uint32_t node = forest_find_child(forest, parent, row);
    if (node == NO_NODE || trail->depth == TRAIL_MAX_STEPS - 1)
        node = add_callee(tracer, trail, parent, row, flags);
    if (node == NO_NODE)
        return NO_NODE;
    if (flags & NODE_AWAITED)
        return begin_awaited(tracer, trail, node);
    add_step(tracer, trail, STEP_CALL, node);
    node_start_call(&forest->nodes[node], quick_clock_ns());
    return node;
}

/* Two pooled boxes can share a key, and then the call that was found may be ending elsewhere. */
void tracer_resume(struct tracer *tracer, struct trail *trail, const _Atomic uint32_t *node)
{
    struct forest *forest = &tracer->forest;
    uint32_t found = *node, root = forest->nodes[found].root;
    bool held = found != NO_NODE && trail->depth < TRAIL_MAX_STEPS && forest_hold(forest, root);
    if (held && *node == found && forest->nodes[found].root == root) {
        add_step(tracer, trail, STEP_RUN, found);
        return;
    }
    if (held)
        forest_release(forest, root);
    tracer_hide(tracer, trail);
}

void tracer_leave(struct tracer *tracer, struct trail_step step)
{
    if (step.serial != tracer->serial)
        return;
    if (step.kind == STEP_CALL)
        node_end_call(&tracer->forest.nodes[step.node], quick_clock_ns());
    else if (step.node != NO_NODE)
        forest_release(&tracer->forest, step.node);
}

/* Completing the call's task comes next, and that runs whoever awaits it, below this step. */
static void spend_run(const struct tracer *tracer, struct trail *trail, uint32_t node)
{
    struct trail_step *step = last_step(tracer, trail);
    if (step && step->kind == STEP_RUN && step->node == node)
        step->kind = STEP_SPENT;
}

bool tracer_finish_part(struct tracer *tracer, uint32_t root)
{
    return atomic_fetch_sub(&tracer->forest.nodes[root].unfinished_count, 1) == 1;
}

uint32_t tracer_end_awaited(struct tracer *tracer, struct trail *trail, uint32_t node,
                            int64_t end_ns)
{
    struct forest_node *nodes = tracer->forest.nodes;
    uint32_t root = nodes[node].root;
    node_end_call(&nodes[node], end_ns);
    spend_run(tracer, trail, node);
    bool finished = nodes[nodes[node].parent].leads_task && tracer_finish_part(tracer, root);
    forest_release(&tracer->forest, node);
    return finished ? root : NO_NODE;
}

void tracer_write(const struct tracer *tracer, uint32_t root, int64_t now_ns, struct writer *out)
{
    forest_write(&tracer->forest, root, now_ns, out);
}

void tracer_add_to_sums(struct tracer *tracer, uint32_t root, int64_t end_ns)
{
    forest_add_to_sums(&tracer->forest, tracer->sums, root, end_ns);
    if (!tracer->has_sums)
        tracer->has_sums = true;
}

void tracer_close(struct tracer *tracer, struct trail *trail, uint32_t root)
{
    atomic_store_explicit(&tracer->forest.nodes[root].closed, true, memory_order_relaxed);
    spend_run(tracer, trail, root);
    forest_release(&tracer->forest, root);
}

uint32_t tracer_used_count(const struct tracer *tracer)
{
    return tracer->forest.pool.used_count;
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
    if (send_unsent_sums(tracer) && atomic_exchange(&tracer->has_sums, false)) {
        forest_drain_sums(&tracer->forest, tracer->sums, &tracer->unsent_sums);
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

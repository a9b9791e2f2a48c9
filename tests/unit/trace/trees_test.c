/* Trees from the profiler's tracer, as the agent sums them. */
#include "agent/kinds/trace/summed_tree.h"
#include "profiler/calls/trees/tracer.h"
#include "tests/support/test.h"

#include <pthread.h>

enum {
    METHOD_COUNT = TREE_MAX_NODES + 10,
    THREAD_COUNT = 4,
    CALLS_PER_THREAD = 20000,
    SHARED_CALLEES = 50,
};

/* Any method may be below any other. */
static struct tracer *open_tracer(void)
{
    static uint64_t edges[METHOD_COUNT];
    for (uint32_t i = 0; i < METHOD_COUNT; i++)
        edges[i] = call_edge(i, EDGE_ANYWHERE, 0);
    struct error err;
    struct tracer *tracer =
        tracer_create(0, 1, &(struct trace_request){1, reader_of(edges, sizeof edges)}, &err);
    assert_non_null(tracer);
    return tracer;
}

static uint32_t enter(struct tracer *tracer, struct trace_stack *trace_stack, uint16_t row,
                      uint8_t flags)
{
    return tracer_begin_callee(tracer, trace_stack, tracer_current(tracer, trace_stack), row,
                               flags);
}

static void leave(struct tracer *tracer, struct trace_stack *trace_stack)
{
    tracer_leave(tracer, trace_stack->steps[--trace_stack->depth]);
}

static struct frame any_frame(const void *context, uint32_t method_index)
{
    (void)context, (void)method_index;
    return (struct frame){.method = "Method"};
}

static json_t *child_of(const json_t *node, size_t index)
{
    return json_array_get(json_object_get(node, "children"), index);
}

static json_int_t count_of(const json_t *node, const char *name)
{
    return json_integer_value(json_object_get(node, name));
}

static json_t *summed(struct reader nodes)
{
    struct summed_tree tree = {0};
    json_t *all = summed_tree_add(&tree, nodes, METHOD_COUNT)
                      ? summed_tree_json(&tree, &(struct tree_view){.frame_of = any_frame})
                      : NULL;
    summed_tree_free(&tree);
    return all;
}

/* Also frees the tracer. */
static json_t *finish(struct tracer *tracer, uint32_t root)
{
    struct writer nodes = {0};
    tracer_write(tracer, root, 0, &nodes);
    assert_true(nodes.size <= TREE_MAX_BYTES);
    json_t *all = summed(writer_contents(&nodes));
    assert_non_null(all);
    writer_free(&nodes);
    tracer_free(tracer);
    return all;
}

TEST(a_tree_is_freed_when_its_last_callee_ends_and_no_sooner)
{
    struct tracer *tracer = open_tracer();
    struct trace_stack trace_stack = {0};
    uint32_t used_count = 0;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint32_t root = tracer_begin_root(tracer, &trace_stack, 0, 0, 0);
        _Atomic uint32_t callee = tracer_begin_awaited(tracer, &trace_stack, root, 1, 0);
        leave(tracer, &trace_stack);
        leave(tracer, &trace_stack);
        tracer_close(tracer, &trace_stack, root);

        uint32_t other = tracer_begin_root(tracer, &trace_stack, 0, 0, 0);
        assert_true(other != root && other != callee);
        tracer_resume(tracer, &trace_stack, STEP_RUN, &callee);
        /* It holds its own tree, which is closed and so takes no more calls. */
        assert_int_equal(trace_stack.steps[trace_stack.depth - 1].node, callee);
        assert_int_equal(tracer_current(tracer, &trace_stack), NO_NODE);
        tracer_end_awaited(tracer, &trace_stack, callee, 0);
        assert_int_equal(tracer_current(tracer, &trace_stack), NO_NODE);
        leave(tracer, &trace_stack);
        assert_int_equal(tracer_current(tracer, &trace_stack), other);
        leave(tracer, &trace_stack);
        tracer_close(tracer, &trace_stack, other);

        used_count = attempt == 0 ? tracer_used_count(tracer) : used_count;
        assert_int_equal(tracer_used_count(tracer), used_count);
    }
    tracer_free(tracer);
}

TEST(calls_past_the_size_of_a_tree_are_counted)
{
    struct tracer *tracer = open_tracer();
    struct trace_stack trace_stack = {0};
    uint32_t root = tracer_begin_root(tracer, &trace_stack, 0, 0, 0);
    for (uint32_t row = 1; row < METHOD_COUNT; row++) {
        enter(tracer, &trace_stack, (uint16_t)row, 0);
        leave(tracer, &trace_stack);
    }
    json_t *all = finish(tracer, root), *cut = child_of(child_of(all, 0), TREE_MAX_NODES - 1);
    assert_string_equal(json_string_value(json_object_get(cut, "method")), "[cut]");
    assert_int_equal(count_of(cut, "calls"), METHOD_COUNT - TREE_MAX_NODES);
    json_decref(all);
}

struct shared_call {
    struct tracer *tracer;
    _Atomic uint32_t root;
};

static void *call_below(void *argument)
{
    struct shared_call *call = argument;
    struct trace_stack trace_stack = {0};
    for (int i = 0; i < CALLS_PER_THREAD; i++) {
        tracer_resume(call->tracer, &trace_stack, STEP_RUN, &call->root);
        enter(call->tracer, &trace_stack, 1 + i % SHARED_CALLEES, 0);
        leave(call->tracer, &trace_stack);
        leave(call->tracer, &trace_stack);
    }
    return NULL;
}

TEST(threads_in_one_tree_share_its_nodes)
{
    struct shared_call call = {.tracer = open_tracer()};
    call.root = tracer_begin_root(call.tracer, &(struct trace_stack){0}, 0, NODE_AWAITED, 0);
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, call_below, &call), 0);
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    json_t *all = finish(call.tracer, call.root);
    for (size_t i = 0; i < SHARED_CALLEES; i++) {
        json_t *callee = child_of(child_of(all, 0), i);
        assert_int_equal(count_of(callee, "calls"),
                         THREAD_COUNT * CALLS_PER_THREAD / SHARED_CALLEES);
        assert_int_equal(count_of(callee, "running"), 0);
    }
    json_decref(all);
}

TEST(a_method_that_hands_on_tasks_lasts_as_long_as_the_longest)
{
    const struct tree_node nodes[] = {
        {.calls = 1, .total_ns = 100},
        {.calls = 1, .total_ns = 8, .method_index = 1, .depth = 1, .flags = NODE_HANDS_TASK},
        {.calls = 1, .total_ns = 70, .method_index = 2, .depth = 2, .flags = NODE_AWAITED},
        {.calls = 1, .total_ns = 60, .method_index = 3, .depth = 2, .flags = NODE_AWAITED},
        {.calls = 1, .total_ns = 5, .method_index = 4, .depth = 2},
    };
    json_t *all = summed(reader_of(nodes, sizeof nodes)), *root = child_of(all, 0);
    assert_int_equal(count_of(root, "self_ns"), 25);
    assert_int_equal(count_of(child_of(root, 0), "total_ns"), 75);
    assert_int_equal(count_of(child_of(root, 0), "self_ns"), 0);
    json_decref(all);
}

TEST(a_malformed_tree_is_refused)
{
    struct tree_node nodes[TREE_MAX_DEPTH + 2] = {0};
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        nodes[i] = (struct tree_node){.total_ns = UINT64_MAX, .depth = (uint8_t)i};
    json_t *deepest = summed(reader_of(nodes, sizeof nodes - sizeof *nodes));
    assert_int_equal(count_of(deepest, "total_ns"), INT64_MAX);
    json_decref(deepest);

    assert_null(summed(reader_of(nodes, sizeof nodes)));
    assert_null(summed(reader_of(nodes, sizeof *nodes + 1)));
    assert_null(summed(reader_of(nodes + 1, sizeof *nodes)));
    nodes[0].method_index = METHOD_COUNT;
    assert_null(summed(reader_of(nodes, sizeof *nodes)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_is_freed_when_its_last_callee_ends_and_no_sooner),
        cmocka_unit_test(calls_past_the_size_of_a_tree_are_counted),
        cmocka_unit_test(threads_in_one_tree_share_its_nodes),
        cmocka_unit_test(a_method_that_hands_on_tasks_lasts_as_long_as_the_longest),
        cmocka_unit_test(a_malformed_tree_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

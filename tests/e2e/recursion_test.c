/* Recursions that fit their stack in the app's own code, and would not in ours. */
#include "tests/support/e2e.h"
#include "tests/support/prepared.h"
#include "tests/support/rig.h"

#define RECURSED "it recursed past a quarter"
#define INLINED "inlined in a method that recursed"
#define COUNTING "'max_events':3,'keep_counting':true,'max_overhead':1"

enum {
    STACK_KB = 1024,
    /* Half of that stack at 32 bytes a level. A probe makes a level more than 80. */
    DEPTH = 16000,
    LOOP_DEPTH = 300000,
    ASYNC_DEPTH = 3000,
};

static const struct shape {
    const char *name, *method;
    int depth;
} shapes[] = {
    {"Plain", "Deep.Plain", DEPTH},     {"Even", "Deep.Even", DEPTH},
    {"Length", "Node.Length", DEPTH},   {"Delegated", "Deep.Delegated", DEPTH},
    {"Generic", "Deep.Generic", DEPTH}, {"Loop", "Deep.Loop", LOOP_DEPTH},
    {"Ping", "Deep.Ping", LOOP_DEPTH},
};

static void run(struct rig rig, const char *shape, int depth, int stack_kb)
{
    assert_string_equal(app_ask(rig.app, "Run %s %d %d", shape, depth, stack_kb),
                        textf("%d", depth));
}

/* All its code is optimized from the start. */
static struct rig start_optimized(const char *const *variables)
{
    static const char *const untiered[] = {"DOTNET_TieredCompilation=0", NULL};
    return rig_for(app_start("recursion", .environment = list_join(untiered, variables)));
}

static const char *const no_variables[] = {NULL};

static json_t *expect_partial(struct capture *capture, const char *reason)
{
    json_t *events = capture_finish(capture);
    assert_json(capture->doc, "methods[0].state", "'partial'");
    assert_contains(doc_text(capture->doc, "methods[0].reason"), reason);
    return events;
}

static void expect_exact(struct capture *capture, int call_count)
{
    capture_finish(capture);
    assert_json(capture->doc, "methods[0].state", "'armed'");
    assert_int_equal(doc_integer(capture->doc, "stats.calls"), call_count);
}

/* Another capture goes on throughout, so that no method is reverted because the last one ends. */
static void check_shapes(struct rig rig, const char *engine)
{
    struct capture *other = capture_start(rig.sidecar, "{'methods':'Deep.Leaf'," COUNTING "}");
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        print_message("%s\n", shape->name);
        run(rig, shape->name, shape->depth, STACK_KB);
        struct capture *capture = capture_start(
            rig.sidecar, "{'methods':'%s','engine':'%s'," COUNTING "}", shape->method, engine);
        run(rig, shape->name, shape->depth, STACK_KB);
        /* These calls were open when their probe was removed. */
        json_t *events = expect_partial(capture, RECURSED);
        assert_int_equal(doc_length(events, ""), 3);
        assert_in_range(doc_integer(events, "[2].return"), shape->depth - 4, shape->depth);
        run(rig, shape->name, shape->depth, STACK_KB);
    }
    run(rig, "Caller", 10, STACK_KB);
    expect_exact(other, 10);
}

TEST(each_shape_of_recursion_survives_a_probe)
{
    check_shapes(start_optimized(no_variables), "rejit");
}

TEST(each_shape_of_recursion_survives_hooks)
{
    if (!ARCH_HAS_HOOKS)
        skip();
    check_shapes(start_optimized(prepared_variables(fixture_folder("prepared"))), "elt");
}

TEST(a_recursion_survives_on_any_stack_and_under_any_request)
{
    struct rig rig = start_optimized(no_variables);
    const char *plain = "{'methods':'Deep.Plain'," COUNTING "}";
    struct capture *capture = capture_start(rig.sidecar, "%s", plain);
    run(rig, "Plain", 4000, 256);
    expect_partial(capture, RECURSED);

    capture = capture_start(rig.sidecar, "%s", plain);
    run(rig, "Plain", 100, STACK_KB);
    expect_exact(capture, 101);

    /* The main thread has its own kind of stack, and keeps its window from one run to the next. */
    for (int round = 0; round < 2; round++) {
        capture = capture_start(rig.sidecar, "{'methods':'Deep.Loop','when':'sum < 0',"
                                             "'max_overhead':1}");
        run(rig, "Loop", 1000000, 0);
        struct capture *later = capture_start(rig.sidecar, "{'methods':'Deep.Loop'}");
        expect_partial(later, RECURSED);
        expect_partial(capture, RECURSED);
    }

    capture = capture_start(rig.sidecar, "{'kind':'trace','methods':'Deep.Root','max_overhead':1}");
    run(rig, "Root", DEPTH, STACK_KB);
    assert_json(capture_finish(capture), "[0].return", "%d", DEPTH);
    assert_json(capture->doc, "methods[0].state", "'armed'");
    assert_contains(doc_dump(doc_find(capture->doc, "callees")), RECURSED);

    run(rig, "Awaited", ASYNC_DEPTH, STACK_KB);
    capture = capture_start(rig.sidecar, "{'methods':'Deep.Awaited'," COUNTING "}");
    run(rig, "Awaited", ASYNC_DEPTH, STACK_KB);
    assert_json(expect_partial(capture, RECURSED), "[2].return", "%d", ASYNC_DEPTH);
}

TEST(a_method_that_is_only_called_from_a_deep_recursion_keeps_its_probe)
{
    struct rig rig = start_optimized(no_variables);
    struct capture *capture = capture_start(rig.sidecar, "{'methods':'Deep.Leaf'," COUNTING "}");
    run(rig, "Caller", DEPTH, STACK_KB);
    expect_exact(capture, DEPTH);
}

/* New code starts at the JIT's first tier, which makes no loop of a recursion. */
TEST(a_recursion_survives_being_compiled_again_without_a_probe)
{
    struct rig rig = rig_for(app_start("recursion"));
    app_expect(rig.app, "Warm", "ok");
    struct capture *capture = capture_start(rig.sidecar, "{'methods':'Deep.Last'}");
    run(rig, "Inliner", 10, STACK_KB);
    assert_json(capture_get(capture), "methods[0].state", "'armed'");
    run(rig, "Inliner", LOOP_DEPTH, STACK_KB);

    capture_finish(capture_start(rig.sidecar, "{'methods':'Deep.Loop'}"));
    run(rig, "Loop", LOOP_DEPTH, STACK_KB);
    expect_partial(capture, INLINED);
}

E2E_MAIN(e2e_test(each_shape_of_recursion_survives_a_probe),
         e2e_test(each_shape_of_recursion_survives_hooks),
         e2e_test(a_recursion_survives_on_any_stack_and_under_any_request),
         e2e_test(a_method_that_is_only_called_from_a_deep_recursion_keeps_its_probe),
         e2e_test(a_recursion_survives_being_compiled_again_without_a_probe))

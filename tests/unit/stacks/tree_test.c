#include "agent/recording/recording.h"
#include "agent/render/members.h"
#include "agent/stacks/call_tree.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/tree_report.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <unistd.h>

static const struct weight weights[] = {
    {"total_ns", "self_ns", "cpu", UNIT_NANOSECONDS},
    {"samples", NULL, "samples", UNIT_COUNT},
    {0},
};

static struct recording recording;
static struct frame_table *frames;
static struct call_tree *tree;
static struct writer out;

static int set_up(void **state)
{
    (void)state;
    frames = frame_table_create(&recording);
    tree = call_tree_create(frames, weights);
    return !tree;
}

static int tear_down(void **state)
{
    (void)state;
    call_tree_destroy(tree);
    frame_table_destroy(frames);
    writer_free(&out);
    return 0;
}

static uint32_t frame_at(const char *method, uint32_t line, uint32_t il_offset)
{
    return frame_table_add(frames, &(struct frame){.method = method,
                                                   .signature = "()",
                                                   .module = "App",
                                                   .file = "/src/App.cs",
                                                   .line = line,
                                                   .il_offset = il_offset});
}

static void add(uint64_t ms, const uint32_t *stack, size_t count)
{
    call_tree_add(tree, (struct stack){stack, count}, (const uint64_t[]){ms * 1000000, 1});
}

#define ADD(ms, ...)                                                                               \
    add(ms, (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))

/* 1,000 ms: 700 in Hash, 200 in a recursion of Parse, 99 in Main itself, and 1 in Log. */
static void add_example(void)
{
    uint32_t parse = frame_at("App.Parse<T>", 20, 0);
    ADD(200, parse, parse, frame_at("App.Main", 2, 8));
    ADD(300, frame_at("App.Hash", 10, 0), frame_at("App.Main", 1, 0));
    ADD(400, frame_at("App.Hash", 10, 5), frame_at("App.Main", 1, 3));
    ADD(99, frame_at("App.Main", 2, 8));
    ADD(1, frame_at("App;Log\n", 30, 0), frame_at("App.Main", 2, 8));
}

static const char *profile_of(json_t *root, enum output_format format)
{
    json_t *report = json_pack("{s:o}", "tree", root);
    writer_rewind(&out, 0);
    struct profile *profile = profile_begin(format, weights, NULL);
    assert_true(tree_report_list_stacks(profile, report));
    profile_finish(profile, &out);
    assert_false(out.failed);
    json_decref(report);
    return writer_as_text(&out);
}

static const json_t *child(const json_t *node, size_t index)
{
    return json_array_get(json_object_get(node, "children"), index);
}

TEST(a_node_is_a_line_and_the_heaviest_comes_first)
{
    add_example();
    json_t *root = call_tree_json(tree);
    json_t *expected = json_loads(
        "{\"method\":\"App.Hash\",\"signature\":\"()\",\"module\":\"App\",\"file\":\"/src/App.cs\","
        "\"line\":10,\"self_ns\":700000000,\"total_ns\":700000000,\"samples\":2,\"children\":[]}",
        0, NULL);
    assert_true(json_equal(child(child(root, 0), 0), expected));
    assert_int_equal(member_count(root, "total_ns"), 1000000000);
    assert_int_equal(member_count(child(root, 1), "self_ns"), 99000000);
    assert_int_equal(call_tree_total(tree, 1), 5);
    json_decref(expected);
    json_decref(root);
}

TEST(a_recursive_method_counts_once_for_each_stack)
{
    add_example();
    json_t *methods = call_tree_methods_json(tree);
    for (size_t i = 0; i < json_array_size(methods); i++) {
        const json_t *method = json_array_get(methods, i);
        writer_format(&out, "%.9s %d %d, ", member_text(method, "method"),
                      (int)(member_count(method, "self_ns") / 1000000),
                      (int)(member_count(method, "total_ns") / 1000000));
    }
    assert_string_equal(writer_as_text(&out),
                        "App.Hash 700 700, App.Parse 200 200, App.Main 99 1000, App;Log\n 1 1, ");
    json_decref(methods);
}

TEST(folded_lines_hold_each_paths_own_weight_and_no_name_breaks_one)
{
    add_example();
    assert_string_equal(profile_of(call_tree_json(tree), FORMAT_FOLDED),
                        "App.Main;App.Hash 700000000\n"
                        "App.Main 99000000\n"
                        "App.Main;App.Parse<T>;App.Parse<T> 200000000\n"
                        "App.Main;App:Log\\n 1000000\n");
}

TEST(text_indents_only_at_forks_and_leaves_out_light_paths)
{
    add_example();
    json_t *root = call_tree_json(tree);
    tree_report_write_text(&out, weights, root);
    assert_string_equal(writer_as_text(&out),
                        "Callers above callees; paths under 0.5% are left out.\n"
                        "  70.0%     700 ms  |- App.Main  App.cs:1\n"
                        "  70.0%     700 ms  |  App.Hash  App.cs:10\n"
                        "  30.0%     300 ms  `- App.Main  App.cs:2\n"
                        "  20.0%     200 ms     App.Parse<T>  App.cs:20\n"
                        "  20.0%     200 ms     App.Parse<T>  App.cs:20\n");
    json_decref(root);
}

TEST(text_folds_framework_frames_that_only_hand_on)
{
    static const char *const path[][2] = {
        {"Dispatch", "System.Private.CoreLib"},     {"MoveNext", "System.Private.CoreLib"},
        {"Invoke", "Microsoft.AspNetCore.Routing"}, {"Shop.Export", "shop"},
        {"Concat", "System.Private.CoreLib"},       {"memcpy", "libc.so.6"}};
    json_t *children = json_array();
    for (size_t i = COUNT_OF(path); i-- > 0;)
        children = json_pack("[{s:s, s:s, s:i, s:o}]", "method", path[i][0], "module", path[i][1],
                             weights->name, 5, "children", children);
    json_t *root = json_pack("{s:i, s:o}", weights->name, 5, "children", children);
    tree_report_write_text(&out, weights, root);
    assert_string_equal(
        strchr(writer_as_text(&out), '\n') + 1,
        " 100.0%       5 ns  Dispatch  in System.Private.CoreLib  (and 2 more of the framework)\n"
        " 100.0%       5 ns  Shop.Export  in shop\n"
        " 100.0%       5 ns  Concat  in System.Private.CoreLib\n"
        " 100.0%       5 ns  memcpy  in libc.so.6\n");
    json_decref(root);
}

TEST(go_tool_pprof_shows_the_same_top_methods)
{
    add_example();
    profile_of(call_tree_json(tree), FORMAT_PPROF);
    char path[] = "/tmp/clrprobe-pprof-XXXXXX", command[200], top[1000] = "";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, out.data, out.size), out.size);
    close(fd);
    snprintf(command, sizeof command,
             "go tool pprof -top -lines %s 2>&1 | awk '/App.cs/ {print $1, $4, $6, $7}'", path);
    FILE *tool = popen(command, "r"); // NOLINT(cert-env33-c): the command is our own
    assert_true(fread(top, 1, sizeof top - 1, tool) > 0);
    assert_int_equal(pclose(tool), 0);
    unlink(path);
    assert_string_equal(top, "700ms 700ms App.Hash /src/App.cs:10\n"
                             "200ms 200ms App.Parse<T> /src/App.cs:20\n"
                             "99ms 300ms App.Main /src/App.cs:2\n"
                             "0 700ms App.Main /src/App.cs:1\n");
}

TEST(a_deep_stack_keeps_both_ends_and_shows_the_cut)
{
    static uint32_t stack[10000];
    for (size_t i = 0; i < COUNT_OF(stack); i++)
        stack[i] = frame_at(i == 0 ? "Leaf" : i == COUNT_OF(stack) - 1 ? "Root" : "R", 1, 0);
    add(1, stack, COUNT_OF(stack));
    const char *line = profile_of(call_tree_json(tree), FORMAT_FOLDED);
    assert_memory_equal(line, "Root;R;", strlen("Root;R;"));
    assert_non_null(strstr(line, ";R;[cut];R;"));
    assert_non_null(strstr(line, ";R;Leaf 1000000\n"));
    size_t depth = 1;
    for (; *line; line++)
        depth += *line == ';';
    assert_int_equal(depth, CALL_TREE_MAX_DEPTH);
}

TEST(a_full_tree_loses_no_weight_and_keeps_the_innermost_method)
{
    enum {
        SIDE = 200
    };
    for (uint32_t outer = 1; outer <= SIDE; outer++)
        for (uint32_t inner = 1; inner <= SIDE; inner++)
            ADD(1, frame_at("Inner", inner, 0), frame_at("Outer", outer, 0));
    char *rest = strstr(profile_of(call_tree_json(tree), FORMAT_FOLDED), "Outer;Inner ");
    uint64_t kept = strtoull(rest + strlen("Outer;Inner "), NULL, 10);
    rest = strstr(writer_as_text(&out), "[cut];Inner ");
    uint64_t cut = strtoull(rest + strlen("[cut];Inner "), NULL, 10);
    assert_in_range(kept / 1000000, CALL_TREE_MAX_NODES - SIDE, CALL_TREE_MAX_NODES);
    assert_int_equal((kept + cut) / 1000000, SIDE * SIDE);
}

TEST(a_stored_tree_of_any_shape_is_survived)
{
    json_t *root = json_loads("{\"total_ns\":10,\"children\":[3,{\"total_ns\":4,\"line\":\"x\","
                              "\"children\":[{\"method\":\"A\",\"total_ns\":9,\"children\":{}}]}]}",
                              0, NULL);
    tree_report_write_text(&out, weights, root);
    assert_string_equal(profile_of(root, FORMAT_FOLDED), "[unknown];A 9\n");
}

TEST(mutual_recursion_is_folded_in_text)
{
    struct frame stack[22];
    for (size_t i = 0; i < COUNT_OF(stack); i++)
        stack[i] = (struct frame){.method = i == 0 ? "Wait" : i == 21 ? "Main" : i % 2 ? "A" : "B"};
    frames_write_text(&out, stack, COUNT_OF(stack), 1);
    assert_string_equal(writer_as_text(&out),
                        " Wait\n A\n B\n ... the 2 frames above, 9 more times\n Main\n");
}

#define tree_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(a_node_is_a_line_and_the_heaviest_comes_first),
        tree_test(a_recursive_method_counts_once_for_each_stack),
        tree_test(folded_lines_hold_each_paths_own_weight_and_no_name_breaks_one),
        tree_test(text_indents_only_at_forks_and_leaves_out_light_paths),
        tree_test(text_folds_framework_frames_that_only_hand_on),
        tree_test(go_tool_pprof_shows_the_same_top_methods),
        tree_test(a_deep_stack_keeps_both_ends_and_shows_the_cut),
        tree_test(a_full_tree_loses_no_weight_and_keeps_the_innermost_method),
        tree_test(a_stored_tree_of_any_shape_is_survived),
        tree_test(mutual_recursion_is_folded_in_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

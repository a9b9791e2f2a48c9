/* The state machines of every compiler, optimized or not, and after an obfuscator. The sources are
 * in tests/apps/machines. Names may be anything, so a method is found by a mark on its line. */
#include "tests/support/e2e.h"

#include <ctype.h>

enum {
    /* The apps wait 30 ms, and a timer may fire a little early. */
    DELAY_NS = 25000000,
    PARSE_NS = 5000000,
    CLOSE_NS = 10000000,
};

struct subject {
    struct app *app;
    struct sidecar *sidecar;
    const char *build, *file;
    json_t *marks; /* the methods that have been looked up */
};

static struct subject subject_start(const char *build, const char *language)
{
    struct app *app = app_start(textf("machines_%s", build));
    return (struct subject){app, sidecar_start(app), build, textf("Till.%s", language),
                            doc_make("{}")};
}

static bool is_obfuscated(const struct subject *s)
{
    return strstr(s->build, "_same_") || strstr(s->build, "_odd_");
}

static int line_of(const struct subject *s, const char *mark)
{
    const char *source = fixture_read_file(textf(SOURCE_DIR "/tests/apps/machines/%s", s->file));
    const char *word = textf("@%s", mark);
    int line = 1;
    for (const char *at = source; *at; line += *at++ == '\n')
        if (strncmp(at, word, strlen(word)) == 0 && !isalpha((unsigned char)at[strlen(word)]))
            return line;
    failf("%s has no %s", s->file, word);
}

static json_t *search(const struct subject *s, const char *query)
{
    const char *encoded = "";
    for (const char *at = query; *at; at++)
        encoded = textf("%s%%%02x", encoded, (unsigned char)*at);
    return doc_find(
        sidecar_get(s->sidecar, "/v1/processes/default/methods?limit=1000&q=%s", encoded),
        "methods");
}

/* What search says of the method that holds the mark. */
static json_t *method_of(const struct subject *s, const char *mark)
{
    if (!json_object_get(s->marks, mark)) {
        json_t *found = search(s, textf("%s:%d", s->file, line_of(s, mark)));
        assert_int_equal(doc_length(found, ""), 1);
        if (!is_obfuscated(s))
            assert_json(found, "[0].method", "'Till.%s'", mark);
        json_object_set(s->marks, mark, doc_find(found, "[0]"));
    }
    return json_object_get(s->marks, mark);
}

/* As JSON text. */
static const char *pattern_of(const struct subject *s, const char *mark)
{
    return doc_dump(doc_find(method_of(s, mark), "pattern"));
}

static bool names_method(json_t *frame, json_t *method)
{
    return json_equal(doc_find(frame, "method"), doc_find(method, "method")) &&
           json_equal(doc_find(frame, "signature"), doc_find(method, "signature"));
}

static void assert_place(const struct subject *s, json_t *frame, const char *method,
                         const char *mark)
{
    assert_string_equal(doc_text(frame, "method"), doc_text(method_of(s, method), "method"));
    assert_int_equal(doc_integer(frame, "line"), line_of(s, mark));
}

static struct capture *start(const struct subject *s, const char *kind, const char *mark,
                             const char *more_fields)
{
    struct capture *capture = capture_start(s->sidecar, "{'kind':'%s','methods':%s%s}", kind,
                                            pattern_of(s, mark), more_fields);
    assert_int_equal(doc_length(capture->doc, "methods"), 1);
    return capture;
}

static struct capture *start_armed(const struct subject *s, const char *kind, const char *mark,
                                   const char *more_fields)
{
    struct capture *capture = start(s, kind, mark, more_fields);
    assert_json_has(capture->doc, "methods[0]", "{'state':'armed'}");
    return capture;
}

/* Trees */

static const char *mark_of(const struct subject *s, json_t *node)
{
    const char *mark;
    json_t *method;
    json_object_foreach (s->marks, mark, method) {
        if (names_method(node, method) &&
            json_equal(doc_find(node, "line"), doc_find(method, "line")))
            return mark;
    }
    /* The DisposeAsync of an async iterator is named below the iterator. */
    const char *name = doc_text(node, "method");
    json_t *rows = json_object_get(s->marks, "Rows");
    const char *prefix = rows ? textf("%s.", doc_text(rows, "method")) : NULL;
    return prefix && strncmp(name, prefix, strlen(prefix)) == 0 ? "Dispose" : name;
}

static const char *shape_of(const struct subject *s, json_t *node);

/* The driver of an F# task that has no state machine is a node, which the other builds lack. */
static const char *children_of(const struct subject *s, json_t *node)
{
    const char *text = "";
    for (size_t i = 0; i < doc_length(node, "children"); i++) {
        json_t *child = json_array_get(doc_find(node, "children"), i);
        bool is_driver = strstr(doc_text(child, "method"), "TaskBuilder.RunDynamic");
        text = textf("%s%s%s", text, i == 0 ? "" : " ",
                     is_driver ? children_of(s, child) : shape_of(s, child));
    }
    return text;
}

/* "Root:1(Callee:3(Leaf:6) Other:1)", by the marks that have been looked up. */
static const char *shape_of(const struct subject *s, json_t *node)
{
    const char *children = children_of(s, node);
    assert_json_absent(node, "running");
    return textf("%s:%ld%s", mark_of(s, node), doc_integer(node, "calls"),
                 *children ? textf("(%s)", children) : "");
}

static json_t *trace(const struct subject *s, const char *mark, const char *command,
                     const char *answer)
{
    struct capture *capture = start_armed(s, "trace", mark, ",'when':'$duration > 0ms'");
    app_expect(s->app, command, answer);
    return capture_finish(capture);
}

#define assert_tree(s, events, shape)                                                              \
    assert_string_equal(shape_of(s, doc_find(events, "[0].tree")), shape)

/* What holds in every language */

static void check_outcomes(const struct subject *s)
{
    struct capture *prices = start_armed(s, "arguments", "Price", "");
    struct capture *doubled = start_armed(s, "arguments", "Price", ",'when':'$return == 8'");
    struct capture *echoes = start_armed(s, "arguments", "Echo", "");
    app_expect(s->app, "Wait 4", "8");
    app_expect(s->app, "Wait 5", "10");
    app_expect(s->app, "Wait -1", "0");
    app_expect(s->app, "Echo", "text 2.5");
    json_t *events = capture_finish(prices);
    assert_json_has(events, "",
                    "[{'return':8},{'return':10},{'exception':{'message':'no price'}}]");
    assert_json_absent(events, "[2].return");
    for (size_t i = 0; i < 3; i++)
        assert_true(doc_integer(json_array_get(events, i), "duration_ns") > DELAY_NS + PARSE_NS);
    assert_json_has(capture_finish(doubled), "", "[{'return':8}]");
    assert_json_has(capture_finish(echoes), "", "[{'return':'text'},{'return':2.5}]");
}

static void check_trees(const struct subject *s)
{
    method_of(s, "Parse");
    method_of(s, "Count");
    json_t *events = trace(s, "Total", "Total 1", "6");
    assert_tree(s, events, "Total:1(Price:2(Parse:2) Parse:1)");
    assert_true(doc_integer(events, "[0].tree.total_ns") > 2 * DELAY_NS + 3 * PARSE_NS);
    assert_tree(s, trace(s, "Sum", "Sum 3", "3"), "Sum:1(Count:4(Parse:3))");
}

static bool has_task_closures(const struct subject *s)
{
    return strncmp(s->build, "fs_debug", strlen("fs_debug")) == 0;
}

static void check_catches(const struct subject *s)
{
    struct capture *capture = capture_start(s->sidecar, "{'kind':'exceptions'}");
    app_expect(s->app, "Wait -1", "0");
    app_expect(s->app, "Guarded -1", "0");
    json_t *events = capture_finish(capture);
    assert_int_equal(doc_length(events, ""), 2);
    assert_place(s, doc_find(events, "[0].stack[0]"), "Price", "throw");
    assert_place(s, doc_find(events, "[0].caught_in"), "Wait", "outer");
    /* There the library catches, and calls the `with` as a function. */
    if (has_task_closures(s))
        assert_json(events, "[1].caught_in.module", "'FSharp.Core'");
    else
        assert_place(s, doc_find(events, "[1].caught_in"), "Guarded", "inner");
}

static void check_no_outcome(const struct subject *s, const char *mark, const char *reason,
                             const char *caller)
{
    struct capture *capture = start(s, "arguments", mark, "");
    assert_json(capture->doc, "methods[0].state", "'entry_only'");
    assert_contains(doc_text(capture->doc, "methods[0].reason"), reason);
    capture_finish(capture);
    const char *detail = capture_refused(s->sidecar, 400, "{'methods':%s,'when':'$duration > 1ms'}",
                                         pattern_of(s, mark));
    assert_contains(detail, reason);
    if (caller)
        assert_contains(detail, textf("use %s", doc_text(method_of(s, caller), "pattern")));
}

/* Search lists no method of a state machine, and each pattern and name that it prints finds one. */
static void check_patterns(const struct subject *s)
{
    json_t *all = search(s, textf("%s!*", doc_text(method_of(s, "Price"), "module"))), *entry;
    json_t *patterns = doc_make("[]"), *names = doc_make("[]");
    size_t i, alike_count = 0;
    json_array_foreach (all, i, entry) {
        if (strstr(doc_text(entry, "method"), "MoveNext"))
            assert_json(entry, "method", "'Written.Countdown.MoveNext'");
        json_t *found = search(s, doc_text(entry, "pattern"));
        assert_json_has(found, "", "[{'pattern':%s}]", doc_dump(doc_find(entry, "pattern")));
        alike_count += json_equal(entry, method_of(s, "Price"));
        if (doc_find(entry, "line")) {
            json_array_append(patterns, doc_find(entry, "pattern"));
            json_array_append(names, doc_find(entry, "method"));
        }
    }
    assert_int_equal(alike_count, 1);
    struct capture *capture = capture_start(s->sidecar, "{'methods':%s}", doc_dump(patterns));
    assert_int_equal(doc_length(capture->doc, "methods"), doc_length(patterns, ""));
    capture_finish(capture);
    capture = capture_start(s->sidecar, "{'methods':%s,'max_methods':1000}", doc_dump(names));
    assert_true(doc_length(capture->doc, "methods") >= doc_length(names, ""));
    capture_finish(capture);
}

static struct subject check_any_language(const char *build, const char *language)
{
    print_message("build %s\n", build);
    struct subject s = subject_start(build, language);
    app_expect(s.app, "Total 1", "6");
    check_outcomes(&s);
    check_trees(&s);
    check_catches(&s);
    check_no_outcome(&s, "Count", "is an iterator", "Sum");
    check_patterns(&s);
    return s;
}

/* C# */

static void check_async_iterator(const struct subject *s)
{
    method_of(s, "Rows");
    method_of(s, "Close");
    json_t *events = trace(s, "Read", "Read -1 -1", "6");
    assert_tree(s, events, "Read:1(Rows:5(Parse:4 Close:1) Echo:4 Dispose:1)");
    assert_true(doc_integer(events, "[0].tree.children[0].total_ns") > 30000000 + 4 * PARSE_NS);
    assert_tree(s, trace(s, "Read", "Read 2 -1", "-1"),
                "Read:1(Rows:3(Parse:2 Close:1) Echo:2 Dispose:1)");
    /* DisposeAsync runs the finally block, and has its time. The first call also has our wait for
     * a new kind of ValueTask taken out. */
    struct capture *capture = start_armed(s, "trace", "Read", "");
    app_expect(s->app, "Read -1 1", "1");
    app_expect(s->app, "Read -1 1", "1");
    events = capture_finish(capture);
    assert_tree(s, events, "Read:1(Rows:2(Parse:2) Echo:2 Dispose:1)");
    assert_true(doc_integer(events, "[1].tree.children[2].total_ns") > CLOSE_NS);

    events = trace(s, "Read", "ReadTogether 20", "120");
    assert_int_equal(doc_length(events, ""), 20);
    for (size_t i = 0; i < 20; i++)
        assert_string_equal(shape_of(s, doc_find(json_array_get(events, i), "tree")),
                            "Read:1(Rows:5(Parse:4 Close:1) Echo:4 Dispose:1)");
    check_no_outcome(s, "Rows", "is an iterator", "Read");
}

static void check_csharp(const char *build)
{
    struct subject s = check_any_language(build, "cs");
    check_async_iterator(&s);
}

TEST(csharp_is_followed)
{
    check_csharp("cs");
    check_csharp("cs_debug");
    if (fixture_runtime >= 11)
        check_csharp("runtime_async");
}

TEST(obfuscated_csharp_is_followed)
{
    check_csharp("cs_same_kept");
    check_csharp("cs_odd_stale");
    check_csharp("cs_debug_same_stripped");
}

TEST(visual_basic_is_followed)
{
    check_any_language("vb", "vb");
    check_any_language("vb_debug", "vb");
    check_any_language("vb_odd_stripped", "vb");
}

/* F# */

static json_t *calls_of(const struct subject *s, const char *mark, const char *more_fields,
                        const char *const *commands)
{
    struct capture *capture = start_armed(s, "arguments", mark, more_fields);
    size_t count = 0;
    for (; commands[count]; count++)
        app_ask(s->app, "%s", commands[count]);
    /* The app can see that a task has ended before the thread that ended it reaches our probe. */
    wait_until(json_array_size(capture_events(capture, "")) >= count);
    return capture_finish(capture);
}

static void check_fsharp_tasks(const struct subject *s)
{
    json_t *events = calls_of(s, "Background", "", LIST("Background 1 false", "Background 2 true"));
    assert_json_has(events, "", "[{'return':1},{'return':2}]");
    assert_true(doc_integer(events, "[1].duration_ns") > DELAY_NS);
    assert_json_has(calls_of(s, "Cached", "", LIST("Cached -1", "Cached 0", "Cached 7")), "",
                    "[{'exception':{'message':'no id'}},{'return':100},{'return':7}]");
    const char *outermost = is_obfuscated(s) ? ",'when':'arg0 == 2'" : ",'when':'depth == 2'";
    assert_json_has(calls_of(s, "Nested", outermost, LIST("Nested 2")), "", "[{'return':30}]");
    assert_json_has(calls_of(s, "Started", "", LIST("Started 4")), "", "[{'return':8}]");
    assert_json_has(calls_of(s, "Blocking", "", LIST("Blocking 4")), "", "[{'return':9}]");

    events = trace(s, "Wrapped", "Wrapped 3", "3");
    assert_json(events, "[0].return", "3");
    assert_tree(s, events, "Wrapped:1(Parse:1)");
    assert_tree(s, trace(s, "Background", "Background 1 false", "1"), "Background:1(Parse:1)");
    assert_tree(s, trace(s, "Cached", "Cached 7", "7"), "Cached:1(Parse:1)");
    for (int id = 0; id < 3; id++)
        assert_tree(s, trace(s, "Chosen", textf("Chosen %d", id), textf("%d", 10 * (id + 1))),
                    textf("Chosen:1(Parse:%d)", id + 1));
    events = trace(s, "Dynamic", "Dynamic 0", "0");
    assert_json(events, "[0].return", "0");
    assert_contains(shape_of(s, doc_find(events, "[0].tree")), "Parse:1");
}

static void check_overlapping_tasks(const struct subject *s)
{
    enum {
        CALL_COUNT = 500
    };
    for (int round = 0; round < 20; round++)
        app_expect(s->app, "EchoTogether 2000", "0");
    json_t *events =
        calls_of(s, "Echo", ",'max_events':1000", LIST(textf("EchoTogether %d", CALL_COUNT)));
    assert_int_equal(doc_length(events, ""), CALL_COUNT);
    for (size_t i = 0; i < CALL_COUNT; i++) {
        json_t *event = json_array_get(events, i);
        assert_int_equal(
            doc_integer(event, "return"),
            doc_integer(event, is_obfuscated(s) ? "arguments.arg0" : "arguments.value"));
    }
}

static void check_fsharp_computations(const struct subject *s)
{
    check_no_outcome(s, "Later", "only builds an F# computation", "Started");
    check_no_outcome(s, "Range", "is an iterator", NULL);
    struct capture *calls = start(s, "arguments", "Later", "");
    struct capture *exceptions = capture_start(s->sidecar, "{'kind':'exceptions'}");
    app_expect(s->app, "Run -1", "0");
    json_t *events = capture_finish(calls);
    assert_int_equal(doc_length(events, ""), 1);
    assert_json_absent(events, "[0].return");
    assert_json_absent(events, "[0].duration_ns");
    assert_place(s, doc_find(capture_finish(exceptions), "[0].caught_in"), "Run", "Run");
}

static void check_fsharp(const char *build)
{
    struct subject s = check_any_language(build, "fs");
    check_fsharp_tasks(&s);
    check_fsharp_computations(&s);
    check_overlapping_tasks(&s);
}

TEST(fsharp_is_followed)
{
    SKIP_IF_EMULATED("use for the SDK's FSharp.Core, which is compiled for x86-64");
    check_fsharp("fs");
    check_fsharp("fs_8_debug");
    check_fsharp("fs_same_stripped");
}

TEST(fsharp_without_state_machines_is_followed)
{
    SKIP_IF_EMULATED("use for the SDK's FSharp.Core, which is compiled for x86-64");
    check_fsharp("fs_debug");
    check_fsharp("fs_debug_odd_stripped");
}

TEST(a_condition_on_the_outcome_names_the_methods_that_have_none)
{
    struct subject s = subject_start("cs", "cs");
    struct capture *capture =
        capture_start(s.sidecar, "{'methods':['Till.Count','Till.Sum'],'when':'$duration > 0ms'}");
    assert_contains(doc_dump(doc_find(capture->doc, "warnings")),
                    "$duration is never known for Till.Count");
    app_expect(s.app, "Sum 3", "3");
    assert_json_has(capture_finish(capture), "", "[{'method':'Till.Sum'}]");
    assert_contains(
        capture_refused(s.sidecar, 400, "{'methods':'Till.Count','when':'$exception != null'}"),
        "use machines_cs!Till.Sum(int)");
    assert_contains(capture_refused(s.sidecar, 400,
                                    "{'kind':'trace','methods':'Till.Rows','when':'$return > 1'}"),
                    "use machines_cs!Till.Read(int, int)");

    capture = capture_start(s.sidecar, "{'methods':'Rows.MoveNextAsync','when':'$duration > 0ms'}");
    app_expect(s.app, "Read 1 -1", "-1");
    assert_json_has(capture_finish(capture), "",
                    "[{'return':true},{'exception':{'type':'System.FormatException'}}]");
}

E2E_MAIN(e2e_test(csharp_is_followed), e2e_test(obfuscated_csharp_is_followed),
         e2e_test(visual_basic_is_followed), e2e_test(fsharp_is_followed),
         e2e_test(fsharp_without_state_machines_is_followed),
         e2e_test(a_condition_on_the_outcome_names_the_methods_that_have_none))

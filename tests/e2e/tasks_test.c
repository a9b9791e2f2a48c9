/* A call has its true outcome and its own time, whoever makes its task and wherever its work runs.
 * The C# is in tests/apps/tasks. On .NET 11 it is compiled as runtime-async. */
#include "tests/support/e2e.h"
#include "tests/support/prepared.h"
#include "tests/support/schema.h"
#include "tests/support/tree.h"

#include <stdlib.h>

#define UNLIMITED "'max_events':100000,'max_per_second':100000"

static struct app *start(const char *const *environment)
{
    return app_start(fixture_runtime >= 11 ? "tasks_11" : "tasks", .environment = environment);
}

static json_t *named(json_t *events, const char *name)
{
    return doc_select(events, "", "{'arguments':{'name':'%s'}}", name);
}

static void check_outcome(json_t *event, json_t *seen, bool is_timed)
{
    json_t *outcome = doc_find(seen, "outcome");
    assert_doc_has(event, outcome);
    assert_json_absent(event, "unfinished");
    assert_int_equal(doc_find(event, "return") != NULL, doc_find(outcome, "return") != NULL);
    assert_int_equal(doc_find(event, "exception") != NULL, doc_find(outcome, "exception") != NULL);
    assert_in_range(doc_integer(event, "duration_ns"), is_timed ? doc_integer(seen, "least") : 1,
                    doc_integer(seen, "most"));
}

/* The app's clock counts our compilations in the first run, so only the second has a least time. */
static void check_outcomes(struct app *app)
{
    struct sidecar *sidecar = sidecar_start(app);
    json_t *openapi = sidecar_get(sidecar, "/v1/openapi.json");
    struct capture *capture = capture_start(sidecar, "{'methods':'Forward.*'}");
    struct capture *chosen = capture_start(
        sidecar, "{'methods':['Forward.Of','Forward.Value'],'select':['name'],'when':'$return == "
                 "301 || $return == 14 || $exception.Message == \\\"A task was canceled.\\\"'}");
    json_t *runs[] = {doc_parse(app_ask(app, "Outcomes")), doc_parse(app_ask(app, "Outcomes"))};
    json_t *events = capture_finish(capture);
    size_t count = doc_length(runs[0], "");
    assert_int_equal(doc_length(events, ""), 2 * count);
    for (size_t i = 0; i < 2 * count; i++) {
        json_t *event = json_array_get(events, i);
        json_t *seen = i < count ? json_array_get(runs[0], i) : json_array_get(runs[1], i - count);
        assert_json(event, "arguments.name", "'%s'", doc_text(seen, "name"));
        check_outcome(event, seen, i >= count);
        schema_check(openapi, "ArgumentsEvent", event);
    }
    assert_json(named(events, "channel"), "until_awaited", "true");
    assert_json_absent(named(events, "value of a task"), "until_awaited");
    assert_json_has(capture_finish(chosen), "",
                    "[{'selected':{'name':'cancelled'}},{'selected':{'name':'continued'}},"
                    "{'selected':{'name':'pooled'}},{},{},{}]");
}

TEST(a_returned_task_has_the_outcome_that_awaiting_it_gives)
{
    check_outcomes(start(NULL));
}

TEST(a_returned_task_has_its_outcome_where_all_code_is_optimized)
{
    struct app *app = start(LIST("DOTNET_TieredCompilation=0", "DOTNET_ReadyToRun=0"));
    app_ask(app, "Outcomes");
    check_outcomes(app);
}

static void check_tasks_stay_the_same(struct app *app, struct sidecar *sidecar)
{
    const char *habits = "same True, inline True, null True, unobserved 1, kept False";
    app_expect(app, "Sameness", habits);
    struct capture *capture =
        capture_start(sidecar, "{'methods':['Forward.*','Source.GetResult']}");
    app_expect(app, "Sameness", habits);
    app_expect(app, "Secrets", "hunter2!?");
    app_expect(app, "Unfollowable", "4");
    app_ask(app, "Abandon");
    json_t *events = capture_finish(capture);
    app_expect(app, "Sameness", habits);

    assert_json(named(events, "unobserved"), "exception.message", "'nobody looks'");
    assert_json_has(named(events, "null"), "return", "{'$cut':'unreadable'}");
    assert_json(named(events, "never"), "unfinished", "true");
    assert_json(named(events, "dropped"), "end_unseen", "true");
    assert_json(named(events, "dropped too"), "end_unseen", "true");
    assert_json(named(events, "kept"), "return", "5");
    assert_json(named(events, "kept inside"), "return", "5");
    assert_json(named(events, "boxed"), "end_unseen", "true");
    assert_json_absent(named(events, "boxed"), "duration_ns");
    assert_json_absent(named(events, "boxed"), "return");
    doc_select(events, "", "{'signature':'GetResult(short token)','return':'2'}");
    size_t secret_count = 0;
    for (size_t i = 0; i < doc_length(events, ""); i++) {
        json_t *event = json_array_get(events, i);
        if (strstr(doc_text(event, "method"), "Password")) {
            assert_json(event, "return", "{'$cut':'redacted'}");
            secret_count++;
        }
    }
    assert_int_equal(secret_count, 4);
}

static void check_races(struct app *app, struct sidecar *sidecar)
{
    const long calls = fixture_size(3000, 40000), waiters = 500;
    const char *request =
        "{'methods':['Forward.Number','Forward.Read'],'select':['id','$return']," UNLIMITED "}";
    struct capture *capture = capture_start(sidecar, "%s", request);
    app_expect(app, textf("Race %ld", calls), textf("%ld", 3 * calls * (calls - 1)));
    json_t *events = capture_finish(capture);
    assert_int_equal(doc_length(events, ""), 2 * calls);
    for (long i = 0; i < 2 * calls; i++) {
        json_t *selected = doc_find(json_array_get(events, i), "selected");
        assert_int_equal(doc_integer(selected, "$return"), 3 * doc_integer(selected, "id"));
    }

    capture = capture_start(sidecar, "%s", request);
    app_ask(app, "Share %ld", waiters);
    events = capture_finish(capture);
    assert_int_equal(doc_length(events, ""), waiters);
    for (long i = 0; i < waiters; i++)
        assert_json(json_array_get(events, i), "selected", "{'id':%ld,'$return':42}", i);
}

/* Together they are more than the calls that can be open at once. */
static void check_calls_that_never_end_are_forgotten(struct app *app, struct sidecar *sidecar)
{
    for (int round = 0; round < 3; round++) {
        struct capture *capture = capture_start(
            sidecar, "{'methods':'Habits.Forever','max_events':1,'keep_counting':true}");
        app_ask(app, "Hang 9000");
        capture_finish(capture);
        assert_int_equal(doc_integer(doc_select(capture_report(capture), "methods",
                                                "{'method':'Tasks.Habits.Forever'}"),
                                     "in_flight"),
                         9000);
    }
}

TEST(the_apps_tasks_stay_as_they_are_and_no_end_is_lost)
{
    struct app *app = start(NULL);
    struct sidecar *sidecar = sidecar_start(app);
    check_tasks_stay_the_same(app, sidecar);
    check_races(app, sidecar);
    check_calls_that_never_end_are_forgotten(app, sidecar);
}

static void check_exceptions(const char *const *environment, const char *engine)
{
    static const char *const names[] = {"plain",     "often",    "nested",
                                        "static",    "callee",   "reflection",
                                        "recovered", "replaced", "replaced+more"};
    struct app *app = start(environment);
    struct capture *capture =
        capture_start(sidecar_start(app), "{'methods':'Unwinding.Leave','engine':'%s'}", engine);
    const char *caught[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        caught[i] = app_ask(app, "Unwind %s", names[i]);
    app_expect(app, "Unwind deep", "first");
    json_t *events = capture_finish(capture);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_json(named(events, names[i]), "exception.message", "'%s'", caught[i]);
    json_t *deep = doc_find(named(events, "deep"), "exception");
    assert_json_has(deep, "", "%s",
                    doc_find(deep, "$cut") ? "{'$cut':'unreadable'}" : "{'message':'first'}");
}

TEST(an_event_has_the_exception_that_left_the_method)
{
    check_exceptions(NULL, "rejit");
    check_exceptions(LIST("DOTNET_TieredCompilation=0"), "rejit");
    if (ARCH_HAS_HOOKS)
        check_exceptions(prepared_variables(fixture_folder("prepared")), "elt");
}

/* Trees */

static struct capture *trace(struct sidecar *sidecar, const char *root, const char *more)
{
    return capture_start(sidecar, "{'kind':'trace','methods':'Trees.%s'%s}", root, more);
}

static void check_waits_are_on_the_query(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture = trace(sidecar, "Handle", "");
    app_ask(app, "Tree Handle");
    int64_t waited_ns = strtoll(app_ask(app, "Tree Handle"), NULL, 10);
    json_t *tree = doc_find(capture_finish(capture), "[1].tree");
    assert_tree(tree, "", "Handle:1(Query:1 Leaf:1)");
    assert_in_range(doc_integer(tree, "children[0].total_ns"), waited_ns,
                    doc_integer(tree, "total_ns"));
    assert_json_absent(tree, "children[0].incomplete");

    capture = capture_start(sidecar, "{'kind':'trace','methods':'Habits.Unfollowable'}");
    app_expect(app, "Unfollowable", "4");
    assert_json_has(capture_finish(capture), "[0].tree.children[0]",
                    "{'method':'Tasks.Forward.Value','incomplete':true}");
    assert_contains(capture_report_as(capture, "text"), "(incomplete");
}

static json_t *tree_of(struct app *app, struct capture *capture, const char *root)
{
    app_ask(app, "Tree %s", root);
    return doc_find(capture_finish(capture), "[0].tree");
}

static void check_work_sent_elsewhere(struct app *app, struct sidecar *sidecar)
{
    assert_tree(tree_of(app, trace(sidecar, "Offload", ""), "Offload"), "",
                "Offload:1(lambda-0:1(Leaf:1 Shared:1) lambda-1:1(Step:1(Leaf:1)))");
    assert_tree(tree_of(app, trace(sidecar, "Spread", ""), "Spread"), "",
                "Spread:1(lambda-0:500(Leaf:500))");
    assert_tree(tree_of(app, trace(sidecar, "Recover", ""), "Recover"), "",
                "Recover:1(Fail:1(Leaf:1) Leaf:1 Pause:1 Step:1(Leaf:1) Shared:1)");

    struct capture *capture =
        capture_start(sidecar, "{'kind':'trace','methods':['Trees.Launch','Trees.Spread']}");
    app_ask(app, "Tree Launch");
    assert_tree(capture_finish(capture), "[1].tree", "Spread:1(lambda-0:500(Leaf:500))");

    capture = trace(sidecar, "Queue", "");
    assert_tree(tree_of(app, capture, "Queue"), "", "Queue:1");
    assert_contains(doc_text(doc_select(capture->doc, "callees", "{'left_out':1}"), "method"),
                    "lambda");
    assert_contains(doc_dump(doc_find(capture->doc, "warnings")), "in no tree");
}

static void check_strangers(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture = trace(sidecar, "Signal", ",'callees':0,'include':'Trees.Shared'");
    assert_tree(tree_of(app, capture, "Signal"), "", "Signal:1(Shared:2)");
    capture = trace(sidecar, "Post", "");
    assert_tree(tree_of(app, capture, "Post"), "", "Post:1(Shared:1)");
    doc_select(capture->doc, "callees", "{'method':'Tasks.Trees.Shared','left_out':1}");

    enum {
        REQUESTS = 40
    };
    capture = trace(sidecar, "Request", "");
    app_expect(app, textf("Crowd %d", REQUESTS), textf("%d", REQUESTS * (REQUESTS + 2)));
    json_t *events = capture_finish(capture);
    for (int n = 1; n <= REQUESTS; n++)
        assert_tree(doc_select(events, "", "{'arguments':{'n':%d}}", n), "tree",
                    textf("Request:1(lambda-0:%d(Leaf:%d) Step:%d(Leaf:%d) Shared:1)", n, n, n, n));
}

TEST(a_tree_has_its_own_requests_work_and_no_others)
{
    struct app *app = start(NULL);
    struct sidecar *sidecar = sidecar_start(app);
    check_waits_are_on_the_query(app, sidecar);
    check_work_sent_elsewhere(app, sidecar);
    check_strangers(app, sidecar);
}

/* Durations */

/* The app has run this before, so all that its JIT does now is ours. Were that counted, the call
 * would last about as long as the app saw it take. */
static void check_first_call(struct app *app, struct sidecar *sidecar, const char *name,
                             const char *request)
{
    app_ask(app, "FirstCall %s", name);
    struct capture *capture = capture_start(sidecar, "%s", request);
    char *rest;
    int64_t taken_ns = strtoll(app_ask(app, "FirstCall %s", name), &rest, 10);
    int64_t most_ns = taken_ns - strtoll(rest, NULL, 10) / 2;
    json_t *event =
        doc_select(capture_finish(capture), "", "{'method':'Tasks.Compilations.%s'}", name);
    assert_in_range(doc_integer(event, "duration_ns"), 1, most_ns);
    for (json_t *node = doc_find(event, "tree"); node; node = doc_find(node, "children[0]"))
        assert_in_range(doc_integer(node, "total_ns"), 1, most_ns);
}

TEST(a_duration_leaves_our_compilations_out)
{
    struct app *app = start(NULL);
    struct sidecar *sidecar = sidecar_start(app);
    for (int i = 0; i < 2; i++) {
        const char *name = i == 0 ? "Plain" : "Awaited";
        check_first_call(app, sidecar, name,
                         textf("{'kind':'trace','methods':'Compilations.%s'}", name));
        check_first_call(app, sidecar, name, "{'methods':'Compilations.*'," UNLIMITED "}");
    }

    app_ask(app, "FirstCall Overlapped");
    struct capture *capture =
        capture_start(sidecar, "{'kind':'trace','methods':'Compilations.Overlapped'}");
    struct capture *quick =
        capture_start(sidecar, "{'methods':'Compilations.Overlapped','when':'$duration < 95ms'}");
    app_ask(app, "FirstCall Overlapped");
    json_t *event = doc_find(capture_finish(capture), "[0]");
    assert_true(doc_integer(event, doc_find(event, "most_duration_ns")
                                       ? "most_duration_ns"
                                       : "duration_ns") >= 95 * NS_PER_MS);
    assert_json(capture_finish(quick), "", "[]");
}

/* A condition that fails leaves the call off the trail. */
TEST(a_probe_adds_no_allocation_to_an_await)
{
    struct app *app = start(LIST("DOTNET_TieredCompilation=0"));
    app_ask(app, "AwaitAllocations");
    const char *bytes = app_ask(app, "AwaitAllocations");
    capture_start(sidecar_start(app), "{'methods':'Compilations.Sum','when':'count < 0'}");
    app_ask(app, "AwaitAllocations");
    app_expect(app, "AwaitAllocations", bytes);
}

E2E_MAIN(e2e_test(a_returned_task_has_the_outcome_that_awaiting_it_gives),
         e2e_test(a_returned_task_has_its_outcome_where_all_code_is_optimized),
         e2e_test(the_apps_tasks_stay_as_they_are_and_no_end_is_lost),
         e2e_test(an_event_has_the_exception_that_left_the_method),
         e2e_test(a_tree_has_its_own_requests_work_and_no_others),
         e2e_test(a_duration_leaves_our_compilations_out),
         e2e_test(a_probe_adds_no_allocation_to_an_await))

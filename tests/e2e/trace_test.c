/* The kind `trace`. */
#include "tests/support/e2e.h"
#include "tests/support/schema.h"
#include "tests/support/shell.h"
#include "tests/support/tree.h"

#define trace_start(sidecar, fields) capture_start(sidecar, "{'kind':'trace',%s}", fields)

/* The events of one command. */
static json_t *traced(struct app *app, struct sidecar *sidecar, const char *fields,
                      const char *command)
{
    struct capture *capture = trace_start(sidecar, fields);
    app_ask(app, "%s", command);
    return capture_finish(capture);
}

static void check_counts(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture =
        trace_start(sidecar, "'methods':'Plain.Root','max_events':2,'keep_counting':true");
    struct capture *deeper =
        trace_start(sidecar, "'methods':'Plain.Root','callees':3,'max_events':1");
    struct capture *leaves =
        capture_start(sidecar, "{'methods':'Plain.Branch','when':'count == 3'}");
    app_expect(app, "Branches 50 4", "350");
    json_t *events = capture_finish(capture), *report = capture_report(capture);
    assert_int_equal(doc_length(events, ""), 2);
    assert_json_has(events, "[1]",
                    "{'arguments':{'count':4},'tree':{'signature':'Root(int count)','line':37}}");
    assert_tree(events, "[1].tree", "Root:1(Branch:4(Leaf:6(Twig:6)) Leaf:1(Twig:1))");
    assert_int_equal(doc_integer(events, "[1].tree.total_ns"),
                     doc_integer(events, "[1].duration_ns"));
    json_t *root = doc_find(report, "tree.children[0]");
    assert_json_has(report, "tree", "{'method':'[all]','calls':50}");
    assert_tree(doc_select(root, "children", "{'calls':200}"), "",
                "Branch:200(Leaf:300(Twig:300))");
    assert_tree(doc_select(root, "children", "{'calls':50}"), "", "Leaf:50(Twig:50)");
    assert_tree(capture_finish(deeper), "[0].tree",
                "Root:1(Branch:4(Leaf:6(Twig:6)) Leaf:1(Twig:1))");
    assert_int_equal(doc_length(capture_finish(leaves), ""), 50);

    json_t *openapi = sidecar_get(sidecar, "/v1/openapi.json");
    schema_check(openapi, "TraceEvent", doc_find(events, "[0]"));
    schema_check(openapi, "TraceReport", report);

    events = traced(app, sidecar, "'methods':'Plain.Root','callees':1", "Branches 1 3");
    assert_tree(events, "[0].tree", "Root:1(Branch:3(Leaf:3) Leaf:1)");
    events =
        traced(app, sidecar, "'methods':'Plain.Root','callees':0,'include':'Twig'", "Branches 1 3");
    assert_tree(events, "[0].tree", "Root:1(Twig:4)");
    assert_contains(
        capture_refused(sidecar, 404, "{'kind':'trace','methods':'Plain.Root','include':'Twigg'}"),
        "include");
}

static void check_recursion(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture = trace_start(sidecar, "'methods':['Plain.Fibonacci','Plain.Descend']");
    app_expect(app, "Fibonacci 4", "3");
    app_expect(app, "Descend 1000", "1000");
    app_expect(app, "Descend 1", "1");
    json_t *events = capture_finish(capture), *node = doc_find(events, "[1].tree");
    assert_tree(events, "[0].tree", "Fibonacci:1(Fibonacci:2(Fibonacci:4(Fibonacci:2)))");
    for (int depth = 0; depth < 200; depth++)
        node = doc_find(node, "children[0]");
    assert_tree(node, "", "Descend:1([cut]:1)");
    assert_contains(doc_dump(doc_find(capture->doc, "warnings")), "had no room");
    assert_tree(events, "[2].tree", "Descend:1(Descend:1)");
}

static void check_slow_calls(struct app *app, struct sidecar *sidecar)
{
    struct capture *never =
        trace_start(sidecar, "'methods':'Plain.Wait','when':'$duration > 1000s'");
    struct capture *capture =
        trace_start(sidecar, "'methods':'Plain.Wait','when':'$duration > 90ms && ms > 1'");
    app_ask(app, "Sleep 1");
    app_ask(app, "Sleep 80");
    json_t *events = capture_finish(capture), *tree = doc_find(events, "[0].tree");
    assert_json_has(capture->doc, "stats", "{'calls':2,'recorded':1}");
    assert_json(events, "[0].arguments", "{'ms':80}");
    assert_true(doc_integer(tree, "children[0].total_ns") >= 79000000);
    assert_true(doc_integer(tree, "self_ns") >= 19000000);
    assert_int_equal(doc_integer(tree, "self_ns") + doc_integer(tree, "children[0].total_ns"),
                     doc_integer(tree, "total_ns"));
    assert_json(capture_finish(never), "", "[]");
    assert_tree(capture_report(never), "tree", "[all]:0");

    assert_contains(sidecar_get_text(sidecar, "%s/events?format=text", capture->path),
                    " 1  `- Traced.Plain.Nap  Plain.cs:");
    assert_contains(capture_report_as(capture, "folded"),
                    textf("Traced.Plain.Wait;Traced.Plain.Nap %ld\n",
                          doc_integer(tree, "children[0].self_ns")));
}

/* The framework has more methods than fit, and some of them run below the root. */
static void check_too_many_callees(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture = trace_start(
        sidecar, "'methods':'Plain.Dispatch','include':['System.Linq!*','System.Console!*']");
    assert_int_equal(doc_length(capture->doc, "callees"), 1000);
    assert_contains(doc_dump(doc_find(capture->doc, "warnings")), "Only the nearest 1000 callees");
    app_expect(app, "Dispatch", "123");
    assert_json_has(capture_finish(capture), "[0].tree.children[0]",
                    "{'method':'System.Linq.Enumerable.Sum','calls':1}");
}

TEST(a_tree_has_every_call_of_each_callee)
{
    struct app *app = app_start("trace");
    struct sidecar *sidecar = sidecar_start(app);
    check_counts(app, sidecar);
    check_recursion(app, sidecar);
    check_slow_calls(app, sidecar);
    assert_tree(traced(app, sidecar, "'methods':'Plain.Recover'", "Recover"), "[0].tree",
                "Recover:1(Attempt:3(Throw:3 Twig:3) One:1)");
    assert_tree(traced(app, sidecar, "'methods':'Plain.Dispatch'", "Dispatch"), "[0].tree",
                "Dispatch:1(lambda-0:3(Area:2 Area:1(Measure:1)) Apply:1(lambda-1:1) "
                "Numbers:3(One:2) ctor:1 Get:1)");
    check_too_many_callees(app, sidecar);
}

static void check_chains(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture = trace_start(sidecar, "'methods':'Awaits.Chain','callees':3");
    app_expect(app, "Chains 50", "1275");
    json_t *events = capture_finish(capture);
    for (int n = 1; n <= 50; n++)
        assert_tree(doc_select(events, "", "{'arguments':{'n':%d},'return':%d}", n, n), "tree",
                    textf("Chain:1(Link:%d(Pooled:%d(Inner:%d)) After:%d)", n, 2 * n, 2 * n, n));
    assert_tree(doc_select(capture_report(capture), "tree.children[0].children",
                           "{'method':'Traced.Awaits.Link'}"),
                "", "Link:1275(Pooled:2550(Inner:2550))");
}

static void check_continuations(struct app *app, struct sidecar *sidecar)
{
    /* The awaiter runs inside its callee's SetResult, and both inside another root. */
    json_t *events =
        traced(app, sidecar, "'methods':['Awaits.Sequence','Awaits.Open']", "Gated Sequence");
    assert_tree(events, "[0].tree", "Sequence:1(Waiter:1(Inner:1) Inner:1)");
    assert_tree(events, "[1].tree", "Open:1(Before:1 After:1)");

    /* What an unprobed method calls after its await has no parent, though any would be accepted. */
    events = traced(app, sidecar,
                    "'methods':['Awaits.Detour','Awaits.Open'],'callees':0,'include':['Awaits."
                    "Before','Awaits.Waiter','Awaits.Inner']",
                    "Gated Detour");
    assert_tree(events, "[0].tree", "Detour:1(Before:1 Waiter:1(Inner:1))");
    assert_tree(events, "[1].tree", "Open:1(Before:1)");

    /* An unprobed stranger runs inside Open, and calls probed methods. */
    events = traced(app, sidecar, "'methods':['Awaits.Open','Awaits.Errand','Awaits.Foreign']",
                    "Gated Stranger");
    assert_tree(events, "[1].tree", "Errand:1(After:1)");
    assert_tree(events, "[2].tree", "Open:1(Before:1 After:1)");

    /* So does a call of a probed method that belongs to no tree. */
    struct capture *capture =
        trace_start(sidecar, "'methods':'Awaits.Open','include':['Awaits.Waiter','Awaits.Inner']");
    app_ask(app, "Gated Sequence");
    assert_tree(capture_finish(capture), "[0].tree", "Open:1(Before:1 After:1)");
}

/* Their trees are freed only when they end, inside a root whose tree would reuse the nodes. */
static void check_callees_that_outlive_their_root(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture = trace_start(sidecar, "'methods':['Awaits.Abandon','Awaits.Open']");
    app_ask(app, "Abandon 20");
    app_ask(app, "OpenAmongOthers");
    json_t *events = capture_finish(capture);
    assert_tree(events, "[19].tree", "Abandon:1(Waiter:1)");
    assert_json(events, "[19].tree.children[0].running", "1");
    assert_tree(events, "[20].tree", "Open:1(Before:1 After:1)");

    events = traced(app, sidecar, "'methods':'Awaits.Sequence','when':'$duration > 0s'", "Hang");
    assert_json_has(events, "[0]", "{'unfinished':true,'tree':{'children':[{'running':1}]}}");
    assert_tree(events, "[0].tree", "Sequence:1(Waiter:1)");
    assert_tree(traced(app, sidecar, "'methods':'Awaits.Open','include':'Awaits.Waiter'",
                       "OpenAmongOthers"),
                "[0].tree", "Open:1(Before:1 After:1)");
}

TEST(a_tree_follows_await_and_no_call_has_a_wrong_parent)
{
    struct app *app = app_start("trace");
    struct sidecar *sidecar = sidecar_start(app);
    check_chains(app, sidecar);
    check_continuations(app, sidecar);
    check_callees_that_outlive_their_root(app, sidecar);
    assert_tree(traced(app, sidecar, "'methods':'Awaits.Recover'", "Fail"), "[0].tree",
                "Recover:1(Fail:1(Inner:1) After:1)");

    json_t *events =
        traced(app, sidecar, "'methods':'Awaits.Forward','callees':3", "Gated Forward");
    assert_tree(events, "[0].tree", "Forward:1(Relay:1(Waiter:1(Inner:1)))");
    assert_true(doc_integer(events, "[0].tree.children[0].total_ns") >=
                doc_integer(events, "[0].tree.children[0].children[0].total_ns"));

    events = traced(app, sidecar, "'methods':'Awaits.Overlap'", "Overlap");
    assert_tree(events, "[0].tree", "Overlap:1(Pause:8)");
    assert_true(doc_integer(events, "[0].tree.children[0].total_ns") >= 8 * INT64_C(25000000));
}

TEST(the_shops_order_history_makes_a_query_for_each_order)
{
    struct shop *shop = shop_start();
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = shop->tmpdir);
    struct capture *capture = trace_start(
        sidecar, "'methods':'OrderHistory.ListAsync','when':'$duration > 50ms','max_events':1");
    shell_with(sidecar, "curl -f %s/tenants/acme/orders", shop->url);
    capture_await_end(capture);
    json_t *events = capture_finish(capture);
    assert_json(events, "[0].arguments", "{'tenant':'acme'}");
    assert_tree(events, "[0].tree",
                "ListAsync:1(FindNumbersAsync:1(RoundTripAsync:1) LoadAsync:20(RoundTripAsync:20 "
                "ctor:20))");

    const char *text = capture_report_as(capture, "text");
    assert_contains(text, " 20  |- Shop.OrderDatabase.LoadAsync  OrderHistory.cs:");
    assert_contains(
        shell_with(sidecar,
                   "curl --cacert cert.pem -H \"Authorization: Bearer $token\" -o trace.pb.gz "
                   "\"$url%s/report?format=pprof\" && go tool pprof -top -sample_index=calls "
                   "trace.pb.gz 2>&1 "
                   "| awk '{print $1, $6}'",
                   capture->path),
        "20 Shop.OrderDatabase.LoadAsync\n");
}

E2E_MAIN(e2e_test(a_tree_has_every_call_of_each_callee),
         e2e_test(a_tree_follows_await_and_no_call_has_a_wrong_parent),
         e2e_test(the_shops_order_history_makes_a_query_for_each_order))

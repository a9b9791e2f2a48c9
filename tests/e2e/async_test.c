/* Async methods show their awaited outcome, and behave as they do without a probe. The C# is in
 * tests/apps/shapes. */
#include "tests/support/e2e.h"
#include "tests/support/rig.h"

#include <stdlib.h>

static json_t *method_status(struct capture *capture, const char *method)
{
    return doc_select(capture->doc, "methods", "{'method':'Shapes.%s'}", method);
}

static void check_ending(json_t *event, const char *ending, bool has_result)
{
    assert_json(event, "arguments", "{'ending':'%s'}", ending);
    assert_json_absent(event, "unfinished");
    assert_true(doc_integer(event, "duration_ns") > 0);
    bool throws = strncmp(ending, "Throws", strlen("Throws")) == 0;
    if (throws || strcmp(ending, "Cancelled") == 0) {
        assert_json_has(event, "exception", "{'type':'System.%s','message':'%s'}",
                        throws ? "FormatException" : "OperationCanceledException", ending);
        assert_json_absent(event, "return");
        return;
    }
    assert_json_absent(event, "exception");
    if (has_result)
        assert_json(event, "return", "'%s'", ending);
    else
        assert_json_absent(event, "return");
}

static void check_builders(struct rig rig)
{
    static const char *const methods[] = {
        "OfTask", "OfTaskOfText", "OfValueTask", "OfValueTaskOfText",
        "OfPool", "OfPoolOfText", "OfVoid"};
    static const char *const endings[] = {"AtOnce", "Later", "ThrowsAtOnce", "ThrowsLater",
                                          "Cancelled"};
    json_t *events = rig_probe_unchanged(rig, "RunBuilders", "'Shapes.Builders.*'");
    assert_int_equal(doc_length(events, ""), COUNT_OF(methods) * COUNT_OF(endings));
    for (size_t i = 0; i < COUNT_OF(methods) * COUNT_OF(endings); i++) {
        const char *method = methods[i / COUNT_OF(endings)];
        json_t *event = json_array_get(events, i);
        assert_json(event, "method", "'Shapes.Builders.%s'", method);
        check_ending(event, endings[i % COUNT_OF(endings)], strstr(method, "OfText"));
    }
}

static void check_generics(struct rig rig)
{
    json_t *events = rig_probe_unchanged(rig, "RunGenericAwaits", "'Shapes.GenericAwaits.*'");
    assert_json_has(events, "[1]",
                    "{'arguments':{'other':{'X':1}},'return':{'Item1':'held','Item2':{'Y':2}}}");
    assert_json_has(events, "[2]",
                    "{'arguments':{'other':'two'},'return':{'Item1':'held','Item2':'two'}}");
    assert_int_equal(doc_length(events, ""), 13);
    for (size_t i = 3; i < 13; i++) {
        json_t *event = json_array_get(events, i);
        assert_json(event, "return", "%s", doc_dump(doc_find(event, "arguments.value")));
    }
    assert_json(events, "[4].return", "5");
    assert_json_has(events, "[12].return", "{'A':9,'C':'text'}");
}

static void check_odd_awaiters(struct rig rig)
{
    json_t *events = rig_probe_unchanged(rig, "RunOddAwaiters", "'Shapes.OddAwaiters.*'");
    assert_json(rig_call_of(events, "OddAwaiters.Inline"), "return", "1");
    assert_json(rig_call_of(events, "OddAwaiters.InlineThenLater"), "return", "2");
    assert_json(rig_call_of(events, "OddAwaiters.InlineThenCalls"), "return", "3");
    assert_json_absent(rig_call_of(events, "OddAwaiters.Waits"), "unfinished");
    assert_json(rig_call_of(events, "OddAwaiters.OwnBuilder"), "return", "42");
    for (int depth = 0; depth <= 2; depth++)
        assert_json(doc_select(events, "", "{'arguments':{'depth':%d}}", depth), "return", "%d",
                    depth * 10);
}

static void check_overlapping_calls(struct rig rig)
{
    enum {
        CHAINS = 20,
        LENGTH = 100,
        CALLS = CHAINS * LENGTH
    };
    struct capture *capture = capture_start(
        rig.sidecar,
        "{'methods':'Shapes.Overlapping.*','max_events':10000,'max_per_second':10000}");
    assert_string_equal(app_ask(rig.app, "RunOverlapping %d %d", CHAINS, LENGTH),
                        textf("%d", 3 * CALLS * (CALLS - 1) / 2));
    json_t *events = capture_finish(capture);
    assert_int_equal(doc_length(events, ""), 2 * CALLS);
    for (size_t i = 0; i < 2 * CALLS; i++) {
        json_t *event = json_array_get(events, i);
        int factor = strstr(doc_text(event, "method"), "Outer") ? 3 : 2;
        assert_int_equal(doc_integer(event, "return"), factor * doc_integer(event, "arguments.id"));
    }
}

/* The app's Stopwatch counts nanoseconds. */
static void check_duration(struct rig rig)
{
    struct capture *capture = capture_start(rig.sidecar, "{'methods':'Awaits.Timed'}");
    char *rest;
    long long inside_ns = strtoll(app_ask(rig.app, "RunTimed"), &rest, 10);
    json_t *events = capture_finish(capture);
    assert_int_equal(doc_integer(events, "[0].return"), inside_ns);
    assert_in_range(doc_integer(events, "[0].duration_ns"), inside_ns, strtoll(rest, NULL, 10));
}

static void check_trace_id(struct rig rig)
{
    struct capture *capture = capture_start(rig.sidecar, "{'methods':'Awaits.Traced'}");
    const char *trace_id = app_ask(rig.app, "RunTraced");
    json_t *events = capture_finish(capture);
    assert_json_absent(events, "[0].trace_id");
    assert_json(events, "[1].trace_id", "'%s'", trace_id);
}

static void assert_ids_from(json_t *events, int first, int count)
{
    assert_int_equal(doc_length(events, ""), count);
    for (int id = first; id < first + count; id++)
        doc_select(events, "", "{'arguments':{'id':%d}}", id);
}

/* Calls 0 to 99 begin before any probe, 100 to 199 under a capture that ends while they are
 * suspended, 200 to 299 between captures, and 300 to 399 under one that sees them all complete. */
static void check_probes_come_and_go_while_calls_are_suspended(struct rig rig)
{
    const char *request = "{'methods':'Suspended.Using','max_events':1000}";
    app_ask(rig.app, "StartCalls 100");
    struct capture *capture = capture_start(rig.sidecar, "%s", request);
    app_ask(rig.app, "StartCalls 100");
    app_ask(rig.app, "FinishWork");
    json_t *events = capture_finish(capture);
    assert_ids_from(events, 100, 100);
    for (size_t i = 0; i < 100; i++) {
        assert_json(json_array_get(events, i), "unfinished", "true");
        assert_json_absent(json_array_get(events, i), "return");
    }

    app_ask(rig.app, "StartCalls 100");
    capture = capture_start(rig.sidecar, "%s", request);
    app_ask(rig.app, "StartCalls 100");
    app_expect(rig.app, "FinishDisposal", textf("%d 400", 399 * 400));
    events = capture_finish(capture);
    assert_ids_from(events, 300, 100);
    for (size_t i = 0; i < 100; i++) {
        json_t *event = json_array_get(events, i);
        assert_int_equal(doc_integer(event, "return"), 2 * doc_integer(event, "arguments.id"));
    }
}

static void check_all(struct app *app)
{
    struct rig rig = rig_for(app);
    check_builders(rig);
    check_generics(rig);
    check_odd_awaiters(rig);
    check_overlapping_calls(rig);
    check_duration(rig);
    check_trace_id(rig);
    check_probes_come_and_go_while_calls_are_suspended(rig);
}

TEST(awaited_outcomes_are_right_at_the_first_tier)
{
    check_all(app_start("shapes"));
}

TEST(awaited_outcomes_are_right_when_optimized)
{
    check_all(app_start("shapes", .environment = LIST("DOTNET_TieredCompilation=0")));
}

/* There a state machine is a class, not a struct. */
TEST(awaited_outcomes_are_right_in_a_debug_build)
{
    check_all(app_start("shapes_debug"));
}

static void assert_entry_only(struct capture *capture, const char *method, const char *reason)
{
    assert_json(method_status(capture, method), "state", "'entry_only'");
    assert_contains(doc_text(method_status(capture, method), "reason"), reason);
}

TEST(iterators_and_forwarded_tasks_stay_as_they_are)
{
    struct rig rig = rig_for(app_start("shapes"));
    const char *forwarded = app_ask(rig.app, "RunForwarding");
    app_expect(rig.app, "RunUnobserved", "2");
    struct capture *capture = capture_start(
        rig.sidecar, "{'methods':['Shapes.EntryOnly.*','Suspended.Fails','OfPoolOfText']}");
    assert_json(method_status(capture, "EntryOnly.Forward"), "state", "'armed'");
    assert_entry_only(capture, "EntryOnly.Count", "iterator");
    assert_entry_only(capture, "EntryOnly.CountLater", "iterator");
    assert_entry_only(capture, "EntryOnly.Custom", "custom async builder");

    app_expect(rig.app, "RunForwarding", forwarded);
    app_expect(rig.app, "RunIterators", "16 kept");
    app_expect(rig.app, "RunUnobserved", "2");
    json_t *events = capture_finish(capture);
    doc_select(events, "", "{'arguments':{'task':null}}");
    check_ending(rig_call_of(events, "EntryOnly.ForwardPooled"), "Later", true);
    assert_json(rig_call_of(events, "EntryOnly.CountLater"), "arguments", "{'limit':4}");
    assert_json(rig_call_of(events, "EntryOnly.Custom"), "arguments", "{'value':5}");
    json_t *iterator = rig_call_of(events, "EntryOnly.Count");
    assert_json(iterator, "arguments", "{'limit':3}");
    assert_json_absent(iterator, "return");
    assert_json_absent(iterator, "duration_ns");
    assert_json_absent(iterator, "unfinished");
    app_expect(rig.app, "RunForwarding", forwarded);
}

TEST(calls_that_are_suspended_when_the_app_dies_are_unfinished)
{
    struct rig rig = rig_for(app_start("shapes"));
    struct capture *capture = capture_start(rig.sidecar, "{'methods':'Suspended.Using'}");
    app_ask(rig.app, "StartCalls 3");
    app_kill(rig.app);
    assert_json(capture_await_end(capture), "end_reason", "'process_exited'");
    json_t *events = capture_events(capture, "");
    assert_ids_from(events, 0, 3);
    assert_json_has(events, "", "[{'unfinished':true},{'unfinished':true},{'unfinished':true}]");
}

E2E_MAIN(e2e_test(awaited_outcomes_are_right_at_the_first_tier),
         e2e_test(awaited_outcomes_are_right_when_optimized),
         e2e_test(awaited_outcomes_are_right_in_a_debug_build),
         e2e_test(iterators_and_forwarded_tasks_stay_as_they_are),
         e2e_test(calls_that_are_suspended_when_the_app_dies_are_unfinished))

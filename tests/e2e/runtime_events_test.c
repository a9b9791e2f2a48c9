/* The kinds `allocations` and `contention`, against what the runtime itself counts. */
#include "tests/support/e2e.h"
#include "tests/support/schema.h"

#define assert_within_percent(measured, truth, percent)                                            \
    assert_in_range(measured, (truth) * (100 - (percent)) / 100, (truth) * (100 + (percent)) / 100)

static json_t *final_report(struct capture *capture, const char *schema)
{
    assert_json_has(capture_stop(capture), "", "{'state':'done','stats':{'dropped':0}}");
    json_t *report = capture_report(capture);
    schema_check(sidecar_get(capture->sidecar, "/v1/openapi.json"), schema, report);
    return report;
}

/* The sum over the outermost nodes of this method; of one line, unless that is 0. */
static int64_t weight_of(const json_t *node, const char *method, int64_t line, const char *weight)
{
    if (strcmp(json_string_value(json_object_get(node, "method")), method) == 0 &&
        (line == 0 || json_integer_value(json_object_get(node, "line")) == line))
        return json_integer_value(json_object_get(node, weight));
    const json_t *children = json_object_get(node, "children");
    int64_t sum = 0;
    for (size_t i = 0; i < json_array_size(children); i++)
        sum += weight_of(json_array_get(children, i), method, line, weight);
    return sum;
}

static void check_allocations(struct app *app, struct capture *capture)
{
    /* Random samples need more bytes: 10,000 of them have a standard deviation of 1%. */
    json_t *truth = doc_parse(app_ask(app, "Allocate %d", fixture_runtime >= 10 ? 400 : 20));
    json_t *report = final_report(capture, "AllocationsReport"), *tree = doc_find(report, "tree");
    int64_t buffers = doc_integer(truth, "buffers"), lists = doc_integer(truth, "lists");
    assert_within_percent(doc_integer(report, "total_bytes"), doc_integer(truth, "total"), 5);
    assert_json(report, "types[0].type", "'byte[]'");
    assert_json(report, "types[1].type", "'System.Collections.Generic.List<string>'");
    assert_within_percent(doc_integer(report, "types[0].bytes"), buffers, 5);
    assert_within_percent(doc_integer(report, "types[1].bytes"), lists, 5);
    assert_within_percent(weight_of(tree, "Events.MakeBuffers", 0, "bytes"), buffers, 5);
    assert_within_percent(weight_of(tree, "Events.MakeLists", 0, "bytes"), lists, 5);
    assert_json(report, "lines[0].method", "'Events.MakeBuffers'");
    assert_contains(capture_report_as(capture, "text"), "Events.MakeLists  Allocating.cs:");
    assert_contains(capture_report_as(capture, "folded"), "Events.Allocate;Events.MakeBuffers");
    assert_memory_equal(capture_report_as(capture, "pprof"), "\x1f\x8b", 2);
}

static void check_contention(struct app *app, struct capture *capture)
{
    json_t *truth = doc_parse(app_ask(app, "Contend 4 60"));
    json_t *report = final_report(capture, "ContentionReport"), *tree = doc_find(report, "tree");
    int64_t count = doc_integer(truth, "count"), line = doc_integer(truth, "line");
    assert_true(count > 50);
    assert_in_range(doc_integer(report, "count"), count - count / 50, count + count / 50);
    assert_within_percent(weight_of(tree, "Events.WriteLedger", line, "count"), count, 5);
    /* The app's figure includes the spinning before each wait, which a busy machine draws out. */
    assert_in_range(weight_of(tree, "Events.WriteLedger", line, "total_ns"), count * 100000,
                    doc_integer(truth, "waited_ns"));
    assert_json_has(report, "lines[0]", "{'method':'Events.WriteLedger','line':%d}", (int)line);
    assert_contains(capture_report_as(capture, "text"), "Events.WriteLedger  Contending.cs:");
    assert_contains(capture_report_as(capture, "folded"), ";Events.WriteLedger");
    assert_memory_equal(capture_report_as(capture, "pprof"), "\x1f\x8b", 2);
}

static void check_endless_wait(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture = capture_start(sidecar, "{'kind':'contention'}");
    const char *blocked_count = app_ask(app, "Block");
    json_t *report = final_report(capture, "ContentionReport");
    assert_json(report, "unfinished", "%s", blocked_count);
    assert_lacks(capture_report_as(capture, "folded"), "EventSource");
    assert_true(weight_of(doc_find(report, "tree"), "Events.WaitForever", 0, "total_ns") > 0);
}

TEST(allocations_and_waits_are_those_that_the_runtime_counts)
{
    struct app *app = app_start("events");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *brief = capture_start(sidecar, "{'kind':'allocations'}");
    struct capture *allocations = capture_start(sidecar, "{'kind':'allocations'}");
    struct capture *contention = capture_start(sidecar, "{'kind':'contention'}");
    /* No capture's end takes anything from another. */
    capture_stop(brief);
    check_contention(app, contention);
    check_allocations(app, allocations);
    check_endless_wait(app, sidecar);

    assert_json(sidecar_get(sidecar, "/v1/processes/default/masks"), "high", "'0x00000000'");
    assert_json(sidecar_call(sidecar, 200, "POST", "/v1/processes/default/detach", NULL), "mode",
                "'none'");
    check_allocations(app, capture_start(sidecar, "{'kind':'allocations'}"));
}

static void await_storm(struct app *app)
{
    int64_t before = doc_integer(doc_parse(app_ask(app, "StormRounds")), "");
    wait_until(doc_integer(doc_parse(app_ask(app, "StormRounds")), "") > before + 10);
}

TEST(captures_come_and_go_while_their_events_are_raised)
{
    static const char *const kinds[] = {"exceptions", "allocations", "contention"};
    struct app *app = app_start("events");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *captures[COUNT_OF(kinds)];
    app_expect(app, "Storm", "ok");
    for (int round = 0; round < fixture_size(6, 200); round++) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            captures[i] = capture_start(sidecar, "{'kind':'%s'}", kinds[i]);
        await_storm(app);
        assert_true(json_array_size(capture_finish(captures[0])) > 0);
        if (round % 3 == 2)
            sidecar_call(sidecar, 200, "POST", "/v1/processes/default/detach", NULL);
        for (size_t i = 1; i < COUNT_OF(kinds); i++)
            assert_json(capture_stop(captures[i]), "state", "'done'");
    }
    /* The app must also be able to exit under them. */
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        capture_start(sidecar, "{'kind':'%s'}", kinds[i]);
    app_expect(app, "Calm", "ok");
    app_stop(app);
}

static bool holds_no_session(struct sidecar *sidecar)
{
    return strcmp(doc_text(sidecar_get(sidecar, "/v1/processes/default/masks"), "high"),
                  "0x00000000") == 0;
}

/* Users come to a hung app, and it may hang in any place. */
TEST(an_app_stuck_in_an_event_listener_does_not_stall_the_profiler)
{
    struct app *app = app_start("events");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *contention = capture_start(sidecar, "{'kind':'contention'}");
    app_expect(app, "StickListener", "ok");
    assert_json(capture_stop(contention), "state", "'done'");
    assert_contains(capture_refused(sidecar, 409, "{'kind':'allocations'}"), "EventListener");
    json_t *refusal = sidecar_call(sidecar, 409, "POST", "/v1/processes/default/detach", NULL);
    assert_contains(doc_text(refusal, "detail"), "EventListener");
    struct capture *dump = capture_start(sidecar, "{'kind':'stacks'}");
    capture_await_end(dump);
    assert_contains(capture_report_as(dump, "text"), "StuckListener.OnEventSourceCreated");

    app_expect(app, "FreeListener", "ok");
    wait_until(holds_no_session(sidecar));
    check_allocations(app, capture_start(sidecar, "{'kind':'allocations'}"));
    sidecar_call(sidecar, 200, "POST", "/v1/processes/default/detach", NULL);
}

E2E_MAIN(e2e_test(allocations_and_waits_are_those_that_the_runtime_counts),
         e2e_test(captures_come_and_go_while_their_events_are_raised),
         e2e_test(an_app_stuck_in_an_event_listener_does_not_stall_the_profiler))

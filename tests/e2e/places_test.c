/* Whether exceptions, frames and allocations are put where they belong. */
#include "tests/support/e2e.h"

struct scene {
    struct app *app;
    struct sidecar *sidecar;
};

static struct scene begin(void)
{
    struct app *app = app_start("places");
    return (struct scene){app, sidecar_start(app)};
}

static void callers_of_one_throw_are_apart(struct scene scene)
{
    struct capture *capture = capture_start(scene.sidecar, "{'kind':'exceptions'}");
    const char *trace_id = app_ask(scene.app, "ParseBadly");
    assert_json_has(capture_finish(capture), "[2]", "{'trace_id':'%s'}", trace_id);
    assert_json_has(capture_report(capture), "groups",
                    "[{'count':2,'called_from':{'method':'Program.ReadSize'}},"
                    "{'count':1,'called_from':{'method':'Program.ReadAge'}}]");
}

static void a_catch_that_keeps_it_for_later_is_not_the_last(struct scene scene)
{
    struct capture *capture = capture_start(scene.sidecar, "{'kind':'exceptions'}");
    app_expect(scene.app, "Shield", "ok");
    json_t *events = capture_finish(capture);
    assert_json_has(events, "", "[{'caught_in':{'method':'Program.Shield'}}]");
    assert_json_absent(events, "[0].trace_id");
    assert_json_absent(events, "[0].unhandled");
}

/* The frames from one method to another, with a star for each that is marked as inlined. */
static const char *frames_between(json_t *events, const char *thread, const char *inner,
                                  const char *outer)
{
    json_t *stack = doc_find(doc_select(events, "", "{'thread':{'name':'%s'}}", thread), "stack");
    json_t *frame;
    const char *all = "";
    size_t index;
    json_array_foreach (stack, index, frame) {
        const char *method = doc_text(frame, "method");
        if (strstr(method, outer))
            break;
        all = strstr(method, inner)
                  ? ""
                  : textf("%s%s%s ", all, method, json_object_get(frame, "inlined") ? "*" : "");
    }
    return all;
}

static void frames_are_put_back_only_where_there_is_one_way(struct scene scene)
{
    app_expect(scene.app, "Park", "ok");
    struct capture *capture = capture_start(scene.sidecar, "{'kind':'stacks'}");
    capture_await_end(capture);
    json_t *events = capture_events(capture, "");
    assert_string_equal(frames_between(events, "one", "Block", "OneWay"),
                        "Program.WriteLedger* Program.Reserve* ");
    assert_string_equal(frames_between(events, "two", "Block", "TwoWays"), "Program.Choose* ");
    assert_string_equal(frames_between(events, "generated", "Slim.Wait", "ThroughGeneratedCode"),
                        "[generated code, or a delegate] ");
    assert_contains(capture_report_as(capture, "text"), "(inlined)");
}

/* About 1,000 samples of each have a standard deviation of 3%. */
static void shares_are_right_or_said_to_be_unsure(struct scene scene)
{
    struct capture *capture = capture_start(scene.sidecar, "{'kind':'allocations'}");
    app_expect(scene.app, "AllocateInStep", "ok");
    const char *warnings = doc_dump(doc_find(capture_stop(capture), "warnings"));
    if (fixture_runtime < 10) {
        assert_contains(warnings, "can be skewed");
        return;
    }
    assert_string_equal(warnings, "[]");
    json_t *report = capture_report(capture);
    assert_in_range(doc_integer(doc_select(report, "types", "{'type':'Row'}"), "bytes"), 100000000,
                    140000000);
    assert_in_range(doc_integer(doc_select(report, "types", "{'type':'byte[]'}"), "bytes"),
                    100000000, 140000000);
}

TEST(things_are_put_where_they_happened)
{
    struct scene scene = begin();
    callers_of_one_throw_are_apart(scene);
    a_catch_that_keeps_it_for_later_is_not_the_last(scene);
    frames_are_put_back_only_where_there_is_one_way(scene);
    shares_are_right_or_said_to_be_unsure(scene);
}

static void die(const char *where)
{
    struct scene scene = begin();
    struct capture *capture = capture_start(scene.sidecar, "{'kind':'exceptions','max_events':1}");
    app_ask(scene.app, "ParseBadly");
    child_write_line(scene.app->child, textf("Die %s", where));
    app_wait(scene.app);
    capture_await_end(capture);
    json_t *last = doc_select(capture_events(capture, ""), "", "{'message':'the last'}");
    assert_json(last, "unhandled", "true");
    assert_json_has(last, "stack[0]", "{'method':'Program.Fail'}");
    assert_true(doc_integer(last, "stack[0].line") > 0);
    assert_contains(capture_report_as(capture, "text"), "unhandled");
}

TEST(the_exception_that_ends_the_app_is_recorded)
{
    die("main");
    die("thread");
    die("async");
}

E2E_MAIN(e2e_test(things_are_put_where_they_happened),
         e2e_test(the_exception_that_ends_the_app_is_recorded))

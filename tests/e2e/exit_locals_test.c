/* `arguments` with `locals`, on tests/apps/locals/Exits.cs. */
#include "tests/support/e2e.h"
#include "tests/support/marks.h"
#include "tests/support/rig.h"
#include "tests/support/schema.h"

#define THROWN "'exception':{'type':'System.FormatException'}"

/* The way 1 throws, 2 gives a negative result, and 0 a positive one. */
static json_t *call_each_way(struct rig rig, const char *method, const char *fields,
                             int event_count)
{
    struct capture *capture =
        capture_start(rig.sidecar, "{'methods':'Exits.%s','locals':true,'max_events':%d%s}", method,
                      event_count, fields);
    for (int way = 0; way < 3; way++)
        app_expect(rig.app, textf("%s %d", method, way), way == 1 ? "FormatException" : "ok");
    assert_json(capture_await_end(capture), "warnings", "[]");
    return capture_finish(capture);
}

static void expect_exit(json_t *events, int way, const char *mark, const char *outcome)
{
    json_t *event = doc_select(events, "", "{'arguments':{'way':%d}}", way);
    assert_json_has(event, "", "{'line':%d,%s}", marks_line("locals/Exits.cs", mark), outcome);
    assert_json(event, "locals", "{'stage':2}");
}

/* The compiler moves a return and a throw behind such a block. The way 2 returns after it. */
static void check_awaiting_finally(struct rig rig)
{
    struct capture *capture =
        capture_start(rig.sidecar, "{'methods':'Exits.Linger','locals':true}");
    for (int way = 0; way < 3; way++)
        app_expect(rig.app, textf("Linger %d", way), way == 1 ? "FormatException" : "ok");
    json_t *events = capture_finish(capture);
    for (int way = 0; way < 2; way++) {
        json_t *event = doc_select(events, "", "{'arguments':{'way':%d}}", way);
        assert_json_absent(event, "locals");
        assert_json_absent(event, "line");
    }
    expect_exit(events, 2, "lingered", "'return':2");
    assert_contains(doc_text(capture->doc, "warnings[0]"), "a `finally` that awaits");
}

TEST(a_call_has_the_locals_of_its_return_or_throw)
{
    struct rig rig = rig_for(app_start("locals"));
    json_t *events = call_each_way(rig, "Choose", "", 3);
    expect_exit(events, 0, "return", "'return':1");
    expect_exit(events, 1, "throw", THROWN);
    schema_check(sidecar_get(rig.sidecar, "/v1/openapi.json"), "ArgumentsEvent",
                 doc_find(events, "[1]"));

    events = call_each_way(rig, "ChooseAsync", "", 3);
    expect_exit(events, 0, "async-return", "'return':1");
    expect_exit(events, 1, "async-throw", THROWN);

    events = call_each_way(rig, "Forward", "", 3);
    expect_exit(events, 0, "forward", "'return':1");
    expect_exit(events, 1, "forward", THROWN);

    expect_exit(call_each_way(rig, "Choose", ",'when':'$return < 0'", 1), 2, "return",
                "'return':-1");
    expect_exit(call_each_way(rig, "ChooseAsync", ",'when':'$return < 0'", 1), 2, "async-return",
                "'return':-1");
    expect_exit(call_each_way(rig, "Forward", ",'when':'$return < 0'", 1), 2, "forward",
                "'return':-1");

    events = call_each_way(rig, "Tidy", "", 3);
    expect_exit(events, 0, "tidy-return", "'return':2");
    expect_exit(events, 1, "tidy-throw", THROWN);

    check_awaiting_finally(rig);
    if (fixture_runtime >= 11)
        check_awaiting_finally(rig_for(app_start("locals_runtime_async")));

    assert_contains(capture_refused(rig.sidecar, 409, "{'methods':'Exits.Items','locals':true}"),
                    "an iterator");
}

E2E_MAIN(e2e_test(a_call_has_the_locals_of_its_return_or_throw))

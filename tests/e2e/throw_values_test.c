/* `exceptions` with `values`, on tests/apps/locals/Throws.cs. */
#include "tests/support/e2e.h"
#include "tests/support/marks.h"
#include "tests/support/rig.h"
#include "tests/support/schema.h"

static struct capture *start(struct rig rig, const char *type, const char *fields)
{
    return capture_start(rig.sidecar, "{'kind':'exceptions','values':true,'types':'%s'%s}", type,
                         fields);
}

/* The first event that has values in an innermost frame of this method, or NULL. */
static json_t *find_values(json_t *events, const char *method)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (doc_find(event, "stack[0].arguments") &&
            strcmp(doc_text(event, "stack[0].method"), method) == 0)
            return event;
    }
    return NULL;
}

/* The first may be of calls that began before they were probed, so this returns a later one. */
static json_t *repeat_until_values(struct rig rig, struct capture *capture, const char *command,
                                   const char *method)
{
    json_t *event = NULL;
    for (int round = 0; round < 2; round++) {
        const char *query = textf("?after=%ld", event ? doc_integer(event, "seq") : 0);
        wait_until(app_ask(rig.app, "%s", command) &&
                   (event = find_values(capture_events(capture, query), method)));
    }
    return event;
}

static void check_frames(struct rig rig)
{
    struct capture *capture = start(rig, "*", ",'max_events':1e5");
    json_t *event = repeat_until_values(rig, capture, "Descend", "Till.Throws.Descend");
    for (int level = 0; level < 3; level++)
        assert_json_has(event, textf("stack[%d]", level),
                        "{'arguments':{'level':%d},'locals':{'square':%d}}", level, level * level);
    assert_json_absent(capture_events(capture, "?limit=1"), "[0].stack[0].locals");
    schema_check(sidecar_get(rig.sidecar, "/v1/openapi.json"), "ExceptionsEvent", event);

    event = repeat_until_values(rig, capture, "CatchHere", "Till.Throws.CatchHere");
    assert_json_has(event, "stack[0]", "{'line':%d,'locals':{'stage':2}}",
                    marks_line("locals/Throws.cs", "caught-here"));
    assert_json_absent(event, "stack[1].locals");

    event = repeat_until_values(rig, capture, "Await", "Till.Throws.Inner");
    assert_json_has(event, "stack[0]", "{'arguments':{'number':2},'locals':{'inner':3}}");
    json_t *events = capture_finish(capture), *report = capture_report(capture);
    size_t index;
    json_array_foreach (events, index, event)
        assert_json(doc_select(report, "groups", "{'id':%ld}", doc_integer(event, "group")),
                    "thrown_in.method", "'%s'", doc_text(event, "stack[0].method"));
}

/* One throw passes frames that hold more than the agent keeps until it hears of the catch. */
static void check_forgotten_frames(struct rig rig)
{
    struct capture *capture = start(rig, "OverflowException", ",'chars':100000,'max_overhead':1");
    wait_until(app_ask(rig.app, "Burden") &&
               strstr(doc_dump(doc_find(capture_get(capture), "warnings")), "came faster"));
    json_t *events = capture_finish(capture), *event, *frame;
    size_t index, level;
    json_array_foreach (events, index, event)
        json_array_foreach (doc_find(event, "stack"), level, frame)
            if (doc_find(frame, "arguments.level"))
                assert_json(frame, "arguments.level", "%zu", level);
}

static void check_nulls(struct rig rig)
{
    static const struct {
        const char *method, *null;
    } cases[] = {
        {"Parameter", "order"},   {"Chain", "order.Customer.Address"},
        {"Element", "orders[i]"}, {"Result", "Nulls.Find(...)"},
        {"Second", "second"},     {"Thrown", NULL},
        {"TooDeep", NULL},        {"Unseen", NULL},
    };
    struct capture *capture = start(rig, "NullReferenceException", ",'max_events':1e5");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *event =
            repeat_until_values(rig, capture, "Nulls", textf("Till.Nulls.%s", cases[i].method));
        if (cases[i].null)
            assert_json(event, "null", "'%s'", cases[i].null);
        else
            assert_json_absent(event, "null");
    }
    /* Both statements make a.Next null after they have used it, so it must not be blamed. */
    for (const char *const *method = LIST("Till.Nulls.Changed", "Till.Nulls.Cleared"); *method;
         method++) {
        json_t *null = doc_find(repeat_until_values(rig, capture, "Nulls", *method), "null");
        assert_true(!null || strcmp(json_string_value(null), "b") == 0);
    }
    assert_contains(sidecar_get_text(rig.sidecar, "%s/events?format=text", capture->path),
                    "  order.Customer.Address was null\n");
    capture_finish(capture);
}

static void check_max_methods(struct rig rig)
{
    struct capture *capture = start(rig, "FormatException", ",'max_events':1e5,'max_methods':1");
    json_t *event = repeat_until_values(rig, capture, "Descend", "Till.Throws.Descend");
    assert_json(event, "stack[2].locals", "{'square':4}");
    for (size_t i = 3; i < doc_length(event, "stack"); i++)
        assert_json_absent(event, textf("stack[%zu].arguments", i));
    assert_contains(doc_text(capture_stop(capture), "warnings[0]"), "raise max_methods");
}

static void check_probes_go(struct rig rig)
{
    const char *original = app_ask(rig.app, "CodeOffset");
    struct capture *capture = start(rig, "TimeoutException", ",'max_events':1");
    app_expect(rig.app, "CodeOffsetFails", "TimeoutException");
    wait_until(strcmp(app_ask(rig.app, "CodeOffset"), original) != 0);
    wait_until(app_ask(rig.app, "CodeOffsetFails") &&
               strstr(doc_dump(capture_events(capture, "")), "\"arguments\""));
    wait_until(strcmp(app_ask(rig.app, "CodeOffset"), original) == 0);
    assert_json(capture_get(capture), "state", "'running'");
    assert_int_equal(json_array_size(capture_finish(capture)), 2);
}

TEST(later_exceptions_of_a_group_have_the_values_of_their_frames)
{
    struct rig rig = rig_for(app_start("locals"));
    check_probes_go(rig);
    check_frames(rig);
    check_forgotten_frames(rig);
    check_nulls(rig);
    check_max_methods(rig);
}

E2E_MAIN(e2e_test(later_exceptions_of_a_group_have_the_values_of_their_frames))

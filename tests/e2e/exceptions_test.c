/* The kind `exceptions`, and the metric. Lines and messages are those that the app reports. */
#include "tests/support/e2e.h"
#include "tests/support/schema.h"

#define PROCESS "/v1/processes/default"

struct scene {
    struct app *app;
    struct sidecar *sidecar;
    json_t *openapi;
};

struct outcome {
    struct capture *capture;
    const char *answer;
    json_t *events, *groups;
};

static struct scene begin(struct app *app)
{
    struct sidecar *sidecar = sidecar_start(app);
    return (struct scene){app, sidecar, sidecar_get(sidecar, "/v1/openapi.json")};
}

static struct outcome finish(struct scene scene, struct capture *capture)
{
    json_t *events = capture_finish(capture);
    json_t *report = capture_report(capture);
    schema_check(scene.openapi, "ExceptionsReport", report);
    for (size_t i = 0; i < json_array_size(events); i++)
        schema_check(scene.openapi, "ExceptionsEvent", json_array_get(events, i));
    return (struct outcome){capture, NULL, events, doc_find(report, "groups")};
}

/* `fields` are more fields of the request, each after a comma. */
static struct outcome run(struct scene scene, const char *command, const char *fields)
{
    struct capture *capture = capture_start(scene.sidecar, "{'kind':'exceptions'%s}", fields);
    const char *answer = app_ask(scene.app, "%s", command);
    struct outcome outcome = finish(scene, capture);
    outcome.answer = answer;
    return outcome;
}

static const char *throw_in(struct scene scene, const char *method)
{
    return textf("{'method':'Events.%s','line':%s}", method,
                 app_ask(scene.app, "LineOf %s.throw", method));
}

static const char *catch_in(struct scene scene, const char *method)
{
    return textf("{'method':'Events.%s','line':%s}", method,
                 app_ask(scene.app, "LineOf %s", method));
}

static void swallowed_ones_all_count(struct scene scene)
{
    struct outcome seen = run(scene, "Swallow 10000", "");
    assert_json_has(seen.groups, "",
                    "[{'type':'OutOfStock','message':'item 0','count':10000,'thrown_in':%s,"
                    "'caught_in':%s}]",
                    throw_in(scene, "Fail"), catch_in(scene, "Swallow"));
    assert_json_has(seen.capture->doc, "stats", "{'matched':10000,'recorded':100,'dropped':0}");
    assert_json_has(seen.events, "[99]", "{'message':'item 99','caught_in':%s}",
                    catch_in(scene, "Swallow"));
    assert_json(seen.events, "[99].stack[1].method", "'Events.Swallow'");
    assert_contains(
        capture_report_as(seen.capture, "text"),
        "10,000  OutOfStock: item 0\n           thrown in    Events.Fail  Throwing.cs:");
}

static void one_counts_once_across_awaits(struct scene scene)
{
    struct outcome seen = run(scene, "CrossAwaits", "");
    assert_json_has(seen.groups, "", "[{'count':1,'thrown_in':%s,'caught_in':%s}]",
                    throw_in(scene, "Inner"), catch_in(scene, "CrossAwaits"));
    assert_int_equal(json_array_size(seen.events), 1);

    seen = run(scene, "RunOnThePool", "");
    assert_json_has(seen.groups, "", "[{'count':1,'caught_in':%s}]",
                    catch_in(scene, "RunOnThePool"));
    seen = run(scene, "NeverAwait", "");
    assert_json_has(seen.groups, "", "[{'count':1,'thrown_in':%s}]", throw_in(scene, "Inner"));
    assert_json_absent(seen.groups, "[0].caught_in");
    assert_json_has(run(scene, "ThrowOneTwice", "").groups, "", "[{'count':2}]");
}

static void generated_code_is_blamed_for_its_own_throw(struct scene scene)
{
    struct outcome seen = run(scene, "ThrowInGeneratedCode", ",'types':'DivideByZeroException'");
    assert_contains(seen.answer, "lambda_method");
    assert_json_has(seen.groups, "", "[{'thrown_in':{'method':'%s'}}]", seen.answer);
    assert_json(seen.events, "[0].stack[1].method", "'Events.ThrowInGeneratedCode'");
}

static void a_wrapper_is_an_exception_of_its_own(struct scene scene)
{
    struct outcome seen = run(scene, "CatchWrapped", "");
    assert_json_has(seen.groups, "",
                    "[{'type':'System.FormatException','called_from':{'method':'Events.Wrap'},"
                    "'caught_in':%s},{'type':'OutOfStock','thrown_in':%s,'caught_in':%s}]",
                    catch_in(scene, "Wrap"), throw_in(scene, "Wrap"),
                    catch_in(scene, "CatchWrapped"));
    assert_json(seen.events, "[1].inner.type", "'System.FormatException'");
    assert_contains(doc_text(seen.events, "[1].inner.message"), "M-1042");
}

/* All but the first are beyond max_events, and kept as the firsts of their groups. */
static void messages_are_the_apps_own(struct scene scene)
{
    struct outcome seen = run(scene, "ThrowOddOnes", ",'max_events':1");
    json_t *truth = doc_parse(seen.answer);
    assert_int_equal(json_array_size(seen.events), 7);
    for (size_t i = 0; i < doc_length(truth, ""); i++) {
        static const char *const members[] = {"type", "message", "inner"};
        for (size_t m = 0; m < COUNT_OF(members); m++) {
            const char *path = textf("[%zu].%s", i, members[m]);
            if (doc_find(truth, path))
                assert_true(json_equal(doc_find(seen.events, path), doc_find(truth, path)));
            else
                assert_json_absent(seen.events, path);
        }
    }
    assert_json(seen.events, "[0].thread.name", "'a thread with a long name'");
    assert_contains(doc_text(seen.events, "[0].stack[0].method"), "Events.ThrowOddOnes.lambda");
    assert_json(seen.groups, "[4].message", "'\\u0022é😀\\u001b[2J\\ufffd'");
    assert_json(seen.events, "[5].type", "'Silent<System.Collections.Generic.List<int>>'");
    assert_contains(doc_text(seen.events, "[5].message"), "Exception of type");
    assert_json(seen.events, "[6].cut", "[{'path':'message','length':5000}]");
    assert_int_equal(strlen(doc_text(seen.events, "[6].message")), 1000);
    assert_lacks(sidecar_get_text(scene.sidecar, "%s/events?format=text", seen.capture->path),
                 "\x1b");
    assert_lacks(capture_report_as(seen.capture, "text"), "\x1b");
}

static void types_take_subclasses(struct scene scene)
{
    assert_json_has(run(scene, "CatchWrapped", ",'types':'IOException'").groups, "",
                    "[{'type':'OutOfStock'}]");
    assert_json_has(
        run(scene, "ThrowOddOnes", ",'types':['system.argument*','events!Silent`1']").groups, "",
        "[{'type':'System.ArgumentNullException'},{'count':1}]");
    struct outcome none = run(scene, "Swallow 3", ",'types':'OException'");
    assert_json_has(none.capture->doc, "stats", "{'thrown':3,'matched':0}");
    assert_contains(doc_text(none.capture->doc, "warnings[0]"), "none was of these `types`");
    assert_contains(capture_refused(scene.sidecar, 400, "{'kind':'exceptions','types':'A, B'}"),
                    "a list for several");
}

static void limits_hold(struct scene scene)
{
    struct capture *capture =
        capture_start(scene.sidecar, "{'kind':'exceptions','max_events':3,'keep_counting':false}");
    app_expect(scene.app, "Swallow 50", "ok");
    assert_json_has(capture_await_end(capture), "",
                    "{'end_reason':'max_events','stats':{'recorded':3}}");

    struct outcome slow = run(scene, "Swallow 90", ",'max_per_second':1");
    assert_json(slow.groups, "[0].count", "90");
    assert_in_range(json_array_size(slow.events), 1, 60);
}

TEST(exceptions_are_followed_from_throw_to_catch)
{
    struct scene scene = begin(app_start("events"));
    swallowed_ones_all_count(scene);
    one_counts_once_across_awaits(scene);
    a_wrapper_is_an_exception_of_its_own(scene);
    generated_code_is_blamed_for_its_own_throw(scene);
    messages_are_the_apps_own(scene);
    types_take_subclasses(scene);
    limits_hold(scene);
    assert_json(sidecar_call(scene.sidecar, 200, "POST", PROCESS "/detach", NULL), "mode",
                "'none'");
    app_expect(scene.app, "Swallow 1", "ok");
}

TEST(catches_are_found_in_optimized_code)
{
    struct scene scene =
        begin(app_start("events", .environment = LIST("DOTNET_TieredCompilation=0")));
    json_t *groups = run(scene, "Swallow 2", "").groups;
    assert_json_has(groups, "", "[{'count':2,'caught_in':%s}]", catch_in(scene, "Swallow"));
    one_counts_once_across_awaits(scene);
    a_wrapper_is_an_exception_of_its_own(scene);
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(the_metric_counts_by_type_while_the_mask_is_enabled)
{
    struct scene scene = begin(app_start("events"));
    sidecar_call(scene.sidecar, 200, "PATCH", PROCESS "/masks", "{'exceptions':'on'}");
    app_expect(scene.app, "Swallow 20", "ok");
    app_expect(scene.app, "CrossAwaits", "ok");
    app_expect(scene.app, "ThrowInPlugins 3", "3");
    assert_contains(sidecar_get_text(scene.sidecar, "/metrics"), "type=\"OutOfStock\"} 24\n");

    app_expect(scene.app, "ThrowManyTypes 110", "ok");
    const char *page = sidecar_get_text(scene.sidecar, "/metrics");
    assert_int_equal(occurrences(page, "\nclrprobe_exceptions_total{"), 101);
    assert_contains(page, "type=\"[other]\"} 11\n");

    sidecar_call(scene.sidecar, 200, "PATCH", PROCESS "/masks", "{'exceptions':'auto'}");
    assert_lacks(sidecar_get_text(scene.sidecar, "/metrics"), "exceptions_total");
    struct capture *capture = capture_start(scene.sidecar, "{'kind':'exceptions'}");
    app_expect(scene.app, "ThrowInPlugins 3", "3");
    assert_contains(sidecar_get_text(scene.sidecar, "/metrics"), "type=\"OutOfStock\"} 27\n");

    sidecar_call(scene.sidecar, 200, "PATCH", PROCESS "/masks", "{'exceptions':'off'}");
    assert_json(capture_await_end(capture), "end_reason", "'stopped'");
    assert_json_has(finish(scene, capture).events, "[2]",
                    "{'type':'OutOfStock','caught_in':{'method':'Events.Swallow'}}");
    assert_contains(capture_refused(scene.sidecar, 409, "{'kind':'exceptions'}"), "switched off");
}

E2E_MAIN(e2e_test(exceptions_are_followed_from_throw_to_catch),
         e2e_test(catches_are_found_in_optimized_code),
         e2e_test(the_metric_counts_by_type_while_the_mask_is_enabled))

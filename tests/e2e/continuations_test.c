/* Runtime-async methods in the kinds that are made of stacks. Lines, times and sizes are those that
 * the app notes. */
#include "tests/support/e2e.h"

#include <stdlib.h>

static struct app *start_app(void)
{
    struct app *app = app_start("continuations");
    app_expect(app, "IsRuntimeAsync", "True");
    return app;
}

/* The frames of Parking's methods that lie outside Park, innermost first. */
static const char *callers_of_park(json_t *stack, int64_t *line)
{
    static const char prefix[] = "Continuations.Parking.";
    const char *names = NULL;
    size_t index;
    json_t *frame;
    json_array_foreach (stack, index, frame) {
        const char *method = doc_text(frame, "method");
        if (strncmp(method, prefix, strlen(prefix)) != 0)
            continue;
        if (names && !*names)
            *line = doc_integer(frame, "line");
        names = names ? textf("%s%s ", names, method + strlen(prefix)) : "";
    }
    assert_non_null(names);
    return names;
}

static void check_parked(json_t *events, json_t *parked)
{
    static const char *const innermost_callers[] = {"Inner Outer ",    "Inner ",
                                                    "AfterCallee ",    "Generic ",
                                                    "Kinds.lambda-4 ", "Forwarder CallsForwarder "};
    assert_int_equal(json_array_size(parked), COUNT_OF(innermost_callers));
    for (size_t i = 0; i < COUNT_OF(innermost_callers); i++) {
        json_t *thread = json_array_get(parked, i);
        json_t *event =
            doc_select(events, "", "{'thread':{'name':'%s'}}", doc_text(thread, "name"));
        int64_t line = 0;
        const char *callers = callers_of_park(doc_find(event, "stack"), &line);
        assert_string_equal(textf("%.*s", (int)strlen(innermost_callers[i]), callers),
                            innermost_callers[i]);
        assert_int_equal(line, doc_integer(thread, "line"));
    }
}

TEST(a_dump_names_the_sources_methods_cold_and_optimized)
{
    struct app *app = start_app();
    json_t *cold = doc_parse(app_ask(app, "ParkEveryKind cold"));
    app_expect(app, "Warm", "ok");
    json_t *warm = doc_parse(app_ask(app, "ParkEveryKind warm"));
    struct capture *capture = capture_start(sidecar_start(app), "{'kind':'stacks'}");
    capture_await_end(capture);
    json_t *events = capture_events(capture, "");
    check_parked(events, cold);
    check_parked(events, warm);
}

static struct capture *profile(struct sidecar *sidecar)
{
    return capture_start(sidecar, "{'kind':'cpu','duration':600,'hz':1000}");
}

/* Each of the folded stacks that end with `method` has `callers` just before it. */
static void assert_called_by(struct capture *capture, const char *callers, const char *method)
{
    size_t count = 0;
    char *rest = textf("%s", capture_report_as(capture, "folded"));
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (!strstr(line, textf(";%s ", method)))
            continue;
        assert_contains(line, textf(";%s;%s ", callers, method));
        assert_lacks(line, "[unknown]");
        count++;
    }
    assert_true(count > 0);
}

TEST(a_profile_follows_a_loop_that_resumes_in_its_osr_version_and_shows_no_thunks)
{
    struct app *app = start_app();
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture = profile(sidecar);
    int64_t true_ns = strtoll(app_ask(app, "Spin 600"), NULL, 10);
    assert_json(capture_stop(capture), "warnings", "[]");
    json_t *spin =
        doc_select(capture_report(capture), "methods", "{'method':'Continuations.Working.Spin'}");
    assert_in_range(doc_integer(spin, "total_ns"), true_ns * 7 / 10, true_ns * 13 / 10);
    assert_called_by(capture, "IL_STUB_AsyncResume", "Continuations.Working.Spin");

    capture = profile(sidecar);
    app_ask(app, "SpinThroughThunks 200");
    capture_stop(capture);
    assert_called_by(capture,
                     "Continuations.Working.SpinThroughThunks;Continuations.Working.AwaitsPlain;"
                     "Continuations.Working.Plain;Continuations.Working.Generic",
                     "Continuations.Working.Burn");
}

TEST(a_continuation_is_named_after_its_method)
{
    struct app *app = start_app();
    struct sidecar *sidecar = sidecar_start(app);
    /* The later rounds run optimized code. Each has 3,800 random samples, so 10% is six deviations.
     */
    for (int round = 0; round < 3; round++) {
        struct capture *capture = capture_start(sidecar, "{'kind':'allocations'}");
        int64_t true_bytes = strtoll(app_ask(app, "Suspend 6000000"), NULL, 10);
        capture_stop(capture);
        json_t *report = capture_report(capture);
        assert_json(report, "types[0].type",
                    "'System.Runtime.CompilerServices.Continuation (of "
                    "Continuations.Working.Step)'");
        assert_in_range(doc_integer(report, "types[0].bytes"), true_bytes * 9 / 10,
                        true_bytes * 11 / 10);
        assert_lacks(doc_dump(doc_find(report, "types")), "[unknown]");
    }
}

static json_t *the_exception_of(struct app *app, struct sidecar *sidecar, const char *method)
{
    struct capture *capture = capture_start(sidecar, "{'kind':'exceptions'}");
    app_ask(app, "Throw %s", method);
    json_t *events = capture_finish(capture);
    assert_int_equal(json_array_size(events), 1);
    assert_json_has(events, "[0].stack[0]", "{'method':'Continuations.Throwing.Fail','line':%s}",
                    app_ask(app, "LineOf Fail"));
    return json_array_get(events, 0);
}

TEST(an_exception_counts_once_and_ends_at_the_catch_in_the_source)
{
    static const char *const catchers[] = {
        "AcrossAwaits",   "WithoutSuspending",      "FromAStoredTask",         "InSynchronousCode",
        "PastAwaitUsing", "PastAFinallyThatAwaits", "PastARethrowAfterAnAwait"};
    static const char *const awaiting_catchers[] = {"InACatchThatAwaits", "InABareCatchThatAwaits"};
    struct app *app = start_app();
    struct sidecar *sidecar = sidecar_start(app);
    for (size_t i = 0; i < COUNT_OF(catchers); i++) {
        json_t *event = the_exception_of(app, sidecar, catchers[i]);
        assert_json_has(event, "caught_in", "{'method':'Continuations.Throwing.%s','line':%s}",
                        catchers[i], app_ask(app, "LineOf %s", catchers[i]));
    }
    /* Such a clause holds none of its statements, so it may have no line, but not a wrong one. */
    for (size_t i = 0; i < COUNT_OF(awaiting_catchers); i++) {
        json_t *event = the_exception_of(app, sidecar, awaiting_catchers[i]);
        assert_json(event, "caught_in.method", "'Continuations.Throwing.%s'", awaiting_catchers[i]);
        if (json_object_get(doc_find(event, "caught_in"), "line"))
            assert_json(event, "caught_in.line", "%s",
                        app_ask(app, "LineOf %s", awaiting_catchers[i]));
    }
    assert_json_absent(the_exception_of(app, sidecar, "Nowhere"), "caught_in");
    assert_json_absent(the_exception_of(app, sidecar, "NowhereAfterSuspending"), "caught_in");
}

E2E_MAIN(e2e_test(a_dump_names_the_sources_methods_cold_and_optimized),
         e2e_test(a_profile_follows_a_loop_that_resumes_in_its_osr_version_and_shows_no_thunks),
         e2e_test(a_continuation_is_named_after_its_method),
         e2e_test(an_exception_counts_once_and_ends_at_the_catch_in_the_source))

/* Calls that stay out of reach make a method `partial` or `refused`, with the true reason. */
#include "profiler/shared/wire/attach.h"
#include "tests/support/e2e.h"

static struct capture *probe(struct sidecar *sidecar)
{
    return capture_start(sidecar, "{'methods':'Fee.Of','max_events':1,'keep_counting':true}");
}

static void expect_partial(struct capture *capture, const char *holder, const char *cause)
{
    if (strcmp(doc_text(capture->doc, "methods[0].state"), "partial") != 0)
        failf("expected it to be partial for %s (%s): %s", holder, cause, doc_dump(capture->doc));
    const char *reason = doc_text(capture->doc, "methods[0].reason");
    assert_contains(reason, holder);
    assert_contains(reason, cause);
    assert_contains(doc_text(capture->doc, "warnings[0]"), reason);
}

static void expect_armed(struct sidecar *sidecar)
{
    struct capture *capture = probe(sidecar);
    assert_json_has(capture->doc, "", "{'warnings':[]}");
    assert_json(capture->doc, "methods[0].state", "'armed'");
    capture_finish(capture);
}

TEST(a_collectible_plugin_that_has_inlined_a_method_makes_it_partial_until_it_is_unloaded)
{
    struct app *app = app_start("generated");
    app_expect(app, "MakeInlined CollectiblePlugin", "ok");
    app_expect(app, "MakeInlined Compiled", "ok");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture = capture_start(sidecar, "{'methods':['Fee.Of','Fee.Apart']}");
    expect_partial(capture, "generated_plugin", "collectible");
    assert_json(capture->doc, "methods[1].state", "'armed'");
    app_expect(app, "Call CollectiblePlugin 5", "True");
    app_expect(app, "Call Compiled 7", "True");
    capture_finish(capture);
    const char *text = capture_report_as(capture, "text");
    assert_contains(text, "calls at least 7 ");
    assert_contains(text, "at least 7         7");
    assert_contains(text, "1 other method was not called");

    app_expect(app, "Forget CollectiblePlugin", "ok");
    app_expect(app, "Unload", "True");
    expect_armed(sidecar);
}

TEST(several_collectible_assemblies_are_noticed_and_an_uncalled_method_is_not_called_so)
{
    struct app *app = app_start("generated", .environment = LIST("DOTNET_TieredCompilation=0"));
    app_expect(app, "MakeInlined BuiltCollectible", "ok");
    app_expect(app, "MakeInlined CollectiblePlugin", "ok");
    app_expect(app, "Forget CollectiblePlugin", "ok");
    app_expect(app, "Unload", "True");
    struct capture *capture = probe(sidecar_start(app));
    expect_partial(capture, "a collectible assembly", "cannot recompile");
    app_expect(app, "Call BuiltCollectible 5", "True");
    capture_finish(capture);
    assert_int_equal(json_array_size(json_object_get(capture->doc, "warnings")), 1);
    assert_null(strstr(capture_report_as(capture, "text"), "not called"));
}

TEST(generated_code_that_uses_a_plugin_is_left_alone_so_that_the_plugin_can_unload)
{
    struct app *app = app_start("generated");
    app_expect(app, "MakeInlined OverCollectible", "ok");
    struct capture *capture = probe(sidecar_start(app));
    expect_partial(capture, "generated code", "collectible assembly");
    capture_finish(capture);
    app_expect(app, "Forget OverCollectible", "ok");
    app_expect(app, "Unload", "True");
}

TEST(a_loop_that_is_already_running_makes_a_method_partial_until_it_ends)
{
    static const struct {
        const char *loop, *holder;
    } loops[] = {
        {"Sleeping", "Loops.Sleeping"},
        {"Replaced", "Loops.Replaced"},
        {"CompiledSleeping", "the generated method lambda_method"},
        {"CompiledSpinning", "the generated method lambda_method"},
    };
    struct app *app = app_start("generated");
    struct sidecar *sidecar = sidecar_start(app);
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        app_expect(app, textf("StartLoop %s", loops[i].loop), "ok");
        struct capture *capture = probe(sidecar);
        expect_partial(capture, loops[i].holder, "already running");
        app_expect(app, "StopThreads", "ok");
        expect_armed(sidecar);
        capture_finish(capture);
    }
}

TEST(a_loop_that_has_no_copy_or_began_under_an_earlier_capture_is_seen)
{
    struct app *app = app_start("generated");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "StartLoop Sleeping", "ok");
    app_expect(app, "StopThreads", "ok");
    app_expect(app, "StartLoop AfterCompiled", "ok");
    app_expect(app, "StartLoop Calling", "ok");
    struct capture *first = probe(sidecar);
    assert_json(first->doc, "methods[0].state", "'armed'");
    app_expect(app, "StartLoop Sleeping", "ok");
    expect_armed(sidecar);
    app_expect(app, "StopThreads", "ok");
    capture_finish(first);
    assert_true(doc_integer(first->doc, "stats.calls") > 0);
}

/* The runtime works on a request for many methods for long enough. */
static void check_callers_of_the_moment(const char *kind)
{
    struct app *app = app_start("generated", .environment = LIST("DOTNET_TieredCompilation=0"));
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, textf("MakeInlined %s", kind), "ok");
    for (int round = 0; round < 3; round++) {
        app_expect(app, textf("StartInlining %s", kind), "ok");
        struct capture *capture = capture_start(
            sidecar, "{'methods':['Fee.Of','System.Linq!Enumerable.M*'],'max_overhead':1,"
                     "'max_events':1,'keep_counting':true}");
        app_expect(app, "StopThreads", "ok");
        doc_select(capture->doc, "methods", "{'method':'Generated.Fee.Of','state':'armed'}");
        app_expect(app, "CountCopies", "0");
        capture_finish(capture);
    }
}

TEST(a_caller_that_is_compiled_while_the_capture_starts_keeps_no_copy)
{
    check_callers_of_the_moment("Plugin");
    check_callers_of_the_moment("Built");
}

TEST(a_callee_of_a_trace_can_be_partial)
{
    struct app *app = app_start("generated");
    app_expect(app, "MakeInlined CollectiblePlugin", "ok");
    struct capture *capture =
        capture_start(sidecar_start(app), "{'kind':'trace','methods':'Fee.Outer'}");
    assert_json(capture->doc, "methods[0].state", "'armed'");
    json_t *callee = doc_select(capture->doc, "callees", "{'method':'Generated.Fee.Of'}");
    assert_json(callee, "state", "'partial'");
    assert_contains(doc_text(callee, "reason"), "generated_plugin");
    capture_finish(capture);
}

static struct app *start_rigged(const char *reads)
{
    return app_start("generated",
                     .environment = LIST(textf("RIG_READS=%s", reads), "CORECLR_ENABLE_PROFILING=1",
                                         textf("CORECLR_PROFILER=%s", PROFILER_CLSID_TEXT),
                                         textf("CORECLR_PROFILER_PATH=%s", COVERAGE_RIG)));
}

TEST(where_the_self_check_fails_nothing_is_touched_and_the_method_says_so)
{
    struct app *app = start_rigged("shifted");
    app_expect(app, "MakeInlined Compiled", "ok");
    struct capture *capture = probe(sidecar_start(app));
    expect_partial(capture, "private structures", "self-check failed");
    app_expect(app, "IsInlined Compiled", "True");
    app_expect(app, "Make Reflected", "ok");
    capture_finish(capture);
    assert_json(capture->doc, "stats.calls", "10");
}

/* The short capture would end only after the reply if the search held up the control thread. */
TEST(a_search_that_does_not_finish_says_so_and_delays_no_deadline)
{
    struct app *app = start_rigged("slow");
    app_expect(app, "Fill 16", "ok");
    app_expect(app, "MakeInlined Compiled", "ok");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *other = capture_start(sidecar, "{'methods':'Fee.Apart','duration':'1s'}");
    struct capture *capture = capture_start(sidecar, "{'methods':'Fee.Of','duration':'2s'}");
    assert_json(capture_get(other), "end_reason", "'duration'");
    assert_json(capture->doc, "state", "'running'");
    expect_partial(capture, "the generated method lambda_method", "did not finish");
    app_expect(app, "Call Compiled 5", "True");
    capture_finish(capture);
}

TEST(an_assembly_under_hot_reload_is_refused_and_others_are_not)
{
    const char *const *environment = LIST("DOTNET_MODIFIABLE_ASSEMBLIES=Debug");
    struct app *app = app_start("editable", .environment = environment);
    assert_contains(capture_refused(sidecar_start(app), 409, "{'methods':'Till.Ring'}"),
                    "hot reload");
    app_expect(app, "Ring 21", "42");

    struct app *others[] = {app_start("editable"),
                            app_start("editable_optimized", .environment = environment)};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct capture *capture =
            capture_start(sidecar_start(others[i]), "{'methods':'Till.Ring'}");
        app_expect(others[i], "Ring 21", "42");
        assert_json(capture_finish(capture), "[0].return", "42");
    }
}

TEST(a_capture_with_no_call_says_that_there_was_none)
{
    struct app *app = app_start("generated");
    app_expect(app, "Make Compiled", "ok");
    struct capture *capture = probe(sidecar_start(app));
    capture_finish(capture);
    assert_contains(doc_text(capture->doc, "warnings[0]"), "the app called no probed method");
}

E2E_MAIN(
    e2e_test(a_collectible_plugin_that_has_inlined_a_method_makes_it_partial_until_it_is_unloaded),
    e2e_test(several_collectible_assemblies_are_noticed_and_an_uncalled_method_is_not_called_so),
    e2e_test(generated_code_that_uses_a_plugin_is_left_alone_so_that_the_plugin_can_unload),
    e2e_test(a_loop_that_is_already_running_makes_a_method_partial_until_it_ends),
    e2e_test(a_loop_that_has_no_copy_or_began_under_an_earlier_capture_is_seen),
    e2e_test(a_caller_that_is_compiled_while_the_capture_starts_keeps_no_copy),
    e2e_test(a_callee_of_a_trace_can_be_partial),
    e2e_test(where_the_self_check_fails_nothing_is_touched_and_the_method_says_so),
    e2e_test(a_search_that_does_not_finish_says_so_and_delays_no_deadline),
    e2e_test(an_assembly_under_hot_reload_is_refused_and_others_are_not),
    e2e_test(a_capture_with_no_call_says_that_there_was_none))

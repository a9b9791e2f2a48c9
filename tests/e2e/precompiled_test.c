/* Probes on precompiled code that names what is not deployed, in branches that are never taken. */
#include "tests/support/e2e.h"
#include "tests/support/prepared.h"

/* Each method, what the JIT throws at its entry, and what the refusal must name. Most work
 * while precompiled; the rest name a type that even that code needs at its entry. */
static const struct {
    const char *method, *thrown, *missing;
} uncompilable[] = {
    {"Assembly", "FileNotFoundException", "assembly Optional is not"},
    {"Version", "FileNotFoundException", "Newer is deployed in an older version"},
    {"NotListed", "FileNotFoundException", "assembly Unlisted is not"},
    {"Type", "TypeLoadException", "Package has no type RemovedType"},
    {"Method", "MissingMethodException", "no member Removed"},
    {"Signature", "MissingMethodException", "no member Changed"},
    {"Field", "MissingFieldException", "no member Count"},
    {"Forwarder", "FileNotFoundException", "assembly Optional is not"},
    {"Base", "FileNotFoundException", "assembly Optional is not"},
    {"Interface", "FileNotFoundException", "assembly Optional is not"},
    {"ValueField", "FileNotFoundException", "assembly Optional is not"},
    {"Argument", "FileNotFoundException", "assembly Optional is not"},
    {"Unimplemented", "TypeLoadException", "does not implement IGrown.Second"},
    {"Abstract", "TypeLoadException", "does not implement GrownBase.Added"},
    {"Explicit", "MissingMethodException", "no member Gone"},
    {"Sealed", "TypeLoadException", "now sealed"},
    {"Struct", "TypeLoadException", "between a class and a struct"},
    {"Switched", "FileNotFoundException", "assembly Optional is not"},
    {"Catch", "FileNotFoundException", "assembly Optional is not"},
    {"Async", "FileNotFoundException", "assembly Optional is not"},
};

static const char *const compilable[] = {"FineKept",     "FineMoved",    "FineInherited",
                                         "FineHidden",   "FineReferrer", "FineDefault",
                                         "FineFramework"};

static const char *app_name(void)
{
    return textf("precompiled_%d", fixture_runtime);
}

static void expect_call(struct app *app, const char *method)
{
    const char *answer = app_ask(app, "Call %s 1", method);
    if (strcmp(answer, "2") != 0)
        failf("%s gave %s", method, answer);
}

/* This shows that each refusal below is called for. */
TEST(the_jit_throws_at_the_entry_of_these_methods)
{
    struct app *app = app_start(app_name(), .environment = LIST("DOTNET_ReadyToRun=0"));
    for (size_t i = 0; i < COUNT_OF(uncompilable); i++)
        assert_string_equal(app_ask(app, "Call %s 1", uncompilable[i].method),
                            uncompilable[i].thrown);
}

TEST(a_method_that_the_jit_cannot_compile_is_refused)
{
    struct app *app = app_start(app_name());
    struct sidecar *sidecar = sidecar_start(app);
    for (size_t i = 0; i < COUNT_OF(uncompilable); i++) {
        const char *method = uncompilable[i].method;
        const char *before = app_ask(app, "Call %s 1", method);
        assert_contains(capture_refused(sidecar, 409, "{'methods':'Lazy.%s'}", method),
                        uncompilable[i].missing);
        assert_string_equal(app_ask(app, "Call %s 1", method), before);
    }
}

TEST(a_wildcard_changes_no_result_and_arms_all_that_can_be_compiled)
{
    struct app *app = app_start(app_name());
    struct capture *capture = capture_start(sidecar_start(app), "{'methods':'Lazy.*'}");
    struct app *unprobed = app_start(app_name());
    for (size_t i = 0; i < COUNT_OF(uncompilable); i++)
        assert_string_equal(app_ask(app, "Call %s 1", uncompilable[i].method),
                            app_ask(unprobed, "Call %s 1", uncompilable[i].method));
    expect_call(app, "Assembly");
    for (size_t i = 0; i < COUNT_OF(compilable); i++)
        expect_call(app, compilable[i]);
    const char *events = doc_dump(capture_finish(capture));
    for (size_t i = 0; i < COUNT_OF(compilable); i++)
        assert_contains(events, compilable[i]);
}

static void expect_partial(const struct capture *capture, const char *inliner)
{
    assert_json(capture->doc, "methods[0].state", "'partial'");
    assert_contains(doc_text(capture->doc, "methods[0].reason"), inliner);
    assert_contains(doc_text(capture->doc, "methods[0].reason"), "assembly Optional");
}

TEST(an_inliner_that_cannot_be_compiled_is_left_alone)
{
    struct app *app = app_start(app_name());
    struct sidecar *sidecar = sidecar_start(app);
    for (int round = 0; round < 2; round++) {
        struct capture *capture = capture_start(sidecar, "{'methods':'Lazy.Fee'}");
        expect_partial(capture, "Lazy.BadInliner");
        expect_call(app, "BadInliner");
        app_expect(app, "Call GoodInliner 7", "8");
        json_t *events = capture_finish(capture);
        assert_int_equal(json_array_size(events), 1);
        assert_json(events, "[0].arguments", "{'x':7}");
        expect_call(app, "BadInliner");
    }
}

TEST(so_is_one_that_was_built_to_inline_across_assemblies)
{
    static const char *const forms[] = {"composite", "bubble"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct app *app = app_start(textf("%s_%d", forms[i], fixture_runtime));
        struct sidecar *sidecar = sidecar_start(app);
        expect_call(app, "OtherInliner");
        app_expect(app, "LoadPackage", "ok");
        expect_partial(capture_start(sidecar, "{'methods':'Lazy.Fee'}"), "Lazy.BadInliner");
        expect_partial(capture_start(sidecar, "{'methods':'Package.Kept'}"), "Inliner");
        expect_call(app, "BadInliner");
        expect_call(app, "OtherInliner");
    }
}

TEST(optimized_code_without_its_dead_branch_is_left_alone)
{
    struct app *app = app_start(app_name());
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Optimize", "ok");
    capture_refused(sidecar, 409, "{'methods':'Lazy.SwitchedInliner'}");
    struct capture *capture = capture_start(sidecar, "{'methods':'Package.Kept'}");
    expect_partial(capture, "Lazy.SwitchedInliner");
    expect_call(app, "SwitchedInliner");
    capture_finish(capture);
}

TEST(a_method_that_has_only_run_inlined_is_checked_without_precompiled_code_too)
{
    struct app *app = app_start(textf("plain_%d", fixture_runtime),
                                .environment = LIST("DOTNET_TieredCompilation=0"));
    struct sidecar *sidecar = sidecar_start(app);
    expect_call(app, "Chooser");
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Lazy.Choose'}"),
                    "assembly Optional");
    expect_call(app, "Chooser");
    /* This one meets the JIT with or without a probe, and a resolve handler may yet serve it. */
    capture_finish(capture_start(sidecar, "{'methods':'Lazy.Assembly'}"));
}

TEST(a_callee_in_a_trace_and_a_task_source_keep_working)
{
    struct app *app = app_start(app_name());
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *trace = capture_start(sidecar, "{'kind':'trace','methods':'Lazy.Root'}");
    assert_contains(doc_dump(trace->doc), "assembly Optional");
    expect_call(app, "Root");
    struct capture *source = capture_start(sidecar, "{'methods':'Lazy.FromSource'}");
    for (int i = 0; i < 3; i++)
        expect_call(app, "FromSource");
    capture_finish(source);
    capture_finish(trace);
}

TEST(hooks_are_held_to_the_same)
{
    if (!ARCH_HAS_HOOKS)
        skip();
    struct app *app =
        app_start(app_name(), .environment = prepared_variables(fixture_folder("prepared")));
    struct sidecar *sidecar = sidecar_start(app);
    assert_contains(capture_refused(sidecar, 409, "{'engine':'elt','methods':'Lazy.Assembly'}"),
                    "assembly Optional");
    struct capture *capture = capture_start(sidecar, "{'engine':'elt','methods':'Lazy.Fee'}");
    expect_partial(capture, "Lazy.BadInliner");
    expect_call(app, "BadInliner");
    expect_call(app, "GoodInliner");
    assert_int_equal(json_array_size(capture_finish(capture)), 1);
}

TEST(a_plugin_binds_in_its_own_context)
{
    struct app *app = app_start(app_name());
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "LoadPlugin False", "ok");
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Plugin.UsesOptional'}"),
                    "Optional is not loaded yet");
    struct capture *capture = capture_start(sidecar, "{'methods':'Plugin.Uses*'}");
    app_expect(app, "CallPlugin UsesOptional 1", "2");
    app_expect(app, "CallPlugin UsesFramework 1", "2");
    assert_int_equal(json_array_size(capture_finish(capture)), 1);
}

TEST(what_a_plugin_has_loaded_serves_only_the_plugin)
{
    struct app *app = app_start(app_name());
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "LoadPlugin True", "ok");
    capture_refused(sidecar, 409, "{'methods':'Lazy.Assembly'}");
    struct capture *capture = capture_start(sidecar, "{'methods':'Plugin.UsesOptional'}");
    app_expect(app, "CallPlugin UsesOptional 1", "2");
    assert_int_equal(json_array_size(capture_finish(capture)), 1);
}

E2E_MAIN(e2e_test(the_jit_throws_at_the_entry_of_these_methods),
         e2e_test(a_method_that_the_jit_cannot_compile_is_refused),
         e2e_test(a_wildcard_changes_no_result_and_arms_all_that_can_be_compiled),
         e2e_test(an_inliner_that_cannot_be_compiled_is_left_alone),
         e2e_test(so_is_one_that_was_built_to_inline_across_assemblies),
         e2e_test(optimized_code_without_its_dead_branch_is_left_alone),
         e2e_test(a_method_that_has_only_run_inlined_is_checked_without_precompiled_code_too),
         e2e_test(a_callee_in_a_trace_and_a_task_source_keep_working),
         e2e_test(hooks_are_held_to_the_same), e2e_test(a_plugin_binds_in_its_own_context),
         e2e_test(what_a_plugin_has_loaded_serves_only_the_plugin))

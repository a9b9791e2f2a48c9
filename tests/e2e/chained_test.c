/* Start-up mode beside another profiler: tests/e2e/mock_vendor.c, or Microsoft's Instrumentation
 * Engine as dotnet-coverage loads it. */
#include "tests/support/e2e.h"
#include "tests/support/prepared.h"
#include "tests/support/shell.h"

#define PROCESS "/v1/processes/default"
#define CONFLICT "the chained profiler rewrites it"

static struct app *app;
static struct sidecar *sidecar;

static const char *const *chaining_variables(const char *library)
{
    return prepared_variables_with(fixture_folder("prepared"), textf("--chain '%s'", library));
}

/* The vendor's own variables stay, as in an image that has it built in. Without tiers, a method is
 * optimized at its first call, and so has inlined its callees. */
static void start_with(const char *library, const char *mode)
{
    app =
        app_start("chained",
                  .environment = LIST("CORECLR_ENABLE_PROFILING=1",
                                      "CORECLR_PROFILER={11111111-2222-3333-4444-555555555555}",
                                      textf("CORECLR_PROFILER_PATH_64=%s", library),
                                      "DOTNET_TieredCompilation=0", textf("MOCK_VENDOR=%s", mode)),
                  .wrapper = list_join(LIST("env"), chaining_variables(library)));
    sidecar = sidecar_start(app);
}

static void check_vendor(void *its_app)
{
    app_expect(its_app, "Vendor surprises -", "0");
}

static void start(void)
{
    start_with(MOCK_VENDOR, "");
    fixture_at_end(check_vendor, app);
}

static void order(const char *what, const char *method)
{
    assert_string_equal(app_ask(app, "Vendor %s %s", what, method), "0");
}

static void call_outer(const char *counted_method, int vendors_count)
{
    app_expect(app, "CallOuter 5", "30");
    assert_int_equal(atoi(app_ask(app, "Vendor calls %s", counted_method)), vendors_count);
}

static void finish(struct capture *capture, size_t event_count)
{
    assert_int_equal(json_array_size(capture_finish(capture)), event_count);
    assert_json(capture->doc, "methods[0].state", "'armed'");
}

static void check_capture_works(void)
{
    struct capture *capture = capture_start(sidecar, "{'methods':'Chained.Plain'}");
    app_expect(app, "CallPlain 3", "9");
    assert_json_has(capture_finish(capture), "[2]", "{'arguments':{'value':2},'return':6}");
}

static void await_conflict(struct capture *capture)
{
    assert_contains(doc_text(capture_await_end(capture), "error"), CONFLICT);
    assert_json(capture->doc, "methods[0].state", "'refused'");
    assert_json(capture_events(capture, ""), "", "[]");
}

TEST(the_vendor_keeps_its_mask_and_gets_only_its_own_callbacks)
{
    start();
    assert_json_has(sidecar_get(sidecar, PROCESS), "", "{'mode':'startup'}");
    assert_json(sidecar_get(sidecar, PROCESS), "chained", "{'library':'%s'}", MOCK_VENDOR);
    app_expect(app, "Variable CORECLR_PROFILER_PATH_64", MOCK_VENDOR);
    struct capture **others = capture_start_other_kinds(sidecar);
    struct capture *capture = capture_start(sidecar, "{'methods':'Chained.Plain'}");
    order("set_mask", "-");
    app_expect(app, "Stir", "ok");
    app_expect(app, "CallPlain 3", "9");
    finish(capture, 3);
    capture_finish_other_kinds(others);

    order("rewrite", "Outer");
    call_outer("Outer", 5);
}

TEST(the_vendor_starts_first_and_our_hooks_still_work)
{
    start();
    order("set_mask", "-");
    if (!ARCH_HAS_HOOKS)
        return;
    struct capture *capture = capture_start(sidecar, "{'methods':'Chained.Plain','engine':'elt'}");
    app_expect(app, "CallPlain 3", "9");
    finish(capture, 3);
}

TEST(what_the_runtime_has_only_once_stays_with_the_vendor)
{
    start_with(MOCK_VENDOR, "hooks");
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Chained.Plain','engine':'elt'}"),
                    ARCH_HAS_HOOKS ? "the chained profiler has" : ARCH_NAME);
    check_capture_works();
    start_with(MOCK_VENDOR, "events");
    assert_contains(capture_refused(sidecar, 409, "{'kind':'allocations'}"), "chained profiler");
}

TEST(the_vendors_probe_outlasts_our_recompiling_and_reverting_of_an_inliner)
{
    start();
    call_outer("Outer", 0);
    order("rewrite", "Outer");
    call_outer("Outer", 5);
    for (int round = 0; round < 3; round++) {
        struct capture *capture = capture_start(sidecar, "{'methods':'Chained.Small'}");
        call_outer("Outer", 5);
        finish(capture, 5);
        call_outer("Outer", 5);
    }
    order("revert", "Outer");
    call_outer("Outer", 0);
}

static void capture_some_calls(void *unused)
{
    (void)unused;
    struct capture *capture = capture_start(
        sidecar, "{'methods':'Chained.Small','when':'value == 7','max_events':2,'max_overhead':1}");
    capture_await_end(capture);
    assert_json_has(capture_finish(capture), "", "[{'return':8},{'return':8}]");
}

TEST(the_vendor_loses_no_call_to_captures_that_come_and_go_under_load)
{
    start();
    call_outer("Outer", 0);
    order("rewrite", "Outer");
    app_expect(app, "StartLoad", "ok");
    for (int i = 0; i < fixture_size(10, 500); i++)
        fixture_scope(capture_some_calls, app);
    const char *calls = app_ask(app, "StopLoad");
    app_expect(app, "Vendor calls Outer", calls);
}

TEST(a_method_that_has_inlined_one_of_the_vendors_is_not_reverted)
{
    start();
    call_outer("Small", 0);
    order("rewrite_with_inliners", "Small");
    struct capture *capture = capture_start(sidecar, "{'methods':'Chained.Outer'}");
    call_outer("Small", 5);
    finish(capture, 5);
    call_outer("Small", 5);
}

TEST(our_probes_outlast_the_vendors_requests_and_reverts)
{
    start();
    call_outer("Outer", 0);
    order("rewrite", "Outer");
    struct capture *capture = capture_start(sidecar, "{'methods':'Chained.Small'}");
    order("revert", "Outer");
    call_outer("Outer", 0);
    finish(capture, 5);

    capture = capture_start(sidecar, "{'methods':'Chained.Outer'}");
    call_outer("Small", 0);
    order("rewrite_with_inliners", "Small");
    call_outer("Small", 5);
    finish(capture, 10);
}

TEST(the_vendor_sees_a_method_that_we_probe_before_its_first_call)
{
    start();
    order("rewrite_as_compiled", "Plain");
    struct capture *capture = capture_start(sidecar, "{'methods':'Chained.Plain'}");
    app_expect(app, "CallPlain 3", "9");
    app_expect(app, "Vendor calls Plain", "3");
    await_conflict(capture);
    app_expect(app, "CallPlain 3", "9");
    app_expect(app, "Vendor calls Plain", "3");

    order("rewrite_as_compiled", "Generic");
    capture = capture_start(sidecar, "{'methods':'Chained.Generic'}");
    app_expect(app, "CallGeneric 3", "3");
    app_expect(app, "Vendor calls Generic", "3");
    await_conflict(capture);
}

TEST(a_method_that_both_would_rewrite_is_refused_for_us)
{
    start();
    order("rewrite", "Outer");
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Chained.Outer'}"), CONFLICT);
    call_outer("Outer", 5);
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Chained.Outer'}"), CONFLICT);

    order("revert", "Outer");
    struct capture *capture = capture_start(sidecar, "{'methods':'Chained.Outer'}");
    order("rewrite", "Outer");
    call_outer("Outer", 5);
    await_conflict(capture);
    call_outer("Outer", 5);
}

static json_t *report_of_a_fetch(struct capture **capture)
{
    *capture = capture_start(sidecar, "{'kind':'requests'}");
    app_expect(app, "Fetch", "204");
    capture_stop(*capture);
    return capture_report(*capture);
}

TEST(requests_names_a_librarys_method_that_the_vendor_has_taken)
{
    struct capture *capture;
    start_with(MOCK_VENDOR, "http");
    app_expect(app, "Fetch", "204");
    assert_json(report_of_a_fetch(&capture), "http[0].count", "1");
    assert_lacks(doc_dump(capture->doc), CONFLICT);

    order("rewrite", "SendWithVersionDetectionAndRetryAsync");
    assert_json(report_of_a_fetch(&capture), "http", "[]");
    assert_contains(doc_dump(doc_find(capture->doc, "warnings")),
                    "cannot show outgoing HTTP calls, since of "
                    "HttpConnectionPool.SendWithVersionDetectionAndRetryAsync, " CONFLICT);
}

TEST(a_method_that_the_vendor_has_rewritten_without_a_map_has_no_line)
{
    start();
    order("rewrite", "Quotient");
    struct capture *capture = capture_start(sidecar, "{'kind':'exceptions'}");
    app_expect(app, "Fail", "ok");
    json_t *stack = doc_find(capture_finish(capture), "[0].stack");
    assert_json_absent(doc_select(stack, "", "{'method':'Chained.Quotient'}"), "line");
    assert_true(doc_integer(doc_select(stack, "", "{'method':'Chained.Fail'}"), "line") > 0);
}

TEST(the_app_starts_and_can_be_probed_where_the_vendor_is_missing_or_fails)
{
    const char *const cases[][3] = {
        {"/nowhere/vendor.so", "", "could not be loaded"},
        {MOCK_VENDOR, "declines", "declined to start (0x80131375)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start_with(cases[i][0], cases[i][1]);
        assert_contains(doc_text(sidecar_get(sidecar, PROCESS), "chained.failure"), cases[i][2]);
        check_capture_works();
        assert_contains(child_log(sidecar->child), cases[i][2]);
        assert_string_equal(child_log(app->child), "");
    }
    check_vendor(app);
}

TEST(the_vendor_runs_where_we_cannot)
{
    app = app_start("chained",
                    .environment = list_join(
                        chaining_variables(MOCK_VENDOR),
                        LIST("CORECLR_ENABLE_PROFILING=1", "DOTNET_EnableDiagnostics_IPC=0",
                             "CORECLR_PROFILER={11111111-2222-3333-4444-555555555555}")));
    order("rewrite", "Outer");
    call_outer("Outer", 5);
}

TEST(prepare_names_what_is_wrong_with_the_library)
{
    const char *folder = fixture_folder("prepared");
    assert_contains(shell_in(folder, 1, "clrprobe prepare here --chain vendor.so"),
                    "absolute path");
    assert_contains(shell_in(folder, 1, "clrprobe prepare here --chain /diag/libclrprobe.so"),
                    "clrprobe's own");
}

/* dotnet-coverage sets its variables for its child, so ours go on below it. */
static const char *measure_coverage(bool is_chained)
{
    const char *folder = fixture_folder("coverage"), *report = textf("%s/report.xml", folder);
    const char *chain =
        "$('" CLRPROBE_PROGRAM "' prepare \"$0\" --chain \"$CORECLR_PROFILER_PATH_64\")";
    const char *script =
        textf("exec env DOTNET_EnableDiagnostics_IPC=1 %s \"$@\"", is_chained ? chain : "");
    app = app_start("chained",
                    .wrapper = LIST(DOTNET_10, "--roll-forward", "Major",
                                    textf("%s/dotnet-coverage.dll", DOTNET_COVERAGE_FOLDER),
                                    "collect", "--nologo", "--disable-console-output", "-f", "xml",
                                    "-o", report, "--", "sh", "-c", script, folder),
                    .environment = LIST("DOTNET_EnableDiagnostics_IPC=0",
                                        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
                                        "DOTNET_COVERAGE_TELEMETRY_OPTOUT=1"));
    app_expect(app, "CallBranches 3", "2");
    app_expect(app, "Host http://first/", "first");
    struct capture *unseen = NULL, *framework = NULL;
    if (is_chained) {
        sidecar = sidecar_start(app);
        assert_json_absent(sidecar_get(sidecar, PROCESS), "chained.failure");
        assert_contains(capture_refused(sidecar, 409, "{'methods':'Branches.Choose'}"), CONFLICT);
        unseen = capture_start(sidecar, "{'methods':['Branches.Late','Branches.Half']}");
        framework = capture_start(sidecar, "{'methods':'UriBuilder..ctor(string)'}");
    }
    app_expect(app, "CallLate 4", "5");
    app_expect(app, "Host http://second/", "second");
    if (is_chained) {
        await_conflict(unseen);
        assert_json_has(capture_finish(framework), "", "[{'arguments':{'uri':'http://second/'}}]");
    }
    app_expect(app, "CallBranches 200", "3435");
    app_stop(app);
    return fixture_read_file(report);
}

TEST(coverage_by_the_instrumentation_engine_is_the_same_with_us)
{
    SKIP_IF_EMULATED("use for dotnet-coverage, which has no library for Linux on arm64");
    if (strcmp(app_libc(app_start("idle")), MUSL_NAME) == 0)
        skip(); /* the tool runs on glibc here, and gives its child the library for that */
    const char *alone = measure_coverage(false);
    assert_contains(alone, "name=\"Half(int)\" type_name=\"Branches\" block_coverage=\"100.00\"");
    assert_string_equal(measure_coverage(true), alone);
}

E2E_MAIN(e2e_test(the_vendor_keeps_its_mask_and_gets_only_its_own_callbacks),
         e2e_test(the_vendor_starts_first_and_our_hooks_still_work),
         e2e_test(what_the_runtime_has_only_once_stays_with_the_vendor),
         e2e_test(the_vendors_probe_outlasts_our_recompiling_and_reverting_of_an_inliner),
         e2e_test(the_vendor_loses_no_call_to_captures_that_come_and_go_under_load),
         e2e_test(a_method_that_has_inlined_one_of_the_vendors_is_not_reverted),
         e2e_test(our_probes_outlast_the_vendors_requests_and_reverts),
         e2e_test(the_vendor_sees_a_method_that_we_probe_before_its_first_call),
         e2e_test(a_method_that_both_would_rewrite_is_refused_for_us),
         e2e_test(requests_names_a_librarys_method_that_the_vendor_has_taken),
         e2e_test(a_method_that_the_vendor_has_rewritten_without_a_map_has_no_line),
         e2e_test(the_app_starts_and_can_be_probed_where_the_vendor_is_missing_or_fails),
         e2e_test(the_vendor_runs_where_we_cannot),
         e2e_test(prepare_names_what_is_wrong_with_the_library),
         e2e_test(coverage_by_the_instrumentation_engine_is_the_same_with_us))

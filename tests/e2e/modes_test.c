#include "tests/support/e2e.h"
#include "tests/support/prepared.h"
#include "tests/support/shell.h"

#define PROCESS "/v1/processes/default"

static void check_arguments_arrive(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture = capture_start(sidecar, "{'methods':'Twice'}");
    app_expect(app, "Twice 21", "42");
    assert_json_has(capture_finish(capture), "[0]", "{'arguments':{'value':21},'return':42}");
}

TEST(an_agent_that_comes_later_finds_a_prepared_app)
{
    const char *folder = fixture_folder("prepared");
    struct app *app = app_start("heap", .environment = prepared_variables(folder));
    app_expect(app, "Twice 1", "2");
    prepared_variables(folder);

    struct sidecar *sidecar = sidecar_start(app);
    assert_json(sidecar_get(sidecar, "/v1/processes"), "processes[0].mode", "'startup'");
    assert_json(sidecar_get(sidecar, PROCESS "/masks"), "elt.available", "%s",
                ARCH_HAS_HOOKS ? "true" : "false");
    if (!ARCH_HAS_HOOKS)
        assert_contains(capture_refused(sidecar, 409, "{'engine':'elt','methods':'Twice'}"),
                        "not been tested on " ARCH_NAME);
    check_arguments_arrive(app, sidecar);
    assert_contains(doc_text(sidecar_call(sidecar, 409, "POST", PROCESS "/detach", NULL), "detail"),
                    "start-up");
}

TEST(a_prepared_app_starts_without_the_library_and_can_be_attached)
{
    const char *folder = fixture_folder("prepared");
    const char *const *variables = prepared_variables(folder);
    shell_in(folder, 0, "rm -r profiler");
    struct app *app = app_start("heap", .environment = variables);
    struct sidecar *sidecar = sidecar_start(app);
    assert_json(sidecar_get(sidecar, PROCESS), "mode", "'none'");
    check_arguments_arrive(app, sidecar);
    assert_json(sidecar_get(sidecar, PROCESS), "mode", "'attached'");
}

TEST(a_prepared_app_that_no_agent_could_find_starts_quietly)
{
    struct app *app =
        app_start("heap", .environment = list_join(prepared_variables(fixture_folder("prepared")),
                                                   LIST("DOTNET_EnableDiagnostics_IPC=0")));
    app_expect(app, "Twice 1", "2");
    assert_string_equal(child_log(app->child), "");
}

TEST(prepare_names_what_is_wrong_with_its_folder)
{
    const char *folder = fixture_folder("prepared");
    assert_contains(shell_in(folder, 2, "clrprobe prepare"), "usage: clrprobe prepare DIR");
    assert_contains(shell_in(folder, 1, "touch file; clrprobe prepare file/below"),
                    "give a folder that this user can write");
}

/* The agent looks in an empty folder, so the port is its only way to the app. */
static struct sidecar *start_with_port(const char *folder)
{
    return sidecar_start(NULL, .socket_dir = folder,
                         .flags = LIST("--diagnostic-port", textf("%s/port", folder)));
}

static const char *await_mode(struct sidecar *sidecar)
{
    wait_until(doc_length(sidecar_get(sidecar, "/v1/processes"), "processes") == 1);
    return doc_text(sidecar_get(sidecar, PROCESS), "mode");
}

TEST(an_app_that_waits_on_the_port_starts_with_the_profiler)
{
    const char *folder = fixture_folder("port");
    struct sidecar *sidecar = start_with_port(folder);
    struct app *app =
        app_start("heap", .environment = LIST(textf("DOTNET_DiagnosticPorts=%s/port", folder)));
    assert_string_equal(await_mode(sidecar), "startup");
    assert_lacks(shell_in(folder, 0, "ls"), "libclrprobe");
    check_arguments_arrive(app, sidecar);

    sidecar_kill(sidecar);
    sidecar = start_with_port(folder);
    assert_string_equal(await_mode(sidecar), "startup");
    check_arguments_arrive(app, sidecar);
    app_stop(app);
    wait_until(doc_length(sidecar_get(sidecar, "/v1/processes"), "processes") == 0);
}

TEST(a_nosuspend_port_is_a_way_to_attach)
{
    const char *folder = fixture_folder("port");
    struct app *app = app_start(
        "heap", .environment = LIST(textf("DOTNET_DiagnosticPorts=%s/port,nosuspend", folder)));
    struct sidecar *sidecar = start_with_port(folder);
    assert_string_equal(await_mode(sidecar), "none");
    check_arguments_arrive(app, sidecar);
    assert_string_equal(await_mode(sidecar), "attached");
    assert_contains(shell_in(folder, 1,
                             "clrprobe serve --listen 127.0.0.1:0 --data-dir data "
                             "--socket-dir . --diagnostic-port port"),
                    "another program");
}

static void check_stacks_and_events(struct app *app, struct sidecar *sidecar)
{
    struct capture *dump = capture_start(sidecar, "{'kind':'stacks'}");
    capture_await_end(dump);
    assert_contains(doc_dump(capture_finish(dump)), "Harness.Commands.Serve");

    struct capture *exceptions = capture_start(sidecar, "{'kind':'exceptions'}");
    struct capture *allocations = capture_start(sidecar, "{'kind':'allocations'}");
    struct capture *contention = capture_start(sidecar, "{'kind':'contention'}");
    app_expect(app, "Misbehave", "ok");
    assert_json_has(
        capture_finish(exceptions), "",
        "[{'type':'System.ArgumentException','message':'no (Parameter \\u0027a\\u0027)',"
        "'caught_in':{'method':'Heap.Misbehave'}}]");
    capture_stop(allocations);
    assert_json(capture_report(allocations), "types[0].type", "'byte[]'");
    capture_stop(contention);
    assert_true(doc_integer(capture_report(contention), "count") > 0);
}

TEST(beside_another_profiler_all_but_arguments_works)
{
    struct app *app = app_start(
        "heap", .environment = LIST("CORECLR_ENABLE_PROFILING=1",
                                    "CORECLR_PROFILER={11111111-2222-3333-4444-555555555555}",
                                    textf("CORECLR_PROFILER_PATH=%s", OTHER_PROFILER)));
    struct sidecar *sidecar = sidecar_start(app);
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Twice'}"), OTHER_PROFILER);
    assert_json(sidecar_get(sidecar, PROCESS), "mode", "'observer'");
    assert_json_has(sidecar_get(sidecar, PROCESS "/masks"), "",
                    "{'rejit':{'available':false},'gc':{'available':true}}");

    struct capture *collections = capture_start(sidecar, "{'kind':'gc'}");
    app_expect(app, "Collect 1", "ok");
    assert_json(capture_finish(collections), "[0].generation", "1");
    check_stacks_and_events(app, sidecar);
    assert_json(sidecar_call(sidecar, 200, "POST", PROCESS "/detach", NULL), "mode", "'none'");
}

/* With the names that win on this runtime. */
static const char *const *other_profiler_variables(void)
{
    const char *prefix = fixture_runtime >= 11 ? "DOTNET" : "CORECLR";
    return list_join(LIST(textf("%s_ENABLE_PROFILING=1", prefix),
                          textf("%s_PROFILER={11111111-2222-3333-4444-555555555555}", prefix),
                          textf("%s_PROFILER_PATH=%s", prefix, OTHER_PROFILER)),
                     NULL);
}

TEST(following_the_advice_frees_the_slot_of_another_profiler)
{
    struct app *app = app_start("heap", .environment = other_profiler_variables());
    const char *advice = capture_refused(sidecar_start(app), 409, "{'methods':'Twice'}");
    assert_contains(advice, "clrprobe prepare DIR --chain");
    assert_contains(advice, "without it (");
    const char *setting = strstr(advice, "without it (") + strlen("without it (");
    setting = textf("%.*s", (int)strcspn(setting, ")"), setting);
    app = app_start("heap", .environment = other_profiler_variables(),
                    .wrapper = LIST("env", setting));
    check_arguments_arrive(app, sidecar_start(app));
}

TEST(the_prepared_variables_replace_those_of_another_profiler)
{
    struct app *app = app_start(
        "heap", .environment = other_profiler_variables(),
        .wrapper = list_join(LIST("env"), prepared_variables(fixture_folder("prepared"))));
    assert_json(sidecar_get(sidecar_start(app), PROCESS), "mode", "'startup'");
}

E2E_MAIN(e2e_test(an_agent_that_comes_later_finds_a_prepared_app),
         e2e_test(a_prepared_app_starts_without_the_library_and_can_be_attached),
         e2e_test(a_prepared_app_that_no_agent_could_find_starts_quietly),
         e2e_test(prepare_names_what_is_wrong_with_its_folder),
         e2e_test(an_app_that_waits_on_the_port_starts_with_the_profiler),
         e2e_test(a_nosuspend_port_is_a_way_to_attach),
         e2e_test(beside_another_profiler_all_but_arguments_works),
         e2e_test(following_the_advice_frees_the_slot_of_another_profiler),
         e2e_test(the_prepared_variables_replace_those_of_another_profiler))

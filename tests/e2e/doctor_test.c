/* What real runtimes refuse, and how `doctor` and the API tell it. */
#include "tests/support/e2e.h"
#include "tests/support/shell.h"

#include <signal.h>

static const char *doctor(const char *folder, int status)
{
    return shell_in(folder, status, "clrprobe doctor --socket-dir $PWD");
}

/* Returns the agent that it asked. */
static struct sidecar *expect_diagnosis(const char *folder, int status, const char *words)
{
    assert_contains(doctor(folder, 1), words);
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = folder);
    assert_contains(capture_refused(sidecar, status, "{'methods':'Twice'}"), words);
    return sidecar;
}

TEST(doctor_leaves_nothing_in_a_healthy_app)
{
    struct app *app = app_start("idle");
    assert_contains(doctor(app->tmpdir, 0), "can load the profiler");
    assert_false(app_has_profiler(app));
    assert_string_equal(child_log(app->child), "");
    sidecar_call(sidecar_start(app), 200, "POST", "/v1/processes/idle/attach", NULL);
}

TEST(an_app_with_another_tmpdir_or_with_ipc_off_is_explained)
{
    struct app *app = app_start("idle", .environment = LIST("DOTNET_EnableDiagnostics_IPC=0"));
    expect_diagnosis(app->tmpdir, 404, "restart the app without `DOTNET_EnableDiagnostics_IPC=0`");

    const char *elsewhere = fixture_folder("elsewhere");
    struct sidecar *sidecar = expect_diagnosis(elsewhere, 404, "if the app has another TMPDIR");
    assert_contains(doc_text(sidecar_get(sidecar, "/v1/processes"), "hint"), elsewhere);
}

TEST(an_old_runtime_is_listed_and_refused)
{
    struct app *app = app_start("idle", .runtime = 6);
    struct sidecar *sidecar = expect_diagnosis(app->tmpdir, 409, "needs .NET 8 or later");
    assert_json_has(sidecar_get(sidecar, "/v1/processes"), "processes",
                    "[{'name':'idle','runtime':'" DOTNET_6_VERSION "'}]");
}

TEST(a_paused_app_is_named_and_hides_no_other)
{
    struct app *paused = app_start("idle"), *app = app_start("idle", .tmpdir = paused->tmpdir);
    child_signal(paused->child, SIGSTOP);
    wait_until(strstr(fixture_read_file(textf("/proc/%d/status", paused->child->pid)), "stopped"));
    assert_contains(doctor(app->tmpdir, 1), "is paused or starved of CPU");
    struct sidecar *sidecar = sidecar_start(app);
    assert_json(sidecar_call(sidecar, 200, "POST", "/v1/processes/default/attach", NULL), "pid",
                "%d", app->child->pid);
    child_signal(paused->child, SIGCONT);
    wait_until(doc_length(sidecar_get(sidecar, "/v1/processes"), "processes") == 2);
}

/* With its socket gone, our own profiler looks like anybody's. */
TEST(a_taken_profiler_slot_is_named)
{
    struct app *app = app_start("idle");
    sidecar_call(sidecar_start(app), 200, "POST", "/v1/processes/idle/attach", NULL);
    shell_in(app->tmpdir, 0, "rm clrprobe-*.socket");
    assert_contains(
        capture_refused(expect_diagnosis(app->tmpdir, 409,
                                         fixture_runtime >= 11 ? "DOTNET_ENABLE_PROFILING=0"
                                                               : "CORECLR_ENABLE_PROFILING=0"),
                        409, "{'methods':'Twice'}"),
        "libclrprobe");
}

/* The agent and `doctor` look in a folder with no socket, so the port is their only way. */
static struct sidecar *start_with_port(const char *folder, const char *data_dir)
{
    return sidecar_start(NULL, .socket_dir = folder, .data_dir = data_dir,
                         .flags = LIST("--diagnostic-port", textf("%s/port", folder)));
}

static struct app *app_on_port(struct sidecar *sidecar, const char *folder, int runtime)
{
    size_t before = doc_length(sidecar_get(sidecar, "/v1/processes"), "processes");
    struct app *app =
        app_start("idle", .runtime = runtime,
                  .environment = LIST(textf("DOTNET_DiagnosticPorts=%s/port,nosuspend", folder)));
    wait_until(doc_length(sidecar_get(sidecar, "/v1/processes"), "processes") > before);
    return app;
}

static const char *doctor_on_port(const char *folder, const char *data_dir, int status)
{
    return shell_in(folder, status,
                    "clrprobe doctor --socket-dir $PWD --diagnostic-port $PWD/port --data-dir %s",
                    data_dir);
}

TEST(apps_on_the_diagnostic_port_are_checked_through_the_agent)
{
    const char *folder = fixture_folder("port"), *data_dir = fixture_folder("data");
    struct sidecar *sidecar = start_with_port(folder, data_dir);
    const char *remedy = textf("`DOTNET_DiagnosticPorts=%s/port,nosuspend`", folder);
    assert_contains(doctor_on_port(folder, data_dir, 1), remedy);
    assert_contains(capture_refused(sidecar, 404, "{'methods':'Twice'}"), remedy);

    struct app *app = app_on_port(sidecar, folder, 0);
    assert_contains(doctor_on_port(folder, data_dir, 0),
                    textf("on %s/port) can load the profiler", folder));
    assert_false(app_has_profiler(app));
    sidecar_call(sidecar, 200, "POST", "/v1/processes/idle/attach", NULL);

    app_on_port(sidecar, folder, 6);
    const char *printed = doctor_on_port(folder, data_dir, 1);
    assert_contains(printed, "has the profiler loaded");
    assert_contains(printed, "needs .NET 8 or later\n  fix    build the app with");
    assert_contains(printed, "found 1 problem");
}

TEST(a_diagnostic_port_without_an_agent_is_explained)
{
    const char *folder = fixture_folder("port"), *data_dir = fixture_folder("data");
    const char *remedy = "start `clrprobe serve` with `--diagnostic-port`";
    assert_contains(doctor_on_port(folder, data_dir, 1), remedy);
    sidecar_kill(start_with_port(folder, data_dir));
    assert_contains(doctor_on_port(folder, data_dir, 1), remedy);

    app_on_port(start_with_port(folder, data_dir), folder, 0);
    assert_contains(doctor_on_port(folder, data_dir, 0), "can load the profiler");
}

E2E_MAIN(e2e_test(doctor_leaves_nothing_in_a_healthy_app),
         e2e_test(an_app_with_another_tmpdir_or_with_ipc_off_is_explained),
         e2e_test(an_old_runtime_is_listed_and_refused),
         e2e_test(a_paused_app_is_named_and_hides_no_other),
         e2e_test(a_taken_profiler_slot_is_named),
         e2e_test(apps_on_the_diagnostic_port_are_checked_through_the_agent),
         e2e_test(a_diagnostic_port_without_an_agent_is_explained))

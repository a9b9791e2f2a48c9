/* The app lives through whatever happens to its probes and its agent, and ends as it would have. */
#include "tests/support/e2e.h"

#include <signal.h>

#define PROBE_WORKERS "{'methods':'Calls.Work.*','max_events':10000000}"

TEST(killing_the_agent_removes_its_probes)
{
    struct app *app = app_start("calls");
    app_expect(app, "WarmUpUntilInlined", "ok");
    app_expect(app, "StartWorkers 1", "ok");
    struct sidecar *sidecar = sidecar_start(app);
    capture_start(sidecar, PROBE_WORKERS);
    capture_start(sidecar, "{'methods':'Inlining.Inner','max_events':1000000,'duration':'1h'}");
    app_expect(app, "IsInlined", "False");

    sidecar_kill(sidecar);
    wait_until(strcmp(app_ask(app, "IsInlined"), "True") == 0);
    app_expect(app, "AwaitRound", "ok");

    struct capture *next = capture_start(sidecar_start(app), "{'methods':'Inlining.Inner'}");
    app_expect(app, "CallOuter 4 1", "True");
    assert_json_has(capture_finish(next), "", "[{'arguments':{'value':4},'return':8}]");
}

TEST(a_capture_ends_on_time_while_the_agent_is_frozen)
{
    struct app *app = app_start("calls");
    app_expect(app, "WarmUpUntilInlined", "ok");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture =
        capture_start(sidecar, "{'methods':'Inlining.Inner','max_events':1000000,'duration':1}");
    child_signal(sidecar->child, SIGSTOP);
    wait_until(strcmp(app_ask(app, "IsInlined"), "True") == 0);
    child_signal(sidecar->child, SIGCONT);
    assert_json(capture_await_end(capture), "end_reason", "'duration'");
}

/* RssAnon leaves out the assemblies that load meanwhile, and the shared ring. */
static long private_kilobytes(const struct app *app)
{
    return child_status_number(app->child, "RssAnon");
}

TEST(probes_come_and_go_while_code_warms_up_and_assemblies_load)
{
    enum {
        CYCLES = 500,
        MAX_KILOBYTES_PER_CYCLE = 100
    };
    static const char *const patterns[] = {"Work.Label", "Work.Digit", "Calls.Work.*"};
    /* With these, each new version of a method is on its way to tier 1 when it is replaced. */
    struct app *app = app_start("calls", .environment = LIST("DOTNET_TC_CallCountingDelayMs=1",
                                                             "DOTNET_TC_CallCountThreshold=2",
                                                             "DOTNET_GCgen0size=100000"));
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "StartWorkers 1", "ok");

    long halfway_kilobytes = 0;
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        if (cycle % 3 == 0)
            app_expect(app, "LoadAnother", "ok");
        struct capture *capture =
            capture_start(sidecar, "{'methods':'%s','max_events':1000000,'max_per_second':1}",
                          patterns[cycle % COUNT_OF(patterns)]);
        /* The other half are stopped at once, perhaps while the JIT is at work on them. */
        bool awaited = cycle % 2 == 0;
        if (awaited)
            app_expect(app, "AwaitRound", "ok");
        int64_t calls = doc_integer(capture_stop(capture), "stats.calls");
        assert_json(capture->doc, "state", "'done'");
        if (awaited && calls < 50)
            failf("calls were missed in cycle %d: %s", cycle, doc_dump(capture->doc));
        if (cycle == CYCLES / 2)
            halfway_kilobytes = private_kilobytes(app);
    }
    long growth = private_kilobytes(app) - halfway_kilobytes;
#ifdef EMULATED
    growth = 0; /* it is mostly qemu's translations */
#endif
    if (growth > CYCLES / 2 * MAX_KILOBYTES_PER_CYCLE)
        failf("the app grew by %ld kB in %d cycles", growth, CYCLES / 2);
}

static void return_from_main(struct app *app)
{
    app_expect(app, "SetExitCode 7", "ok");
    child_close_input(app->child);
}

static void call_exit(struct app *app)
{
    child_write_line(app->child, "Exit 9");
}

static void terminate(struct app *app)
{
    child_signal(app->child, SIGTERM);
}

static void end_while_probed(void (*end)(struct app *), int status)
{
    const char *tmpdir = fixture_folder("tmp");
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = tmpdir);
    for (int left = fixture_size(4, 100); left > 0; left--) {
        struct app *app = app_start("calls", .tmpdir = tmpdir);
        struct capture *capture = capture_start(sidecar, PROBE_WORKERS);
        app_expect(app, "StartWorkers 0", "ok");
        app_expect(app, "AwaitRound", "ok");
        end(app);
        assert_int_equal(app_wait(app), status);
        assert_string_equal(child_log(app->child), "");
        assert_json_has(capture_await_end(capture), "",
                        "{'state':'done','end_reason':'process_exited'}");
        assert_true(doc_integer(capture->doc, "stats.recorded") >= 50);
    }
}

TEST(main_returns_while_probed_threads_are_busy)
{
    end_while_probed(return_from_main, 7);
}

TEST(the_app_exits_while_probed_threads_are_busy)
{
    end_while_probed(call_exit, 9);
}

TEST(sigterm_comes_while_probed_threads_are_busy)
{
    end_while_probed(terminate, 128 + SIGTERM);
}

E2E_MAIN(e2e_test(killing_the_agent_removes_its_probes),
         e2e_test(a_capture_ends_on_time_while_the_agent_is_frozen),
         e2e_test(probes_come_and_go_while_code_warms_up_and_assemblies_load),
         e2e_test(main_returns_while_probed_threads_are_busy),
         e2e_test(the_app_exits_while_probed_threads_are_busy),
         e2e_test(sigterm_comes_while_probed_threads_are_busy))

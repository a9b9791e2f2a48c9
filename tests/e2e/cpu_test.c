/* CPU profiles, judged by the app's own CPU clocks. */
#include "tests/support/e2e.h"

#include "tests/e2e/rigged_profiler/attach_rig.h"
#include "tests/support/prepared.h"
#include "tests/support/schema.h"
#include "tests/support/shell.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>

static struct capture *profile(struct sidecar *sidecar, int hz)
{
    return capture_start(sidecar, "{'kind':'cpu','duration':600,'hz':%d}", hz);
}

static json_t *finish(struct capture *capture)
{
    assert_json(capture_stop(capture), "state", "'done'");
    return capture_report(capture);
}

static double method_ns(json_t *report, const char *method)
{
    return (double)doc_integer(doc_select(report, "methods", "{'method':'%s'}", method),
                               "total_ns");
}

/* The time of the folded stacks that hold this text. */
static double folded_ns(const char *folded, const char *part)
{
    double sum = 0;
    char *rest = textf("%s", folded);
    for (const char *line; (line = strsep(&rest, "\n")) && *line;)
        sum += strstr(line, part) ? strtod(strrchr(line, ' '), NULL) : 0;
    return sum;
}

static void assert_between(const char *what, double value, double least, double most)
{
    if (!(value >= least && value <= most))
        failf("%s is %.4g, which is not from %.4g to %.4g", what, value, least, most);
}

/* Of the stacks that hold `inner`, there are some, and all have `outer` just before it. */
static void assert_called_by(const char *folded, const char *outer, const char *inner)
{
    double all_ns = folded_ns(folded, inner);
    if (all_ns == 0 || folded_ns(folded, textf("%s%s", outer, inner)) != all_ns)
        failf("%s is not always called by %s in:\n%s", inner, outer, folded);
}

static void assert_split(json_t *report, json_t *truth)
{
    static const char *const parts[] = {"Loop", "CallLeaf", "Copy"};
    double true_ns = 0, measured_ns = method_ns(report, "Cpu.Work.Split");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        true_ns += (double)doc_integer(truth, parts[i]);
    assert_between("measured / true time", measured_ns / true_ns, 0.95, 1.05);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_between(textf("the error for %s, in points", parts[i]),
                       100 * method_ns(report, textf("Cpu.Work.%s", parts[i])) / measured_ns -
                           100 * (double)doc_integer(truth, parts[i]) / true_ns,
                       -3, 3);
}

static void assert_pprof_agrees(struct capture *capture, json_t *report)
{
    const char *top = shell_with(
        capture->sidecar,
        "curl --cacert cert.pem -H \"Authorization: Bearer $token\" -o cpu.pb.gz "
        "\"$url%s/report?format=pprof\" && for unit in functions lines; do "
        "go tool pprof -top -unit=ns -$unit cpu.pb.gz; done 2>&1 | awk '{print $1, $4, $6, $7}'",
        capture->path);
    assert_contains(top, "Type: ");
    const char *expected = "\nflat cum  \n";
    for (size_t i = 0; i < 2; i++) {
        json_t *method = doc_find(report, textf("methods[%zu]", i));
        expected =
            textf("%s%lldns %lldns %s \n", expected, (long long)doc_integer(method, "self_ns"),
                  (long long)doc_integer(method, "total_ns"), doc_text(method, "method"));
    }
    assert_contains(top, expected);
    assert_contains(top, "/tests/apps/cpu/Work.cs:");
}

TEST(a_known_split_is_measured_beside_sleeping_threads_by_two_captures_at_once)
{
    SKIP_IF_EMULATED(STEADY_SAMPLING);
    struct app *app = app_start("cpu");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "StartSleepers 50", "ok");
    app_ask(app, "Split 1");
    struct capture *usual = capture_start(sidecar, "{'kind':'cpu','duration':600}");
    struct capture *fast = profile(sidecar, 1000);
    json_t *truth = doc_parse(app_ask(app, "Split %d", fixture_size(1300, 10000)));
    json_t *report = finish(usual), *fast_report = finish(fast);
    assert_split(report, truth);
    assert_split(fast_report, truth);
    assert_true(doc_integer(fast_report, "samples") > doc_integer(report, "samples"));
    assert_json_has(usual->doc, "", "{'warnings':[],'stats':{'dropped':0}}");
    assert_between("how often the busy thread was stopped", (double)doc_integer(truth, "waits"), 0,
                   10);
    assert_json(report, "threads[0].id", "%d", app->child->pid);
    assert_between("the busy thread's share",
                   (double)doc_integer(report, "threads[0].total_ns") /
                       (double)doc_integer(report, "total_ns"),
                   0.9, 1);
    assert_true(doc_integer(report, "wall_ns") > doc_integer(truth, "Loop"));
    assert_called_by(capture_report_as(fast, "folded"), "Cpu.Work.Timed;Cpu.Work.CallLeaf",
                     ";Cpu.Work.Leaf ");

    assert_json(report, "methods[0].method", "'Cpu.Work.Loop'");
    schema_check(sidecar_get(sidecar, "/v1/openapi.json"), "CpuReport", report);
    assert_contains(capture_report_as(usual, "text"), "Cpu.Work.Split  Work.cs:");
    assert_pprof_agrees(usual, report);
    assert_contains(capture_refused(sidecar, 400, "{'kind':'cpu','hz':0}"), "hz");
    assert_contains(
        doc_text(sidecar_call(sidecar, 409, "POST", "/v1/processes/default/detach", NULL),
                 "detail"),
        "CPU capture");
}

/* musl gives it an empty name, which under glibc means the program. */
TEST(reading_the_clock_is_time_in_the_kernels_library)
{
    SKIP_IF_EMULATED("vDSO");
    struct app *app = app_start("cpu");
    struct capture *capture = profile(sidecar_start(app), 1000);
    app_ask(app, "InterruptedPercent 300");
    assert_true(method_ns(finish(capture), "[linux-vdso.so.1]") > 0);
    assert_json(capture->doc, "warnings", "[]");
}

static void check_shapes_of_frames(struct app *app, struct sidecar *sidecar)
{
    static const char *const shapes[] = {"Tier0", "Replaced", "Frameless", "Large", "Growing"};
    struct capture *capture = profile(sidecar, 1000);
    app_expect(app, "EveryShape 60", "ok");
    finish(capture);
    const char *folded = capture_report_as(capture, "folded");
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_called_by(folded, "Cpu.Shapes.RunAll",
                         textf(";Cpu.Shapes.%s;Cpu.Shapes.Burn;", shapes[i]));
    assert_called_by(folded, "Cpu.Shapes.RunAll", ";Cpu.Shapes.Catching;Cpu.Shapes.Burn;");
    assert_called_by(folded, "Cpu.Shapes.RunAll", ";Emitted;Cpu.Shapes.Burn;");
    assert_called_by(folded, "Cpu.Program.Main;Harness.Commands.Serve", ";Harness.Commands.Answer");
}

static void check_deep_stack(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture = profile(sidecar, 100);
    app_expect(app, "Recurse 10000 80", "10000");
    json_t *report = finish(capture);
    assert_json(report, "tree.children[0].method", "'[cut]'");
    assert_json(report, "methods[0].method", "'Cpu.Work.Loop'");
    assert_true(doc_integer(capture->doc, "stats.incomplete") > 0);
}

static void check_short_lived_threads(struct app *app, struct sidecar *sidecar)
{
    struct capture *capture = profile(sidecar, 100);
    double brief_ns = strtod(app_ask(app, "ShortThreads %d 2000", fixture_size(150, 900)), NULL);
    double native_ns = strtod(app_ask(app, "NativeThread 100"), NULL), measured_ns = 0;
    json_t *report = finish(capture), *thread;
    size_t index;
    json_array_foreach (doc_find(report, "threads"), index, thread)
        if (strcmp(doc_text(thread, "name"), "brief") == 0)
            measured_ns += (double)doc_integer(thread, "total_ns");
    assert_between("the threads' time / true", measured_ns / brief_ns, 0.98, 1.2);
    assert_between("their method's time / true", method_ns(report, "Cpu.Threads.Brief") / brief_ns,
                   0.6, 1.3);
    assert_between("a native thread's time / true",
                   method_ns(report, "Cpu.Threads.FromNative") / native_ns, 0.6, 1.3);
}

static void check_timers_leave_signals_for_the_runtime(struct app *app, struct sidecar *sidecar)
{
    const struct rlimit limit = {1000, 1000};
    assert_int_equal(prlimit(app->child->pid, RLIMIT_SIGPENDING, &limit, NULL), 0);
    app_expect(app, "StartSleepers 510", "ok");
    struct capture *capture = profile(sidecar, 100);
    /* An idle thread of the runtime's may end meanwhile, and its timer goes with it. */
    assert_between("timers", strtod(app_ask(app, "Timers"), NULL), 490, 500);
    assert_contains(doc_text(capture_stop(capture), "warnings[0]"), "ulimit -i");
}

TEST(every_shape_of_frame_and_thread_is_counted)
{
    struct app *app = app_start("cpu");
    struct sidecar *sidecar = sidecar_start(app);
    check_shapes_of_frames(app, sidecar);
    check_deep_stack(app, sidecar);
    check_short_lived_threads(app, sidecar);
#ifndef EMULATED /* qemu has room for 32 timers */
    check_timers_leave_signals_for_the_runtime(app, sidecar);
#else
    (void)check_timers_leave_signals_for_the_runtime;
#endif
}

static void assert_reaches_roots(struct capture *capture)
{
    if (doc_integer(capture->doc, "stats.incomplete") * 100 >
        doc_integer(capture->doc, "stats.samples"))
        failf("%s in:\n%s", doc_dump(doc_find(capture->doc, "stats")),
              capture_report_as(capture, "folded"));
}

/* Without the variable, qemu delivers a signal only where the code has just branched. It also
 * blocks signals for moments, which can cost a thread its timer, so there are many captures. */
TEST(samples_in_prologs_and_epilogs_have_their_true_callers)
{
    static const char *const chain[] = {"Run",     "Plain",   "Saving", "Roomy",
                                        "Growing", "Passing", "Leaf"};
    struct app *app = app_start("cpu", .environment = LIST("QEMU_SINGLESTEP=1"));
    struct sidecar *sidecar = sidecar_start(app);
    for (int i = 0; i < 3; i++)
        app_ask(app, "PrologsAndEpilogs 1");
    const char *folded = "";
    for (int i = 0; i < 100 && folded_ns(folded, ";Cpu.Edges.") < fixture_size(1, 20) * 1e9; i++) {
        struct capture *capture = profile(sidecar, 1000);
        app_ask(app, "PrologsAndEpilogs 600");
        finish(capture);
        folded = textf("%s%s", folded, capture_report_as(capture, "folded"));
    }
    const char *callers = "Cpu.Program.PrologsAndEpilogs;Cpu.Work.Timed";
    for (size_t i = 0; i < COUNT_OF(chain); i++) {
        const char *frame = textf(";Cpu.Edges.%s", chain[i]);
        assert_called_by(folded, callers, frame);
        callers = textf("%s%s", callers, frame);
    }
}

TEST(with_any_signal_but_the_runtimes_own_null_references_kill_the_app)
{
    struct app *app = app_start("cpu", .environment = LIST("RIG_WITHOUT=activation signal"));
    struct sidecar *sidecar = sidecar_start(app);
    attach_rig(app, sidecar);
    profile(sidecar, 1000);
    child_write_line(app->child, "NullReferences 30000");
    child_close_input(app->child);
    int status = app_wait(app);
    assert_true(status == 128 + SIGSEGV || status == 128 + SIGKILL);
}

TEST(the_app_survives_null_references_unloads_and_restarts_of_the_sampler)
{
    SKIP_IF_EMULATED(STEADY_SAMPLING);
    struct app *app = app_start("cpu");
    struct sidecar *sidecar = sidecar_start(app);
    attach_rig(app, sidecar);
    struct capture *capture = profile(sidecar, 1000);
    assert_string_equal(app_ask(app, "NullReferences %d", fixture_size(500, 3000)), "0");
    int unloads = fixture_size(50, 200);
    assert_string_equal(app_ask(app, "Unload %d", unloads), textf("%d collected", unloads));
    finish(capture);
    const char *folded = capture_report_as(capture, "folded");
    assert_contains(folded, "Cpu.Work.Timed;Cpu.Storm.Fault;Cpu.Storm.Length;");
    assert_called_by(folded, "List.ForEach", ";Plugin.Entry.Open;");

    app_expect(app, "StartStorm", "ok");
    for (int i = 0; i < fixture_size(20, 200); i++)
        assert_json_has(capture_stop(profile(sidecar, 1000)), "", "{'state':'done'}");
    app_expect(app, "StopStorm", "all caught");
    app_expect(app, "Timers", "0");

    capture = profile(sidecar, 1000);
    app_ask(app, "Spin 50");
    app_stop(app);
    assert_json(capture_await_end(capture), "end_reason", "'process_exited'");
}

/* A root is where libc starts a thread, or the program. */
static void assert_roots_are_real(json_t *report)
{
    double rooted_ns = 0;
    size_t index;
    json_t *root;
    json_array_foreach (doc_find(report, "tree.children"), index, root) {
        const char *module = json_string_value(json_object_get(root, "module"));
        if (module && (strcmp(module, GLIBC_NAME) == 0 || strcmp(module, "dotnet") == 0 ||
                       strcmp(module, MUSL_NAME) == 0))
            rooted_ns += (double)doc_integer(root, "total_ns");
    }
    assert_between("the share with a root", rooted_ns / (double)doc_integer(report, "total_ns"),
                   0.98, 1);
}

TEST(under_load_the_shops_samples_reach_their_roots_and_show_its_search)
{
    SKIP_IF_EMULATED(STEADY_SAMPLING);
    struct shop *shop = shop_start();
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = shop->tmpdir);
    struct capture *capture = profile(sidecar, 1000);
    shop_start_load(shop, 4);
    wait_until(doc_integer(capture_get(capture), "stats.samples") >= fixture_size(250, 5000));
    json_t *report = finish(capture);
    shop_stop_load(shop);
    assert_reaches_roots(capture);
    assert_roots_are_real(report);
    assert_contains(capture_report_as(capture, "folded"), ";Shop.Search.EditDistance");
}

static struct capture *profile_of_spinning(struct app *app, struct sidecar *sidecar,
                                           const char *mode)
{
    struct capture *capture = profile(sidecar, 100);
    double true_ns = 0;
    /* On a loaded machine the latest sample can be long ago. */
    do {
        true_ns += strtod(app_ask(app, "Spin 100"), NULL);
    } while (true_ns < 3e9 && folded_ns(capture_report_as(capture, "folded"), ";Cpu.Work.Timed") <
                                  MAX_OF(2e8, 0.7 * true_ns));
    json_t *report = finish(capture);
    assert_json(sidecar_get(sidecar, "/v1/processes/default"), "mode", "'%s'", mode);
    assert_between("measured / true time", (double)doc_integer(report, "total_ns") / true_ns, 0.7,
                   1.5);
    assert_between("the spinning's share", method_ns(report, "Cpu.Work.Timed") / true_ns, 0.5, 1.5);
    return capture;
}

static void check_timers(struct app *app, const char *mode)
{
    struct capture *capture = profile_of_spinning(app, sidecar_start(app), mode);
    assert_json(capture->doc, "warnings", "[]");
    assert_json(capture_report(capture), "methods[0].method", "'Cpu.Work.Loop'");
}

TEST(it_works_beside_another_profiler_and_from_start_up)
{
    SKIP_IF_EMULATED(STEADY_SAMPLING);
    struct app *app = app_start(
        "cpu", .environment = LIST("CORECLR_ENABLE_PROFILING=1",
                                   "CORECLR_PROFILER={11111111-2222-3333-4444-555555555555}",
                                   textf("CORECLR_PROFILER_PATH=%s", OTHER_PROFILER)));
    check_timers(app, "observer");

    app = app_start("cpu", .environment = prepared_variables(fixture_folder("prepared")));
    check_timers(app, "startup");
}

TEST(a_failed_self_check_leaves_each_threads_time_without_stacks_and_says_so)
{
    SKIP_IF_EMULATED(STEADY_SAMPLING);
    struct app *app = app_start("cpu");
    app_expect(app, "UnmaskActivationInFaultHandler", "ok");
    struct capture *capture = profile(sidecar_start(app), 100);
    double true_ns = strtod(app_ask(app, "Spin 300"), NULL);
    app_expect(app, "Timers", "0");
    json_t *report = finish(capture);
    assert_contains(doc_text(capture->doc, "warnings[0]"), "SIGSEGV handler does not block");
    assert_contains(doc_text(capture->doc, "warnings[1]"), "no stacks");
    assert_json_has(report, "", "{'samples':0}");
    assert_json(report, "methods[0].method", "'[no stack: dotnet]'");
    assert_json(report, "threads[0].id", "%d", app->child->pid);
    assert_between("measured / true time",
                   (double)doc_integer(report, "threads[0].total_ns") / true_ns, 1, 1.1);
}

static struct app *start_with_delicate_code(void)
{
    SKIP_IF_EMULATED("true signal masks, stacks or names of threads in /proc");
    return app_start("cpu", .environment = LIST("DELICATE_CODE=" DELICATE_CODE));
}

/* The last piece is a coroutine, which musl cannot make. */
static size_t count_pieces(const struct app *app, size_t count)
{
    return count - (strcmp(app_libc(app), MUSL_NAME) == 0);
}

TEST(a_librarys_threads_get_no_signal_and_their_time_is_under_their_name)
{
    static const char *const pieces[] = {"poll_with_signals_let_in", "wait_for_signals",
                                         "leave_signals_pending", "use_nearly_all_stack",
                                         "run_coroutine"};
    struct app *app = start_with_delicate_code();
    struct capture *capture = profile(sidecar_start(app), 1000);
    const size_t count = count_pieces(app, COUNT_OF(pieces));
    for (size_t i = 0; i < count; i++)
        app_expect(app, textf("OnNativeThreads %s 1 300", pieces[i]), "0");
    app_ask(app, "Spin 100");
    json_t *report = finish(capture);
    assert_json(report, "methods[0].method", "'[no stack: delicate]'");
    assert_between("their time / true",
                   method_ns(report, "[no stack: delicate]") / (3e8 * (double)count), 0.5, 1.1);
    assert_json(report, "threads[0].name", "'delicate'");
    assert_true(method_ns(report, "Cpu.Work.Loop") > 0);
    assert_contains(doc_text(capture->doc, "warnings[0]"), "has no stacks");
    assert_contains(capture_report_as(capture, "text"), "has no stacks");
}

/* Before Linux 6.13, a signal stays pending when its timer is deleted. */
static bool kernel_withdraws_signals(void)
{
    struct utsname kernel;
    assert_int_equal(uname(&kernel), 0);
    return strverscmp(kernel.release, "6.13") >= 0;
}

TEST(a_managed_thread_loses_its_timer_when_native_code_blocks_signals)
{
    struct app *app = start_with_delicate_code();
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture = profile(sidecar, 1000);
    /* musl's wait can't be restarted, so it may fail once, as docs/cpu.md says. */
    const int most_failures = strcmp(app_libc(app), MUSL_NAME) == 0;
    for (int i = 0; i < 5; i++)
        assert_in_range(
            strtol(app_ask(app, "OnManagedThread poll_with_signals_let_in 30"), NULL, 10), 0,
            most_failures);
    if (kernel_withdraws_signals())
        app_expect(app, "OnManagedThread wait_for_signals 500", "0");
    app_expect(app, "TimersOfMainThread", "1");
    app_ask(app, "OnThisThread leave_signals_pending 1");
    wait_until(strcmp(app_ask(app, "TimersOfMainThread"), "0") == 0);
    assert_true(method_ns(finish(capture), "[no stack: calling]") > 0);

    /* One that blocks them already never gets a timer, and nor do the threads that it starts. */
    app_ask(app, "OnThisThread wait_for_signals 0");
    profile(sidecar, 1000);
    app_expect(app, "OnThisThread leave_signals_pending 20", "0");
    app_expect(app, "OnManagedThread leave_signals_pending 20", "0");
}

TEST(a_managed_thread_loses_its_timer_near_the_end_of_its_stack_or_on_another)
{
    static const char *const pieces[] = {"use_most_stack", "run_roomy_coroutine"};
    struct app *app = start_with_delicate_code();
    struct sidecar *sidecar = sidecar_start(app);
    for (size_t i = 0; i < count_pieces(app, COUNT_OF(pieces)); i++) {
        struct capture *capture = profile(sidecar, 1000);
        app_expect(app, textf("OnManagedThread %s 200", pieces[i]), "0");
        assert_between(pieces[i], method_ns(finish(capture), "[no stack: calling]") / 2e8, 0.5,
                       1.1);
    }
}

TEST(all_timers_go_when_the_app_changes_the_handler)
{
    struct app *app = start_with_delicate_code();
    struct sidecar *sidecar = sidecar_start(app);
    profile(sidecar, 1);
    app_expect(app, "TimersOfMainThread", "1");
    app_expect(app, "OnThisThread move_handler_to_alternate_stack 0", "0");
    wait_until(strcmp(app_ask(app, "Timers"), "0") == 0);
    assert_contains(doc_text(capture_stop(profile(sidecar, 1)), "warnings[0]"), "handler");
}

static double process_cpu_ns(const struct app *app)
{
    clockid_t clock;
    struct timespec time;
    assert_int_equal(clock_getcpuclockid(app->child->pid, &clock), 0);
    assert_int_equal(clock_gettime(clock, &time), 0);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* The clock is read inside and outside the capture, and the total must fit between the two. */
static struct capture *assert_total_fits_clock(struct app *app, struct sidecar *sidecar, int hz,
                                               const char *command)
{
    double outer_ns = -process_cpu_ns(app);
    struct capture *capture = profile(sidecar, hz);
    double inner_ns = -process_cpu_ns(app);
    app_ask(app, "%s", command);
    inner_ns += process_cpu_ns(app);
    json_t *report = finish(capture);
    outer_ns += process_cpu_ns(app);
    assert_between(textf("the total for %s", command), (double)doc_integer(report, "total_ns"),
                   0.95 * inner_ns, outer_ns);
    assert_lacks(capture_report_as(capture, "text"), "idle");
    return capture;
}

TEST(the_total_is_that_of_the_processs_clock_and_the_collector_keeps_its_stacks)
{
    SKIP_IF_EMULATED(STEADY_SAMPLING);
    struct app *app =
        app_start("cpu", .environment = LIST("DELICATE_CODE=" DELICATE_CODE, "DOTNET_gcServer=1"));
    struct sidecar *sidecar = sidecar_start(app);
    assert_total_fits_clock(app, sidecar, 100, "OnNativeThreads burn 150 2");
    assert_total_fits_clock(app, sidecar, 100, "ShortThreads 150 2000");
    assert_total_fits_clock(app, sidecar, 1, "Spin 300");
    json_t *report = capture_report(assert_total_fits_clock(app, sidecar, 100, "Collect 400"));
    assert_between("the runtime's share",
                   method_ns(report, "[libcoreclr.so]") / (double)doc_integer(report, "total_ns"),
                   0.8, 1);
}

E2E_MAIN(e2e_test(a_known_split_is_measured_beside_sleeping_threads_by_two_captures_at_once),
         e2e_test(reading_the_clock_is_time_in_the_kernels_library),
         e2e_test(every_shape_of_frame_and_thread_is_counted),
         e2e_test(samples_in_prologs_and_epilogs_have_their_true_callers),
         e2e_test(with_any_signal_but_the_runtimes_own_null_references_kill_the_app),
         e2e_test(the_app_survives_null_references_unloads_and_restarts_of_the_sampler),
         e2e_test(under_load_the_shops_samples_reach_their_roots_and_show_its_search),
         e2e_test(it_works_beside_another_profiler_and_from_start_up),
         e2e_test(a_failed_self_check_leaves_each_threads_time_without_stacks_and_says_so),
         e2e_test(a_librarys_threads_get_no_signal_and_their_time_is_under_their_name),
         e2e_test(a_managed_thread_loses_its_timer_when_native_code_blocks_signals),
         e2e_test(a_managed_thread_loses_its_timer_near_the_end_of_its_stack_or_on_another),
         e2e_test(all_timers_go_when_the_app_changes_the_handler),
         e2e_test(the_total_is_that_of_the_processs_clock_and_the_collector_keeps_its_stacks))

#include "tests/support/command.h"
#include "tests/support/e2e.h"
#include "tests/support/limits.h"
#include "tests/support/schema.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

/* Names of Meters' counters have dots, so they are no paths. */
static double value_of(json_t *event, const char *name)
{
    json_t *value = json_object_get(json_object_get(event, "values"), name);
    return value ? json_number_value(value) : NAN;
}

/* What a rate adds up to. */
static double total_of(json_t *events, const char *name)
{
    double total = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (!isnan(value_of(event, name)))
            total += value_of(event, name) * (double)doc_integer(event, "duration_ns") / 1e9;
    }
    return total;
}

static json_t *latest(struct capture *capture)
{
    json_t *events = capture_events(capture, "");
    return json_array_get(events, json_array_size(events) - 1);
}

#define assert_near(value, expected, margin) check_near(#value, value, expected, margin)
static void check_near(const char *what, double value, double expected, double margin)
{
    if (!(fabs(value - expected) <= margin))
        failf("%s is %.15g, which is not within %g of %.15g", what, value, margin, expected);
}

static double ask_number(struct app *app, const char *command)
{
    return strtod(app_ask(app, "%s", command), NULL);
}

static struct child *start_dotnet_counters(const struct app *app, const char *csv)
{
    return child_start(.command =
                           LIST(DOTNET_10, "--roll-forward", "Major", DOTNET_COUNTERS, "collect",
                                "-p", textf("%d", app->child->pid), "--counters",
                                "EventCounters\\System.Runtime", "--format", "csv", "-o", csv),
                       .environment =
                           LIST(textf("TMPDIR=%s", app->tmpdir), "DOTNET_EnableDiagnostics=0",
                                "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"),
                       .log_output = true);
}

/* A line is "time,provider,counter,type,value". */
static bool csv_has(const char *csv, const char *counter, double value, double margin)
{
    for (const char *at = csv; (at = strstr(at, counter)); at++) {
        const char *end = strchrnul(at, '\n');
        const char *comma = memrchr(at, ',', (size_t)(end - at));
        if (comma && fabs(strtod(comma + 1, NULL) - value) <= margin)
            return true;
    }
    return false;
}

static void compare_with_dotnet_counters(json_t *event, const char *csv)
{
    static const struct {
        const char *ours, *theirs;
        double scale;
        bool is_rate;
    } pairs[] = {
        {"rss_bytes", "Working Set", 1e-6, false},
        {"heap_bytes", "GC Heap Size", 1e-6, false},
        {"threadpool_threads", "ThreadPool Thread Count", 1, false},
        {"threadpool_queue", "ThreadPool Queue Length", 1, false},
        {"allocated_bytes_per_second", "Allocation Rate", 1, true},
        {"exceptions_per_second", "Exception Count", 1, true},
        {"contentions_per_second", "Monitor Lock Contention Count", 1, true},
        {"gc_pause_share", "Time paused by GC", 1e3, true},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        double seconds = pairs[i].is_rate ? (double)doc_integer(event, "duration_ns") / 1e9 : 1;
        double value = value_of(event, pairs[i].ours) * pairs[i].scale * seconds;
        if (!csv_has(csv, pairs[i].theirs, value, value * 1e-6))
            failf("%s is %.15g, which dotnet-counters never gave:\n%s", pairs[i].ours, value, csv);
    }
}

static void check_meters(struct capture *capture, json_t *events)
{
    json_t *last = json_array_get(events, json_array_size(events) - 1);
    assert_near(total_of(events, "Incidents.Shop/orders{region=eu}"), 500, 100);
    assert_near(value_of(last, "Incidents.Shop/stock"), 1234.5, 0);
    assert_near(value_of(last, "Incidents.Shop/baskets"), 3, 0);
    assert_near(value_of(last, "Incidents.Shop/twin") + value_of(last, "Incidents.Shop/twin #2"),
                120, 0);
    json_t *report = capture_report(capture);
    assert_json_has(doc_select(report, "counters", "{'name':'Incidents.Shop/latency.p95'}"), "",
                    "{'unit':'ms','max':64.0}");
    doc_select(report, "counters", "{'name':'Incidents.Shop/orders{api_key=<redacted>} #2'}");
    assert_lacks(doc_dump(report), "hunter");
    assert_lacks(doc_dump(report), "Incidents.Other");
    assert_contains(doc_text(capture->doc, "warnings[0]"), "No Meter called \"Absent\"");
    assert_contains(capture_report_as(capture, "text"), "1.23 kB  Incidents.Shop/stock");
}

TEST(a_starved_app_gives_the_figures_that_it_and_dotnet_counters_have)
{
    struct app *app = app_start("counters", .wrapper = limits_wrapper(500000000, 1500));
    struct sidecar *sidecar = sidecar_start(app);
    const char *csv = textf("%s/counters.csv", fixture_folder("csv"));
    app_expect(app, "Starve 3 40", "ok");
    /* The order of the two readers differs by runtime. */
    struct child *peer = fixture_runtime == 10 ? start_dotnet_counters(app, csv) : NULL;
    if (peer)
        child_await_log(peer, "Starting a counter session");
    double cpu_ns = -ask_number(app, "CpuNs"), pause_ns = -ask_number(app, "PauseNs");
    struct capture *capture =
        capture_start(sidecar, "{'kind':'counters','meters':['Incidents.Shop','Absent']}");
    double arming_ns = ask_number(app, "CpuNs") + cpu_ns;
    peer = peer ? peer : start_dotnet_counters(app, csv);
    child_await_log(peer, "Starting a counter session");
    size_t before = json_array_size(capture_events(capture, "")) + 1;
    wait_until(json_array_size(capture_events(capture, "")) >= before);

    app_expect(app, "Sell 500", "ok");
    app_expect(app, "Allocate 200", "ok");
    app_expect(app, "Collect", "ok");
    app_expect(app, "Spike 400", "ok");
    app_expect(app, "Throw 300", "ok");
    pause_ns += ask_number(app, "PauseNs");
    wait_until(total_of(capture_events(capture, ""), "exceptions_per_second") > 299.9);
    size_t compared = json_array_size(capture_events(capture, ""));
    wait_until(json_array_size(capture_events(capture, "")) > compared);
    capture_stop(capture);
    cpu_ns += ask_number(app, "CpuNs");

    json_t *events = capture_events(capture, ""), *last = latest(capture);
    assert_near(total_of(events, "exceptions_per_second"), 300, 0.01);
    assert_near(total_of(events, "allocated_bytes_per_second"), 202e6, 3e6);
    assert_near(total_of(events, "gc_pause_share"), pause_ns / 1e9, 0.001);
    double cores = fmin(1.5, strtod(child_run(.command = LIST("nproc")), NULL));
#ifdef EMULATED
    const double outside_s = 1; /* what the app uses before the first event and after the last */
#else
    const double outside_s = 0.15;
#endif
    assert_near(total_of(events, "cpu") * cores, (cpu_ns - arming_ns) / 1e9, outside_s);
    assert_json_has(last, "values",
                    "{'threadpool_threads':3,'threadpool_completed_per_second':0,"
                    "'throttled_share':0}");
    assert_in_range(value_of(last, "threadpool_queue"), 37, 39);
    assert_near(value_of(last, "rss_bytes"), ask_number(app, "RssBytes"), 5e6);
    assert_near(value_of(last, "memory"), value_of(last, "rss_bytes") / 500e6, 1e-6);
    check_meters(capture, events);

    assert_false(app_has_profiler(app));
    json_t *openapi = sidecar_get(sidecar, "/v1/openapi.json");
    schema_check(openapi, "CountersEvent", last);
    schema_check(openapi, "CountersReport", capture_report(capture));
    assert_contains(sidecar_get_text(sidecar, "%s/events?format=text", capture->path),
                    "  pool 3  queued 3");

    app_stop(app);
    child_wait(peer);
    compare_with_dotnet_counters(json_array_get(events, compared - 1), fixture_read_file(csv));
}

static bool is_writing_to_a_full_socket(const struct app *app)
{
    return strstr(
        child_run(.command = LIST("sh", "-c",
                                  textf("cat /proc/%d/task/*/wchan || true", app->child->pid))),
        "sock_alloc_send");
}

TEST(a_stalled_or_killed_agent_holds_nobody_up)
{
    struct app *app = app_start("counters");
    struct sidecar *sidecar = sidecar_start(app);
    capture_start(sidecar, "{'kind':'counters','meters':'Incidents.Shop'}");
    app_expect(app, "Flood", "ok");
    child_signal(sidecar->child, SIGSTOP);
    wait_until(is_writing_to_a_full_socket(app));

    struct console *console = console_open(app->tmpdir, NULL);
    json_t *report = console_json(console, "counters --duration 2s --report");
    assert_true(doc_length(report, "counters") >= 11);
    sidecar_kill(sidecar);
    assert_contains(console_run(console, 0, "ps"), "counters");
}

TEST(out_of_sight_the_limits_come_from_the_profiler)
{
    struct app *app = app_start("counters", .wrapper = limits_wrapper(400000000, 250));
    struct sidecar *sidecar =
        sidecar_start(app, .wrapper = LIST("unshare", "--map-root-user", "--pid", "--kill-child",
                                           "--mount-proc"));
    assert_contains(capture_refused(sidecar, 400, "{'kind':'counters','interval':1.5}"), "whole");
    assert_contains(capture_refused(sidecar, 400, "{'kind':'counters','meters':'A,B'}"), "a list");
    struct capture *capture = capture_start(sidecar, "{'kind':'counters'}");
    /* A round that comes late has no `throttled_share`. */
    json_t *event;
    wait_until((event = latest(capture)) && json_object_size(doc_find(event, "values")) == 12);
    assert_near(value_of(event, "memory"), value_of(event, "rss_bytes") / 400e6, 1e-6);
    app_expect(app, "GaugeCalls", "0");
    app_kill(app);
    assert_json_has(capture_await_end(capture), "", "{'end_reason':'process_exited'}");
    sidecar_kill(sidecar);
}

E2E_MAIN(e2e_test(a_starved_app_gives_the_figures_that_it_and_dotnet_counters_have),
         e2e_test(a_stalled_or_killed_agent_holds_nobody_up),
         e2e_test(out_of_sight_the_limits_come_from_the_profiler))

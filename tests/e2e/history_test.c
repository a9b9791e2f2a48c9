#include "tests/support/command.h"
#include "tests/support/e2e.h"
#include "tests/support/limits.h"
#include "tests/support/schema.h"
#include "tests/support/shell.h"

#include <math.h>
#include <stdlib.h>

#define HISTORY "/v1/processes/default/history/"

static const char *const kinds[] = {"cpu", "exceptions", "gc", "counters"};

static size_t count_history_captures(struct sidecar *sidecar)
{
    return doc_length(sidecar_get(sidecar, "/v1/captures?rule=@history"), "captures");
}

static struct sidecar *start_recording(const struct app *app, const char *length,
                                       const char *data_dir)
{
    struct sidecar *sidecar =
        sidecar_start(app, .flags = LIST("--history", length), .data_dir = data_dir);
    wait_until(count_history_captures(sidecar) >= COUNT_OF(kinds));
    return sidecar;
}

static double number_at(json_t *doc, const char *path)
{
    assert_true(json_is_number(doc_find(doc, path)));
    return json_number_value(doc_find(doc, path));
}

static double counter(json_t *report, const char *name, const char *figure)
{
    return number_at(doc_select(report, "counters", "{'name':'%s'}", name), figure);
}

static double time_in(json_t *report, const char *method)
{
    return number_at(doc_select(report, "methods", "{'method':'Incidents.Program.%s'}", method),
                     "total_ns");
}

#define assert_agrees(merged, single) check_agreement(#merged, merged, single)
static void check_agreement(const char *what, double merged, double single)
{
    if (!(single > 0 && fabs(merged / single - 1) <= 0.05))
        failf("%s is %.15g, which is not within 5%% of %.15g", what, merged, single);
}

static void check_formats_and_refusals(struct sidecar *sidecar, const struct app *app,
                                       const char *from, const char *to)
{
    const char *cpu = textf(HISTORY "cpu?from=%s&to=%s", from, to);
    assert_contains(sidecar_get_text(sidecar, "%s&format=folded", cpu), "Program.Storm;");
    assert_memory_equal(sidecar_get_text(sidecar, "%s&format=pprof", cpu), "\x1f\x8b", 2);
    struct console *console = console_open(app->tmpdir, sidecar->data_dir);
    const char *text = console_run(console, 0, "history exceptions --from %s", from);
    assert_contains(text, "exceptions history of counters");
    assert_contains(text, "InvalidOperationException: out of stock");
    assert_contains(console_run(console, 0, "history"), "recording");
    assert_contains(console_run(console, 2, "history cpu --from 5m"), "such as \"-5m\"");
    assert_contains(console_run(console, 2, "history stacks"), "cpu, exceptions, gc and counters");
    assert_contains(console_run(console, 1, "history gc --to -1h"),
                    "no history is kept of that time");
    sidecar_call(sidecar, 400, "GET", HISTORY "gc?format=pprof", NULL);
    sidecar_call(sidecar, 404, "GET", "/v1/processes/other/history/gc", NULL);
}

/* The large run has the real sizes: a spike of 10 s that ended two minutes ago. */
TEST(a_past_spike_is_told_as_one_capture_would_have_told_it)
{
    struct app *app = app_start("counters");
    struct sidecar *sidecar = start_recording(app, fixture_size(1, 0) ? "15s" : "15m", NULL);
    json_t *openapi = sidecar_get(sidecar, "/v1/openapi.json");
    app_expect(app, "Spike 300", "ok");
    app_expect(app, "Rest 300", "ok");
    struct capture *single[COUNT_OF(kinds)];
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        single[i] = capture_start(sidecar, "{'kind':'%s','duration':'1h'}", kinds[i]);
    const char *from = app_ask(app, "Now");
    app_expect(app, "Rest 300", "ok");
    double thrown = strtod(app_ask(app, "Storm %d", fixture_size(3500, 10000)), NULL);
    app_expect(app, "Rest 1100", "ok"); /* until the counters have it all */
    const char *to = app_ask(app, "Now");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        capture_stop(single[i]);
    app_expect(app, "Throw 1000", "ok");
    app_ask(app, "Rest %d", fixture_size(0, 120000));

    static const char *const schemas[] = {"Cpu", "Exceptions", "Gc", "Counters"};
    json_t *merged[COUNT_OF(kinds)], *own[COUNT_OF(kinds)];
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        merged[i] = sidecar_get(sidecar, HISTORY "%s?from=%s&to=%s", kinds[i], from, to);
        own[i] = capture_report(single[i]);
        schema_check(openapi, textf("%sReport", schemas[i]), merged[i]);
        assert_lacks(doc_dump(doc_find(merged[i], "capture")), "Nothing was recorded");
    }
    assert_agrees(number_at(merged[0], "total_ns"), number_at(own[0], "total_ns"));
    assert_lacks(doc_dump(merged[0]), "Program.Spike");
    /* Its few samples give a method's share less exactly than the clock gives the whole. */
    assert_true(time_in(merged[0], "Storm") > 0.85 * time_in(own[0], "Storm"));
    assert_agrees(number_at(merged[1], "count"), thrown);
    assert_json_has(merged[1], "groups[0].thrown_in", "{'method':'Incidents.Program.Refuse'}");
    assert_agrees(number_at(merged[2], "collections.gen0"), number_at(own[2], "collections.gen0"));
    assert_agrees(number_at(merged[2], "pause_ns"), number_at(own[2], "pause_ns"));
    assert_agrees(counter(merged[3], "exceptions_per_second", "max"),
                  counter(own[3], "exceptions_per_second", "max"));

    assert_int_equal(doc_length(sidecar_get(sidecar, "/v1/captures"), "captures"), COUNT_OF(kinds));
    json_t *own_captures = sidecar_get(sidecar, "/v1/captures?rule=@history");
    assert_true(doc_length(own_captures, "captures") >= fixture_size(2, 1) * COUNT_OF(kinds));
    const char *id = doc_text(doc_select(own_captures, "captures", "{'kind':'cpu'}"), "id");
    schema_check(openapi, "CpuReport", sidecar_get(sidecar, "/v1/captures/%s/report", id));
    schema_check(openapi, "History", sidecar_get(sidecar, "/v1/history"));
    check_formats_and_refusals(sidecar, app, from, to);

    from = app_ask(app, "Now");
    sidecar_call(sidecar, 200, "PATCH", "/v1/processes/default/masks", "{'gc':'off'}");
    wait_until(
        strstr(doc_dump(sidecar_get(sidecar, HISTORY "gc?from=%s", from)), "Nothing was recorded"));
}

/* The newest capture of the rule, once it has ended; else NULL. */
static json_t *report_of_rule(struct sidecar *sidecar, const char *name)
{
    json_t *capture = doc_find(sidecar_get(sidecar, "/v1/captures?rule=%s", name), "captures[0]");
    return capture && strcmp(doc_text(capture, "state"), "running") != 0
               ? sidecar_get(sidecar, "/v1/captures/%s/report", doc_text(capture, "id"))
               : NULL;
}

static bool has_fired(struct sidecar *sidecar, const char *name)
{
    return doc_find(sidecar_get(sidecar, "/v1/captures?rule=%s", name), "captures[0]");
}

static double highest(struct sidecar *sidecar, const char *name)
{
    json_t *report = sidecar_get(sidecar, HISTORY "counters");
    return doc_length(report, "counters") > 0 ? counter(report, name, "max") : 0;
}

/* The kernel ends a container that is out of memory with SIGKILL, as the test does. */
TEST(starvation_and_a_kill_for_memory_are_explained_after_app_and_agent_have_gone)
{
    struct app *app = app_start("counters", .wrapper = limits_wrapper(400000000, 1000));
    struct sidecar *sidecar = start_recording(app, "15m", NULL);
    sidecar_call(sidecar, 201, "POST", "/v1/rules",
                 "{'name':'starved','on':{'counter':'threadpool_queue','above':20},"
                 "'captures':[{'kind':'stacks'}]}");
    sidecar_call(sidecar, 201, "POST", "/v1/rules",
                 "{'name':'memory','on':{'counter':'memory','above':0.4},"
                 "'captures':[{'kind':'allocations','duration':'5m'}]}");
    wait_until(highest(sidecar, "memory") > 0);
    app_expect(app, "Starve 3 40", "ok");
    app_expect(app, "Hoard 150", "ok");
    wait_until(report_of_rule(sidecar, "starved") && has_fired(sidecar, "memory"));
    app_expect(app, "Hoard 100", "ok");
    wait_until(highest(sidecar, "memory") > 0.65);
    app_kill(app);
    wait_until(report_of_rule(sidecar, "memory"));
    assert_contains(doc_dump(report_of_rule(sidecar, "starved")), "Program.WaitForSupplier");
    assert_contains(doc_dump(report_of_rule(sidecar, "memory")), "Program.Hoard");
    wait_until(
        strcmp(doc_text(sidecar_get(sidecar, "/v1/history"), "processes[0].state"), "exited") == 0);
    sidecar_kill(sidecar);

    struct console *console = console_open(app->tmpdir, sidecar->data_dir);
    json_t *report = console_json(console, "history counters --from -5m");
    assert_json_has(report, "capture", "{'end_reason':'process_exited','process':{'pid':%d}}",
                    app->child->pid);
#ifndef EMULATED /* where qemu's own memory counts too */
    assert_true(number_at(report, "timeline[0].values.memory") < 0.4);
#endif
    assert_true(counter(report, "memory", "last") > 0.65);
    assert_true(counter(report, "threadpool_queue", "last") >= 37);
    assert_true(counter(report, "threadpool_completed_per_second", "last") == 0);

    /* The app's next run is one history with it, but can be told apart. */
    struct app *next = app_start("counters", .tmpdir = app->tmpdir);
    sidecar = start_recording(next, "15m", sidecar->data_dir);
    wait_until(count_history_captures(sidecar) == 2 * COUNT_OF(kinds));
    assert_contains(console_run(console, 0, "history gc"), "2 of its runs");
    assert_lacks(console_run(console, 0, "history gc --process %d", app->child->pid), "runs");
}

static void check_archive(const char *archive)
{
    const char *folder = fixture_folder("data");
    child_run(.command = LIST("tar", "--extract", "--touch", "-f", archive, "-C", folder));
    struct console *console = console_open(fixture_folder("tmp"), folder);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_doc_has(console_json(console, "history %s", kinds[i]),
                       doc_parse(fixture_read_file(textf("%s/served/%s.json", folder, kinds[i]))));
}

TEST(what_earlier_versions_kept_gives_the_same_reports)
{
    char *rest = textf("%s", shell_in(SOURCE_DIR, 0, "ls \"$PWD\"/tests/formats/history/*.tar.gz"));
    for (const char *archive; (archive = strtok_r(rest, "\n", &rest));)
        check_archive(archive);
}

E2E_MAIN(e2e_test(what_earlier_versions_kept_gives_the_same_reports),
         e2e_test(a_past_spike_is_told_as_one_capture_would_have_told_it),
         e2e_test(starvation_and_a_kill_for_memory_are_explained_after_app_and_agent_have_gone))

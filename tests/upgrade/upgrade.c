/* A profiler stays in its app for good, so today's agent must work with that of an earlier release.
 * Expected values are those in the source of tests/apps/tempest. */
#include "tests/support/e2e.h"
#include "tests/support/prepared.h"
#include "tests/support/shell.h"

#include <string.h>

static const struct check {
    const char *request;
    const char *first_event; /* fields of it, or NULL */
    const char *in_report;
} checks[] = {
    {"{'methods':'Tempest.Later','when':'number == 7','stack':true}",
     "{'arguments':{'number':7},'return':7}", "Tempest.Later"},
    {"{'methods':'Tempest.Inspect','when':'value.$type == DivideByZeroException'}", "{'return':1}",
     "Tempest.Inspect"},
    {"{'kind':'trace','methods':'Tempest.Later'}", "{'return':7}", "Tempest.Inspect"},
    {"{'kind':'stacks','samples':1000,'interval':'50ms'}", NULL, "Tempest.Repeat"},
    {"{'kind':'cpu','hz':999}", NULL, "Tempest.Repeat"},
    {"{'kind':'exceptions','types':'DivideByZeroException'}",
     "{'type':'System.DivideByZeroException'}", "Tempest.CompileAndThrow"},
    {"{'kind':'allocations'}", NULL, "Tempest.Repeat"},
    {"{'kind':'contention'}", NULL, "Tempest.Repeat"},
    {"{'kind':'gc'}", NULL, "non_gc"},
    /* Only in start-up mode, so it comes last. */
    {"{'methods':'Tempest.Check','engine':'elt'}", "{'arguments':{'holds':true}}", "Tempest.Check"},
};

static void start_and_check(struct sidecar *sidecar, size_t count, struct capture *captures[])
{
    for (size_t i = 0; i < count; i++)
        captures[i] = capture_start(sidecar, "%s", checks[i].request);
    for (size_t i = 0; i < count; i++) {
        wait_until(strstr(capture_report_as(captures[i], "text"), checks[i].in_report));
        if (!checks[i].first_event)
            continue;
        wait_until(json_array_size(capture_events(captures[i], "?limit=1")) > 0);
        assert_json_has(capture_events(captures[i], "?limit=1"), "[0]", "%s",
                        checks[i].first_event);
    }
}

static const char *loaded_profilers(const struct app *app)
{
    return shell_in(textf("/proc/%d", app->child->pid), 0, "grep /libclrprobe maps");
}

/* No release so far can read locals. */
static void check_locals_are_refused(struct sidecar *sidecar)
{
    static const char *const requests[] = {"{'kind':'locals','at':'Program.cs:1'}",
                                           "{'methods':'Tempest.Later','locals':true}",
                                           "{'kind':'exceptions','values':true}"};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_contains(capture_refused(sidecar, 409, "%s", requests[i]),
                        "; restart the app to replace it");
}

static void upgrade(struct app *app, size_t count)
{
    struct capture *cut_off[COUNT_OF(checks)], *fresh[COUNT_OF(checks)];
    app_expect(app, "Start", "ok");
    struct sidecar *earlier = sidecar_start(app, .program = EARLIER_AGENT);
    start_and_check(earlier, count, cut_off);
    const char *profilers = loaded_profilers(app);
    json_t *read_before = capture_events(cut_off[0], "?limit=1");
    sidecar_kill(earlier);

    struct sidecar *today = sidecar_start(app, .data_dir = earlier->data_dir);
    for (size_t i = 0; i < count; i++) {
        cut_off[i]->sidecar = today;
        assert_contains(capture_report_as(cut_off[i], "text"), checks[i].in_report);
    }
    assert_json(capture_get(cut_off[count - 1]), "end_reason", "'agent_restarted'");
    assert_true(json_equal(doc_find(capture_events(cut_off[0], ""), "[0].arguments"),
                           doc_find(read_before, "[0].arguments")));

    check_locals_are_refused(today);
    start_and_check(today, count, fresh);
    for (size_t i = 0; i < count; i++)
        assert_json(capture_stop(fresh[i]), "state", "'done'");
    assert_contains(sidecar_get_text(today, "/metrics"), "process_threads");
    assert_string_equal(loaded_profilers(app), profilers);
}

TEST(todays_agent_adopts_a_profiler_that_was_attached)
{
    upgrade(app_start("tempest"), COUNT_OF(checks) - 1);
}

TEST(todays_agent_adopts_a_profiler_that_was_prepared)
{
    const char *const *variables = prepared_variables_by(EARLIER_AGENT, fixture_folder("prepared"));
    upgrade(app_start("tempest", .environment = variables), COUNT_OF(checks));
}

E2E_MAIN(e2e_test(todays_agent_adopts_a_profiler_that_was_attached),
         e2e_test(todays_agent_adopts_a_profiler_that_was_prepared))

/* `max_overhead`, and the limit on one probe's time, on tests/apps/overhead. */
#include "tests/support/e2e.h"

#include <signal.h>

#define GET "'methods':'Prices.Get','duration':'10m'"
#define SEARCH GET ",'when':'prices.ContainsKey(\\u0027nope\\u0027)'"

static bool is_slowed(struct app *app)
{
    return strcasecmp(app_ask(app, "IsSlowed"), "true") == 0;
}

TEST(only_the_capture_that_is_over_its_budget_ends)
{
    struct app *app = app_start("overhead");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *cheap = capture_start(sidecar, "{" GET ",'when':'sku == null'}");
    struct capture *unlimited = capture_start(sidecar, "{" SEARCH ",'max_overhead':1}");
    struct capture *costly = capture_start(sidecar, "{" SEARCH "}");
    app_expect(app, "StartWork", "ok");

    json_t *ended = capture_await_end(costly);
    assert_json_has(ended, "", "{'state':'done','end_reason':'overhead'}");
    assert_contains(doc_text(ended, "warnings[0]"), "where max_overhead allows 10%");
    /* That is two seconds of the twentieth of a core that is always allowed. */
    int64_t costly_ns = doc_integer(ended, "stats.overhead_ns");
    assert_true(costly_ns > 100 * NS_PER_MS);
    assert_contains(capture_report_as(costly, "text"), "of the app's CPU time");

    wait_until(doc_integer(capture_get(unlimited), "stats.overhead_ns") > costly_ns * 3 / 2);
    app_expect(app, "StopWork", "0");
    assert_json(capture_stop(unlimited), "end_reason", "'stopped'");
    assert_json(capture_stop(cheap), "end_reason", "'stopped'");
    assert_in_range(doc_integer(cheap->doc, "stats.overhead_ns"), 1, costly_ns / 10);
}

TEST(the_budget_holds_while_the_agent_is_stopped)
{
    struct app *app = app_start("overhead");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture = capture_start(sidecar, "{" SEARCH "}");
    child_signal(sidecar->child, SIGSTOP);
    app_expect(app, "StartWork", "ok");
    wait_until(is_slowed(app));
    wait_until(!is_slowed(app));
    child_signal(sidecar->child, SIGCONT);
    assert_json(capture_await_end(capture), "end_reason", "'overhead'");
    app_expect(app, "StopWork", "0");
}

/* Each of these searches would take many milliseconds, and every GC would wait for it. */
TEST(a_search_that_runs_out_of_time_leaves_its_call_undecided)
{
    struct app *app = app_start("overhead");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *keys = capture_start(sidecar, "{" SEARCH "}");
    struct capture *text = capture_start(
        sidecar, "{'methods':'Prices.Parse','when':'text.Contains(\\u0027ab\\u0027)'}");
    app_expect(app, "GetOnce", "7");
    app_expect(app, "ParseOnce 50000000", "50000000");
    app_expect(app, "ParseOnce 5000", "5000");
    assert_json_has(capture_stop(keys), "stats", "{'calls':1,'matched':0,'undecided':1}");
    assert_json_has(capture_stop(text), "stats", "{'calls':2,'matched':0,'undecided':1}");
}

TEST(a_share_lies_above_zero_and_at_most_at_one)
{
    struct sidecar *sidecar = sidecar_start(app_start("overhead"));
    for (const char *const *share = LIST("0", "-0.5", "1.5", "10", "'10%'"); *share; share++)
        assert_contains(capture_refused(sidecar, 400, "{" GET ",'max_overhead':%s}", *share),
                        "max_overhead");
}

E2E_MAIN(e2e_test(only_the_capture_that_is_over_its_budget_ends),
         e2e_test(the_budget_holds_while_the_agent_is_stopped),
         e2e_test(a_search_that_runs_out_of_time_leaves_its_call_undecided),
         e2e_test(a_share_lies_above_zero_and_at_most_at_one))

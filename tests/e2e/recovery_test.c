/* An agent that is killed, stopped or paused, and an app that is paused.
 * With CLRPROBE_LARGE there are 100 kills, and pauses last a minute. */
#include "tests/support/e2e.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define UNLIMITED "'max_events':10000000,'max_per_second':10000000"

/* The same capture, as a later agent serves it. */
static struct capture *seen_by(struct sidecar *sidecar, const struct capture *capture)
{
    struct capture *copy = fixture_allocate(sizeof *copy);
    *copy = (struct capture){sidecar, capture->path, NULL};
    return copy;
}

static void assert_captures_work(struct sidecar *sidecar, struct app *app)
{
    struct capture *capture = capture_start(sidecar, "{'methods':'Desk.Check'}");
    app_ask(app, "CheckTickets 1 2");
    assert_json(capture_finish(capture), "[0].arguments.ticket",
                "{'$type':'Calls.Ticket','Number':0,'Holder':'xx'}");
}

TEST(a_restarted_agent_keeps_the_results_and_adopts_the_profiler)
{
    struct app *app = app_start("calls");
    struct sidecar *first = sidecar_start(app);
    struct capture *done = capture_start(first, "{'methods':'Desk.Check'}");
    struct capture *cut = capture_start(first, "{'methods':'Desk.*'}");
    app_ask(app, "CheckTickets 3 1");
    app_ask(app, "JoinQueue 1");
    capture_stop(done);
    json_t *export = sidecar_get(first, "%s/export", done->path);
    json_t *events = capture_events(cut, "");

    struct sidecar *rival = sidecar_start(app);
    assert_contains(capture_refused(rival, 409, "{'methods':'Desk.Check'}"), "another clrprobe");
    sidecar_kill(first);
    app_ask(app, "ServeQueue");

    struct sidecar *second = sidecar_start(app, .data_dir = first->data_dir);
    assert_true(json_equal(sidecar_get(second, "%s/export", done->path), export));
    cut = seen_by(second, cut);
    assert_json_has(capture_stop(cut), "",
                    "{'state':'failed','end_reason':'agent_restarted',"
                    "'stats':{'matched':4,'recorded':3,'skipped':0,'dropped':1}}");
    assert_true(strcmp(doc_text(cut->doc, "ended"), doc_text(events, "[2].time")) >= 0);
    assert_true(json_equal(capture_events(cut, "?follow=true"), events));
    assert_json(sidecar_get(second, "%s/report?wait=true", cut->path), "capture.state", "'failed'");
    assert_json(sidecar_get(second, "/v1/processes/default"), "mode", "'attached'");
    assert_captures_work(second, app);
}

TEST(sigterm_stores_everything_and_does_not_wait_for_a_paused_app)
{
    struct app *app = app_start("calls");
    struct sidecar *sidecar = sidecar_start(app);
    for (int paused = 0; paused <= 1; paused++) {
        struct http_reply *follower;
        struct capture *capture =
            capture_open(sidecar, "?follow=true&format=text", &follower, "{'methods':'Desk.*'}");
        app_ask(app, "Sell 2");
        app_ask(app, "JoinQueue 5");
        if (paused)
            child_signal(app->child, SIGSTOP);
        int64_t begin_ns = clock_monotonic_ns();
        sidecar_stop(sidecar);
        print_message("SIGTERM took %lld ms\n",
                      (long long)((clock_monotonic_ns() - begin_ns) / NS_PER_MS));
        child_signal(app->child, SIGCONT);
        const char *text = http_read_all(follower);
        assert_contains(text, "UNFINISHED");
        assert_contains(text, "stopped as the agent shut down");
        assert_lacks(text, "did not answer in time");

        sidecar = sidecar_start(app, .data_dir = sidecar->data_dir);
        capture = seen_by(sidecar, capture);
        assert_json_has(capture_finish(capture), "", "[{'seq':1},{'seq':2},{'unfinished':true}]");
        assert_json(capture->doc, "end_reason", "'stopped'");
    }
    assert_captures_work(sidecar, app);
}

static size_t count_shared_mappings(const struct app *app)
{
    size_t count = 0;
    const char *maps = fixture_read_file(textf("/proc/%d/maps", app->child->pid));
    for (; (maps = strstr(maps, "memfd:clrprobe")); maps++)
        count++;
    return count;
}

struct reading {
    const struct capture *capture;
    json_t *events;
};

/* Returns when its file appears, which is before it is armed. */
static void begin_another_capture(const struct sidecar *sidecar)
{
    const char *folder = textf("%s/captures", sidecar->data_dir);
    long files = fixture_count_entries(folder);
    child_start(.command =
                    LIST("curl", "--silent", "--cacert", textf("%s/cert.pem", sidecar->data_dir),
                         "--oauth2-bearer", sidecar->token, "--data",
                         "{\"kind\":\"arguments\",\"methods\":\"Calls.*\"}",
                         textf("%s/v1/captures", sidecar->url)));
    wait_until(fixture_count_entries(folder) > files);
}

/* The moment falls while a capture is starting, running or stopping. */
static struct reading kill_at_a_random_moment(struct sidecar *sidecar, int round)
{
    struct http_reply *follower;
    struct reading reading = {
        capture_open(sidecar, "?follow=true", &follower, "{'methods':'Desk.Stamp'," UNLIMITED "}"),
        doc_make("[]")};
    for (long count = 1 + random() % 300; count > 0; count--)
        json_array_append(reading.events, doc_parse(http_read_line(follower)));
    if (round % 3 == 1)
        http_hang_up(follower);
    if (round % 3 == 2)
        begin_another_capture(sidecar);
    usleep(random() % 20000);
    sidecar_kill(sidecar);
    return reading;
}

TEST(kills_at_random_moments_lose_nothing_that_was_read_and_leak_nothing)
{
    struct app *app = app_start("calls");
    struct sidecar *sidecar = sidecar_start(app);
    app_ask(app, "StartChecking"); /* it ends the app if a result is ever wrong */
    app_ask(app, "Sell 10");       /* .NET 8 opens a pipe the first time that it unwinds a stack */
    assert_captures_work(sidecar, app);
    capture_stop(capture_start(sidecar, "{'methods':'Calls.*'}"));
    size_t mappings = count_shared_mappings(app);
    long descriptors = child_descriptor_count(app->child);
    long threads = child_status_number(app->child, "Threads");
    assert_true(mappings > 0);

    for (int round = 0; round < fixture_size(6, 100); round++) {
        struct reading read = kill_at_a_random_moment(sidecar, round);
        app_ask(app, "AwaitCheck");
        sidecar = sidecar_start(app, .data_dir = sidecar->data_dir);
        const char *query = textf("?limit=%zu", json_array_size(read.events));
        assert_true(json_equal(capture_events(seen_by(sidecar, read.capture), query), read.events));
    }
    assert_captures_work(sidecar, app);
    assert_lacks(doc_dump(sidecar_get(sidecar, "/v1/captures?limit=1000")), "running");
    assert_lacks(child_run(.command = LIST("ls", "-R", sidecar->data_dir)), "damaged");
    wait_until(child_descriptor_count(app->child) <= descriptors &&
               count_shared_mappings(app) <= mappings &&
               child_status_number(app->child, "Threads") <= threads);
}

TEST(a_paused_agent_holds_nothing_up_and_reports_its_drops)
{
    struct app *app = app_start("calls");
    struct sidecar *sidecar = sidecar_start(app);
    app_ask(app, "CheckOneTicket 1000 200");
    struct capture *capture =
        capture_start(sidecar, "{'methods':'Desk.Check','duration':'1h'," UNLIMITED "}");
    struct capture *expiring =
        capture_start(sidecar, "{'methods':'Desk.Unused','duration':%d}", fixture_size(1, 20));
    child_signal(sidecar->child, SIGSTOP);
    long long calls = 0;
    int64_t until_ns = clock_deadline_ns(fixture_size(0, 60000));
    long resident_kb = child_status_number(app->child, "VmRSS");
    do {
        app_ask(app, "CheckOneTicket 200000 200"); /* 100 MB of records, were they kept */
        calls += 200000;
        sleep(fixture_size(0, 2)); /* so that a minute's calls stay under max_events */
    } while (clock_monotonic_ns() < until_ns);
    assert_true(child_status_number(app->child, "VmRSS") - resident_kb < 40 * 1024);
    child_signal(sidecar->child, SIGCONT);

    json_t *doc = capture_stop(capture);
    long long recorded = doc_integer(doc, "stats.recorded");
    assert_in_range(recorded, 1000, calls - 1);
    assert_json_has(doc, "stats", "{'matched':%lld,'skipped':0,'dropped':%lld}", calls,
                    calls - recorded);
    assert_contains(doc_text(doc, "warnings[0]"), "dropped");
    assert_json_has(capture_events(capture, textf("?after=%lld", recorded - 1)), "",
                    "[{'seq':%lld}]", recorded);
    assert_json(capture_await_end(expiring), "end_reason", "'duration'");
    assert_lacks(doc_dump(doc_find(expiring->doc, "warnings")), "not confirmed");
    assert_captures_work(sidecar, app);
}

TEST(a_paused_app_stays_listed_and_its_capture_goes_on)
{
    struct app *app = app_start("calls");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture = capture_start(sidecar, "{'methods':'Desk.Sell','duration':'1h'}");
    app_ask(app, "Sell 2");
    child_signal(app->child, SIGSTOP);
    int64_t until_ns = clock_deadline_ns(fixture_size(0, 60000));
    do {
        assert_json_has(sidecar_get(sidecar, "/v1/processes"), "processes",
                        "[{'name':'calls','mode':'attached'}]");
        assert_json_has(capture_get(capture), "", "{'state':'running','stats':{'recorded':2}}");
    } while (clock_monotonic_ns() < until_ns);
    child_signal(app->child, SIGCONT);
    app_ask(app, "Sell 3");
    assert_int_equal(json_array_size(capture_finish(capture)), 5);
    assert_captures_work(sidecar, app);
}

E2E_MAIN(e2e_test(a_restarted_agent_keeps_the_results_and_adopts_the_profiler),
         e2e_test(sigterm_stores_everything_and_does_not_wait_for_a_paused_app),
         e2e_test(kills_at_random_moments_lose_nothing_that_was_read_and_leak_nothing),
         e2e_test(a_paused_agent_holds_nothing_up_and_reports_its_drops),
         e2e_test(a_paused_app_stays_listed_and_its_capture_goes_on))

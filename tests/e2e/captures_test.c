/* The capture routes, limits, stats and reports. The app's side is tests/apps/calls/Tickets.cs. */
#include "tests/support/e2e.h"

#include <signal.h>

/* Few apps serve many checks, as starting one costs more than all of them. */
struct scene {
    struct app *app;
    struct sidecar *sidecar;
};

static struct scene set_scene(void)
{
    struct app *app = app_start("calls");
    return (struct scene){app, sidecar_start(app)};
}

static struct http_reply *open_route(struct capture *capture, const char *route)
{
    const char *path = textf("%s%s", capture->path, route);
    return sidecar_expect(sidecar_open(capture->sidecar, "GET", path, NULL), 200);
}

static void check_life_of_a_capture(struct scene scene)
{
    struct capture *capture = capture_start(scene.sidecar, "{'methods':'Desk.Sell','label':'é'}");
    assert_json_has(capture->doc, "",
                    "{'kind':'arguments','state':'running','ended':null,'end_reason':null,"
                    "'error':null,'warnings':[],'process':{'name':'calls','pid':%d},"
                    "'request':{'methods':'Desk.Sell','label':'é'},'methods':[{'method':"
                    "'Calls.Desk.Sell','signature':'Sell(int number)','state':'armed'}]}",
                    scene.app->child->pid);
    app_expect(scene.app, "Sell 10", "1");
    assert_json_has(
        capture_get(capture), "stats",
        "{'calls':10,'matched':10,'recorded':10,'skipped':0,'dropped':0,'undecided':0}");
    assert_json_has(capture_report(capture), "",
                    "{'capture':{'state':'running'},'methods':[{'failures':1,'in_flight':0}]}");

    json_t *stopped = capture_stop(capture);
    assert_json_has(stopped, "", "{'state':'done','end_reason':'stopped'}");
    app_expect(scene.app, "Sell 10", "1");
    assert_true(json_equal(capture_stop(capture), stopped));
    json_t *events = capture_finish(capture);
    assert_json_has(events, "[3]", "{'seq':4,'arguments':{'number':3},'return':6}");
    assert_json_has(events, "[9].exception", "{'message':'sold out'}");
    assert_true(strcmp(doc_text(stopped, "started"), doc_text(events, "[0].time")) <= 0);
    assert_true(strcmp(doc_text(events, "[9].time"), doc_text(stopped, "ended")) <= 0);
    assert_json_has(capture_events(capture, "?after=7&limit=2"), "", "[{'seq':8},{'seq':9}]");
    assert_json(capture_events(capture, "?after=10&follow=true"), "", "[]");

    json_t *export = sidecar_get(scene.sidecar, "%s/export", capture->path);
    assert_json_has(export, "", "{'format':'clrprobe-export','version':1}");
    assert_true(json_equal(doc_find(export, "capture"), stopped));
    assert_true(json_equal(doc_find(export, "report"), capture_report(capture)));
    assert_true(json_equal(doc_find(export, "events"), events));
}

static void check_following(struct scene scene)
{
    struct http_reply *reply;
    struct capture *capture =
        capture_open(scene.sidecar, "?follow=true", &reply, "{'methods':'Desk.Sell'}");
    struct http_reply *limited = open_route(capture, "/events?follow=true&after=1&limit=1");
    for (int seq = 1; seq <= 3; seq++) {
        app_ask(scene.app, "Sell 1");
        assert_json(doc_parse(http_read_line(reply)), "seq", "%d", seq);
    }
    assert_json(doc_parse(http_read_all(limited)), "seq", "2");
    http_hang_up(reply);
    assert_json(capture_await_end(capture), "end_reason", "'stopped'");
}

static void check_waiting(struct scene scene)
{
    struct http_reply *left, *stayed;
    struct capture *capture =
        capture_open(scene.sidecar, "?wait=true", &left, "{'methods':'Desk.Sell','max_events':4}");
    http_hang_up(left);
    capture_open(scene.sidecar, "?wait=true", &stayed, "{'methods':'Desk.Sell','max_events':2}");
    app_ask(scene.app, "Sell 2");
    assert_json_has(doc_parse(http_read_all(stayed)), "",
                    "{'capture':{'end_reason':'max_events'},'methods':[{'stats':{'recorded':2}}]}");
    assert_json(capture_get(capture), "state", "'running'");
    capture_stop(capture);
}

static void check_text(struct scene scene)
{
    struct http_reply *reply;
    struct capture *capture = capture_open(
        scene.sidecar, "?follow=true&format=text", &reply,
        "{'methods':['Desk.Check','Desk.Unused'],'max_events':1,'label':'\\u001b[31m'}");
    app_ask(scene.app, "CheckEscapes");
    const char *text = http_read_all(reply);
    assert_contains(text, "  probing     Calls.Desk.Check(Ticket ticket)\n");
    assert_contains(text, "Holder = \"\\u001b[2J\"");
    assert_contains(text, "  end_reason  max_events, after ");
    assert_contains(text, "  stats       calls 1  matched 1  recorded 1  skipped 0");
    assert_lacks(text, "\x1b");

    const char *report = capture_report_as(capture, "text");
    assert_contains(report, "  methods     Desk.Check, Desk.Unused\n");
    assert_contains(report, "  calls  recorded  failures  ");
    assert_contains(report, "      1         1         0  ");
    assert_contains(report, "1 other method was not called.");
    assert_lacks(report, "\x1b");
}

static void check_listing_and_deleting(struct scene scene)
{
    struct capture *running = capture_start(scene.sidecar, "{'methods':'Desk.Sell'}");
    json_t *all = sidecar_get(scene.sidecar, "/v1/captures");
    size_t count = doc_length(all, "captures");
    assert_int_equal(count, 6);
    assert_json(all, "captures[0].id", "'%s'", doc_text(running->doc, "id"));
    assert_json(all, "next", "null");
    const char *query = "";
    for (size_t i = 0; i < count; i += 2) {
        json_t *page = sidecar_get(scene.sidecar, "/v1/captures?limit=2%s", query);
        assert_json_has(page, "captures", "[{'id':'%s'},{'id':'%s'}]",
                        doc_text(all, textf("captures[%zu].id", i)),
                        doc_text(all, textf("captures[%zu].id", i + 1)));
        assert_int_equal(json_is_null(doc_find(page, "next")), i + 2 == count);
        query = i + 2 < count ? textf("&before=%s", doc_text(page, "next")) : "";
    }
    sidecar_call(scene.sidecar, 400, "GET", "/v1/captures?before=yesterday", NULL);

    struct http_reply *follower = open_route(running, "/events?follow=true");
    sidecar_expect(sidecar_open(scene.sidecar, "DELETE", running->path, NULL), 204);
    assert_null(http_read_line(follower));
    static const char *const routes[][2] = {{"GET", ""},        {"DELETE", ""},
                                            {"POST", "/stop"},  {"GET", "/events"},
                                            {"GET", "/report"}, {"GET", "/export"}};
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        sidecar_call(scene.sidecar, 404, routes[i][0], textf("%s%s", running->path, routes[i][1]),
                     NULL);
    assert_lacks(child_run(.command = LIST("ls", "-R", scene.sidecar->data_dir)),
                 doc_text(running->doc, "id"));
}

TEST(every_route_serves_a_capture)
{
    struct scene scene = set_scene();
    check_life_of_a_capture(scene);
    check_following(scene);
    check_waiting(scene);
    check_text(scene);
    check_listing_and_deleting(scene);
}

static void check_refusals_leave_nothing(struct scene scene)
{
    struct sidecar *sidecar = scene.sidecar;
    assert_contains(capture_refused(sidecar, 400, "{'methods':'Desk.Sell','when':'number >'}"),
                    "column");
    assert_contains(capture_refused(sidecar, 404, "{'methods':'Desk.Sell','process':'cals'}"),
                    "did you mean \"calls\"");
    assert_json(sidecar_get(sidecar, "/v1/processes/calls"), "mode", "'none'");
    assert_contains(capture_refused(sidecar, 404, "{'methods':'Desk.Sel'}"), "Desk.Sell");
    assert_contains(capture_refused(sidecar, 400, "{'methods':'Desk.*','max_methods':2}"),
                    "max_methods");
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Thread.get_CurrentThread'}"),
                    "System.Threading.Thread.get_CurrentThread");
    assert_json(sidecar_get(sidecar, "/v1/captures"), "captures", "[]");
    assert_lacks(child_run(.command = LIST("ls", "-R", sidecar->data_dir)), "sqlite");
}

static void check_max_events(struct scene scene)
{
    struct capture *ends = capture_start(scene.sidecar, "{'methods':'Desk.Sell','max_events':5}");
    struct capture *counts =
        capture_start(scene.sidecar, "{'methods':'Desk.Sell','max_events':5,'keep_counting':true}");
    app_expect(scene.app, "Sell 500", "50");
    assert_json(capture_await_end(ends), "end_reason", "'max_events'");
    assert_int_equal(json_array_size(capture_finish(ends)), 5);

    app_expect(scene.app, "Sell 500", "50");
    assert_int_equal(json_array_size(capture_finish(counts)), 5);
    assert_json_has(capture_report(counts), "",
                    "{'capture':{'end_reason':'stopped'},'methods':[{'failures':100,'in_flight':0,"
                    "'stats':{'calls':1000,'matched':1000,'recorded':5,'skipped':995}}]}");
}

static void check_rate_and_duration(struct scene scene)
{
    struct capture *capture = capture_start(
        scene.sidecar, "{'methods':'Desk.Check','max_per_second':10,'max_events':100000}");
    app_ask(scene.app, "CheckTickets 5000 1");
    assert_in_range(json_array_size(capture_finish(capture)), 10, 10 + 10 * FIXTURE_WAIT_MS / 1000);
    assert_json_has(capture->doc, "stats", "{'matched':5000,'dropped':0}");

    capture = capture_start(scene.sidecar, "{'methods':'Desk.Unused','duration':'50ms'}");
    assert_json_has(capture_await_end(capture), "", "{'state':'done','end_reason':'duration'}");
    assert_json(sidecar_get(scene.sidecar, "%s/export", capture->path), "events", "[]");
}

static void check_conditions(struct scene scene)
{
    struct capture *capture =
        capture_start(scene.sidecar, "{'methods':'Desk.Check','when':'ticket.Number == 7',"
                                     "'select':['ticket.Holder','$return']}");
    app_ask(scene.app, "CheckTickets 100 2");
    assert_json_has(capture_finish(capture), "",
                    "[{'selected':{'ticket.Holder':'xx','$return':7}}]");
    assert_json_has(capture->doc, "stats", "{'calls':100,'matched':1}");
}

static void check_percentiles(struct scene scene)
{
    struct capture *capture = capture_start(scene.sidecar, "{'methods':'Desk.Nap'}");
    for (int i = 0; i < 20; i++)
        app_ask(scene.app, "Nap %d", i == 3 ? 40 : 1);
    json_t *events = capture_finish(capture);
    json_t *durations = doc_find(capture_report(capture), "methods[0].duration_ns");
    /* The histogram's buckets are within 4% of their values. */
    int64_t p50_ns = doc_integer(durations, "p50"), max_ns = 0;
    int below = 0, above = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        int64_t ns = doc_integer(json_array_get(events, i), "duration_ns");
        max_ns = MAX_OF(max_ns, ns);
        below += ns < p50_ns * 96 / 100;
        above += ns > p50_ns * 104 / 100;
    }
    assert_true(below < 10 && above <= 10);
    assert_true(max_ns >= 40 * NS_PER_MS);
    assert_json_has(durations, "", "{'p99':%lld,'max':%lld}", (long long)max_ns, (long long)max_ns);
}

static void check_slot_limit(struct scene scene)
{
    struct capture *captures[32];
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        captures[i] = capture_start(scene.sidecar, "{'methods':'Desk.Check'}");
    assert_contains(capture_refused(scene.sidecar, 429, "{'methods':'Desk.Check'}"), "32 captures");
    app_ask(scene.app, "CheckTickets 2 1");
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        assert_json_has(capture_finish(captures[i]), "",
                        "[{'return':0},{'arguments':{'ticket':{'Number':1,'Holder':'x'}}}]");
}

TEST(limits_hold_and_stats_add_up)
{
    struct scene scene = set_scene();
    check_refusals_leave_nothing(scene);
    check_max_events(scene);
    check_rate_and_duration(scene);
    check_conditions(scene);
    check_percentiles(scene);
    check_slot_limit(scene);
}

TEST(a_call_that_has_not_ended_is_stored_as_unfinished)
{
    struct scene scene = set_scene();
    struct capture *late = capture_start(scene.sidecar, "{'methods':'Desk.Queue','max_events':1}");
    struct capture *stopped = capture_start(scene.sidecar, "{'methods':'Desk.Queue'}");
    app_ask(scene.app, "JoinQueue 1");
    assert_json_has(capture_report(late), "",
                    "{'capture':{'state':'running'},'methods':[{'in_flight':1}]}");
    json_t *events = capture_finish(stopped);
    assert_json_has(events, "", "[{'arguments':{'place':1},'unfinished':true}]");
    assert_json_absent(events, "[0].return");

    app_ask(scene.app, "ServeQueue");
    assert_json(capture_await_end(late), "end_reason", "'max_events'");
    assert_json_has(capture_finish(late), "", "[{'arguments':{'place':1},'return':1}]");

    struct http_reply *follower;
    struct capture *killed =
        capture_open(scene.sidecar, "?follow=true", &follower, "{'methods':'Desk.*'}");
    app_ask(scene.app, "JoinQueue 2");
    /* With the agent held still, all of this is still in the ring when the app dies. */
    child_signal(scene.sidecar->child, SIGSTOP);
    app_ask(scene.app, "Sell 1");
    app_ask(scene.app, "JoinQueue 3");
    app_kill(scene.app);
    child_signal(scene.sidecar->child, SIGCONT);
    assert_contains(http_read_all(follower), "\"unfinished\":true");
    assert_json_has(capture_finish(killed), "",
                    "[{'arguments':{'number':0},'return':0},"
                    "{'arguments':{'place':2},'unfinished':true},"
                    "{'arguments':{'place':3},'unfinished':true}]");
    assert_json_has(killed->doc, "", "{'end_reason':'process_exited','stats':{'dropped':0}}");
    assert_json(sidecar_get(scene.sidecar, "/v1/processes"), "processes", "[]");
}

E2E_MAIN(e2e_test(every_route_serves_a_capture), e2e_test(limits_hold_and_stats_add_up),
         e2e_test(a_call_that_has_not_ended_is_stored_as_unfinished))

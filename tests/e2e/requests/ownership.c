/* A step belongs to its own request, and never to another. */
#include "tests/e2e/requests/checks.h"

enum {
    AT_ONCE = 50
};

#define WORK_ROUTE "'verb':'GET','route':'/work/{number:int}'"

static void check_own_steps(const struct host *host, json_t *event, int n)
{
    assert_json_has(steps_of(event, "sql"), "",
                    "[{'text':'SELECT $1 AS awaited','parameters':{'$1':%d}},"
                    "{'text':'SELECT %d AS blocking'},"
                    "{'text':'SELECT $1 AS parallel','parameters':{'$1':%d}},"
                    "{'text':'SELECT $1 AS parallel','parameters':{'$1':%d}}]",
                    n, n, n, n);
    assert_json(steps_of(event, "sql"), "[1].parameters", "{}");
    assert_json_has(steps_of(event, "http"), "", "[{'verb':'GET','url':'%s/echo/%d','status':200}]",
                    host->bakery->neighbour_url, n);
    assert_json_has(steps_of(event, "exception"), "",
                    "[{'exception':{'type':'System.InvalidOperationException',"
                    "'message':'Request %d fails'},"
                    "'thrown_in':{'method':'Bakery.Numbered.FailAsync'},"
                    "'caught_in':{'method':'Bakery.Numbered.Work'}}]",
                    n);
    if (strcmp(host->logging, "Off") == 0)
        assert_json(steps_of(event, "log"), "", "[]");
    else
        assert_json_has(steps_of(event, "log"), "",
                        "[{'message':'Request %d begins'},{'message':'Request %d is in a task'},"
                        "{'message':'Request %d ends'}]",
                        n, n, n);
}

/* The reply's body is the trace id that the app saw. */
static void check_request(const struct host *host, json_t *event, json_t *reply, int number)
{
    assert_json_has(event, "", "{" WORK_ROUTE ",'status':200,'handler':'Bakery.Numbered.Work'}");
    assert_json(reply, "status", "200");
    if (strcmp(host->logging, "Off") == 0) {
        assert_json(reply, "body", "'none'");
        assert_json_absent(event, "trace_id");
    } else {
        assert_json(event, "trace_id", "'%s'", doc_text(reply, "body"));
    }
    assert_true(doc_integer(event, "duration_ns") > 0);
    check_own_steps(host, event, number);
}

static void check_query_count(json_t *report, const char *log, const char *text, int most)
{
    size_t logged = count_occurrences(log, strstr(text, " AS "));
    assert_true(logged > 0);
    assert_json_has(doc_select(report, "sql", "{'text':'%s'}", text), "",
                    "{'count':%zu,'most_per_request':%d}", logged, most);
}

static void check_report(const struct bakery *bakery, json_t *report, const char *log, int requests,
                         const char *worker_rounds)
{
    assert_json_has(report, "routes", "[{" WORK_ROUTE ",'count':%d,'failures':0,'unfinished':0}]",
                    requests);
    assert_int_equal(count_occurrences(log, " AS awaited"), requests);
    assert_int_equal(doc_length(report, "sql"), 4);
    check_query_count(report, log, "SELECT $1 AS awaited", 1);
    check_query_count(report, log, "SELECT ? AS blocking", 1);
    check_query_count(report, log, "SELECT $1 AS parallel", 2);
    check_query_count(report, log, "SELECT $1 AS worker", 0);

    const char *neighbour = bakery->neighbour_url + strlen("http://");
    assert_int_equal(doc_length(report, "http"), 2);
    assert_json_has(doc_select(report, "http", "{'verb':'GET'}"), "",
                    "{'host':'%s','count':%d,'failures':0}", neighbour, requests);
    assert_json_has(doc_select(report, "http", "{'verb':'POST'}"), "",
                    "{'host':'%s','count':%s,'failures':0}", neighbour, worker_rounds);
}

/* Two captures run at once, and a worker makes steps that belong to no request. */
void keep_requests_apart(const struct scene *scene)
{
    const struct host *hosts[] = {scene->off,     scene->off->over_http2,
                                  scene->console, scene->console->over_http2,
                                  scene->serilog, scene->both->over_http2};
    struct bakery *bakery = scene->bakery;
    struct capture *captures[] = {scene_capture(scene, ""), scene_capture(scene, "")};
    size_t log_start = strlen(child_log(bakery->postgres->server));

    json_t *replies[COUNT_OF(hosts)];
    app_expect(bakery->app, "StartWorker", "ok");
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        const char *path = textf("/work/#?together=%d&host=%zu", AT_ONCE, i);
        replies[i] = host_get_together(hosts[i], path, AT_ONCE);
    }
    const char *worker_rounds = app_ask(bakery->app, "StopWorker");
    const char *log = child_log(bakery->postgres->server) + log_start;

    for (size_t c = 0; c < COUNT_OF(captures); c++) {
        int requests = AT_ONCE * COUNT_OF(hosts);
        struct outcome outcome = scene_finish(scene, captures[c], (size_t)requests);
        assert_json(captures[c]->doc, "stats.requests", "%d", requests);
        check_report(bakery, outcome.report, log, requests, worker_rounds);
        for (int i = 0; i < requests; i++) {
            int host = i / AT_ONCE, number = i % AT_ONCE + 1;
            json_t *event =
                doc_select(outcome.events, "", "{'path':'/work/%d','query':'?together=%d&host=%d'}",
                           number, AT_ONCE, host);
            check_request(hosts[host], event, json_array_get(replies[host], number - 1), number);
        }
    }
}

/* The two requests of each pair come over one connection, for which Kestrel reuses its objects. */
void keep_leftover_work_out(const struct scene *scene)
{
    const struct host *hosts[] = {scene->off, scene->off->over_http2, scene->console};
    struct capture *capture = scene_capture(scene, "");
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        host_get(hosts[i], "/leave/%zu", i);
        scene_await_events(capture, 2 * i + 1);
        host_get(hosts[i], "/resume/%zu", i);
    }

    struct outcome outcome = scene_finish(scene, capture, 2 * COUNT_OF(hosts));
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        assert_json(outcome_event(outcome, "/leave/%zu", i), "steps", "[]");
        assert_json_has(outcome_event(outcome, "/resume/%zu", i), "steps",
                        "[{'text':'SELECT $1 AS resumed','parameters':{'$1':%zu}}]", i);
    }
    doc_select(outcome.report, "sql", "{'text':'SELECT $1 AS leftover','count':%zu}",
               COUNT_OF(hosts));
}

/* Arming an action of a warm service, which MVC's generated code has inlined. The first capture in
 * a process costs the most, so each round has a new service. */
#include "tests/support/service.h"
#include "tests/bench/bench.h"

#include <signal.h>
#include <stdlib.h>

#define ACTION "'methods':'PricesController.Gross'"

struct caller {
    struct service *service;
    struct sidecar *sidecar;
    struct child *wrk;
};

static void *keep_settings(const void *settings)
{
    return (void *)settings;
}

static long ask_number(struct service *service, const char *command)
{
    return strtol(app_ask(service->app, "%s", command), NULL, 10);
}

/* Returns once one client is calling the action without a pause. */
static struct caller start_calling(int heap_mb)
{
    struct service *service = service_start(NULL);
    app_expect(service->app, textf("FillHeap %d", heap_mb), "ok");
    assert_true(ask_number(service, "HeapMegabytes") >= heap_mb * 9 / 10);
    struct sidecar *sidecar = sidecar_start(service->app);

    long requests = ask_number(service, "Requests");
    struct child *wrk = child_start(.command = LIST("wrk", "-t1", "-c1", "-d5m",
                                                    textf("%s/mvc/gross?cents=100", service->url)),
                                    .log_output = true);
    wait_until(ask_number(service, "Requests") > requests + 1000);
    return (struct caller){service, sidecar, wrk};
}

/* An action that is not armed, or shows no call, fails the row. */
static void finish(const struct caller *caller, struct capture *capture)
{
    assert_json(capture_await_end(capture), "methods[0].state", "'armed'");
    assert_json_has(capture_events(capture, ""), "[0]", "{'arguments':{'cents':100},'return':120}");
    child_signal(caller->wrk, SIGKILL);
    sidecar_stop(caller->sidecar);
    app_stop(caller->service->app);
}

static double first_event_ms(void *heap_mb)
{
    struct caller caller = start_calling(*(const int *)heap_mb);
    int64_t begin_ns = clock_monotonic_ns();
    struct http_reply *reply;
    struct capture *capture = capture_open(caller.sidecar, "?follow=true", &reply, "{" ACTION "}");
    const char *event = http_read_line(reply);
    int64_t end_ns = clock_monotonic_ns();

    assert_contains(event, "Depot.PricesController.Gross");
    finish(&caller, capture);
    return (double)(end_ns - begin_ns) / NS_PER_MS;
}

static double pause_ms(void *heap_mb)
{
    struct caller caller = start_calling(*(const int *)heap_mb);
    struct app *app = caller.service->app;
    app_expect(app, "WatchPauses", "ok");
    app_ask(app, "TakePauses");
    /* The capture goes on until the pauses are read, so that those of its end are not among them.
     */
    struct capture *capture = capture_start(caller.sidecar, "{" ACTION ",'keep_counting':true}");
    wait_until(doc_integer(capture_get(capture), "stats.recorded") > 0);
    json_t *pauses = doc_parse(app_ask(app, "TakePauses"));

    /* A ReJIT always stops the app, so none would mean that the pauses are not being seen. */
    assert_true(doc_integer(pauses, "count") > 0);
    capture_stop(capture);
    finish(&caller, capture);
    return (double)doc_integer(pauses, "total_ns") / NS_PER_MS;
}

#define WITH_HEAP(name, measure, megabytes)                                                        \
    {                                                                                              \
        name, keep_settings, measure, &(const int){megabytes},                                     \
    }

const struct row service_rows[] = {
    {"action.first_event",
     "ms",
     WITH_HEAP("100 MB heap", first_event_ms, 100),
     {0},
     GOAL_AT_MOST,
     150},
    {"action.pause", "ms", WITH_HEAP("its own heap", pause_ms, 0), {0}, GOAL_AT_MOST, 10},
    {"action.pause.large", "ms", WITH_HEAP("1 GB heap", pause_ms, 1024), {0}, GOAL_AT_MOST, 10},
    {0},
};

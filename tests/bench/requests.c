/* The CPU time that a warm service takes for each request, while a tool watches it.
 *
 * The machine's speed swings by more than the 1% looked for, and so do two processes of one
 * program. So two services take short turns under load, one of them watched, and then they change
 * roles. A round's two figures are geometric means over both halves, in which both effects cancel.
 */
#include "tests/bench/commands.h"
#include "tests/support/service.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CONNECTIONS = 8,
    TURN_US = 50 * 1000,
    TURNS_IN_2_S = 40, /* of load on each of the two */
    /* Methods that run on timers or rare paths are compiled now and then for minutes. */
    MAX_STRAGGLERS = 20,
    MAX_TRIES = 30,
};

enum period {
    FIRST_TWO_SECONDS, /* from the request for the capture, with the compiling that it causes */
    LATER,             /* the next two */
    SETTLED,           /* the first two in which the JIT is at rest */
};

struct side {
    struct service *service;
    struct sidecar *sidecar;
    struct capture *capture;
};

struct tool {
    void (*start)(struct side *side);
    int64_t (*stop)(struct side *side); /* returns how many requests it has seen */
};

struct figures {
    double watched_us, other_us;
};

struct rivals {
    struct pair pair;
    enum period period;
    struct side sides[2];
};

struct usage {
    int64_t cpu_ns, requests, compiled;
};

static void start_timing_actions(struct side *side)
{
    side->capture =
        capture_start(side->sidecar, "{'methods':['Depot.*Controller.*','Depot.Endpoints.*'],"
                                     "'keep_counting':true,'duration':'1h'}");
}

/* The probes must have stayed to the end. */
static json_t *stop_capture(struct side *side)
{
    json_t *stopped = capture_stop(side->capture);
    assert_json(stopped, "end_reason", "'stopped'");
    return stopped;
}

/* Each request runs an action. */
static int64_t stop_timing_actions(struct side *side)
{
    return doc_integer(stop_capture(side), "stats.calls");
}

static void start_counting_requests(struct side *side)
{
    side->capture = capture_start(side->sidecar, "{'kind':'requests','when':'status == 599',"
                                                 "'duration':'1h','max_overhead':1}");
}

static int64_t stop_counting_requests(struct side *side)
{
    json_t *stopped = stop_capture(side), *report = capture_report(side->capture);
    /* Any other warning would mean that some of the work was not done. */
    for (size_t i = 0; i < doc_length(stopped, "warnings"); i++)
        assert_contains(doc_text(stopped, textf("warnings[%zu]", i)), ".pdb is missing");
    assert_true(doc_length(report, "sql") > 0 && doc_length(report, "http") > 0);
    return doc_integer(stopped, "stats.requests");
}

static const char *call_telemetry(const struct side *side, const char *method)
{
    return app_ask(side->service->app,
                   "CallPlugin %s/telemetry_%d/telemetry.dll Harness.Telemetry %s", PEERS_DIR,
                   fixture_runtime < 10 ? 8 : 10, method);
}

static void start_telemetry(struct side *side)
{
    assert_string_equal(call_telemetry(side, "Start"), "ok");
}

static int64_t stop_telemetry(struct side *side)
{
    json_t *spans = doc_parse(call_telemetry(side, "Stop"));
    assert_true(doc_integer(spans, "queries") > 0 && doc_integer(spans, "calls") > 0);
    return doc_integer(spans, "requests");
}

/* The role has an agent of its own, which starts to record as it finds the service. */
static void start_history(struct side *side)
{
    sidecar_stop(side->sidecar);
    side->sidecar = sidecar_start(side->service->app, .flags = LIST("--history", "15m"));
    wait_until(doc_length(sidecar_get(side->sidecar, "/v1/captures?rule=@history"), "captures") ==
               4);
}

static int64_t stop_history(struct side *side)
{
    json_t *report = sidecar_get(side->sidecar, "/v1/processes/default/history/cpu");
    assert_true(doc_integer(report, "samples") > 0);
    sidecar_stop(side->sidecar);
    side->sidecar = sidecar_start(side->service->app);
    return INT64_MAX; /* it counts no requests */
}

static const struct tool history_kept = {start_history, stop_history};
static const struct tool actions_timed = {start_timing_actions, stop_timing_actions},
                         requests_counted = {start_counting_requests, stop_counting_requests},
                         open_telemetry = {start_telemetry, stop_telemetry};

static struct usage usage_of(const struct side *side)
{
    return (struct usage){command_cpu_ns(side->service->app->child),
                          strtoll(app_ask(side->service->app, "Requests"), NULL, 10),
                          strtoll(app_ask(side->service->app, "CompiledMethods"), NULL, 10)};
}

static double us_per_request_since(const struct side *side, struct usage start)
{
    struct usage end = usage_of(side);
    assert_true(end.requests > start.requests);
    return (double)(end.cpu_ns - start.cpu_ns) / NS_PER_US /
           (double)(end.requests - start.requests);
}

static void take_turn(const struct side *side, unsigned length_us)
{
    child_signal(side->service->load, SIGCONT);
    usleep(length_us);
    child_signal(side->service->load, SIGSTOP);
}

static void take_turns(const struct rivals *rivals)
{
    for (int turn = 0; turn < 2 * TURNS_IN_2_S; turn++)
        take_turn(&rivals->sides[turn % 2], TURN_US);
}

static bool has_compiled_since(const struct side *side, struct usage start)
{
    return usage_of(side).compiled - start.compiled > MAX_STRAGGLERS;
}

static struct figures measure_half(struct rivals *rivals, const struct tool *tool,
                                   struct side *watched, const struct side *other)
{
    struct usage watched_start = usage_of(watched), other_start = usage_of(other);
    tool->start(watched);
    take_turns(rivals);
    for (int tries = 0; rivals->period != FIRST_TWO_SECONDS; tries++) {
        if (tries == MAX_TRIES)
            failf("the JIT has not come to rest");
        watched_start = usage_of(watched);
        other_start = usage_of(other);
        take_turns(rivals);
        if (rivals->period == LATER || (!has_compiled_since(watched, watched_start) &&
                                        !has_compiled_since(other, other_start)))
            break;
    }
    struct figures figures = {us_per_request_since(watched, watched_start),
                              us_per_request_since(other, other_start)};

    int64_t requests = usage_of(watched).requests - watched_start.requests;
    assert_true(tool->stop(watched) >= requests - CONNECTIONS);
    /* The code that comes back is compiled again, which must not fall on the next baseline. */
    take_turn(watched, 1000 * 1000);
    return figures;
}

static struct figures measure_tool(struct rivals *rivals, const struct tool *tool)
{
    struct figures first = measure_half(rivals, tool, &rivals->sides[0], &rivals->sides[1]);
    struct figures second = measure_half(rivals, tool, &rivals->sides[1], &rivals->sides[0]);
    return (struct figures){sqrt(first.watched_us * second.watched_us),
                            sqrt(first.other_us * second.other_us)};
}

static void measure_actions(struct pair *pair)
{
    struct figures figures = measure_tool((struct rivals *)pair, &actions_timed);
    pair->subject = figures.watched_us;
    pair->baseline = figures.other_us;
}

static void measure_history(struct pair *pair)
{
    struct figures figures = measure_tool((struct rivals *)pair, &history_kept);
    pair->subject = figures.watched_us;
    pair->baseline = figures.other_us;
}

static double added_us(struct pair *pair, const struct tool *tool)
{
    struct figures figures = measure_tool((struct rivals *)pair, tool);
    return figures.watched_us - figures.other_us;
}

static void measure_added(struct pair *pair)
{
    pair->subject = added_us(pair, &requests_counted);
    pair->baseline = added_us(pair, &open_telemetry);
}

/* wrk must be running again before it is told to stop, or the signal may miss its main thread. */
static void resume_load(void *side)
{
    struct service *service = ((struct side *)side)->service;
    child_signal(service->load, SIGCONT);
    service_await_tours(service, 10);
}

static void *prepare(const void *period)
{
    struct rivals *rivals = fixture_allocate(sizeof *rivals);
    *rivals =
        (struct rivals){.pair.measure = measure_actions, .period = *(const enum period *)period};
    for (struct side *side = rivals->sides; side < rivals->sides + 2; side++) {
        side->service = service_start(NULL);
        side->sidecar = sidecar_start(side->service->app);
    }
    /* Kestrel would close the first one's idle connections while the second warms up. */
    for (struct side *side = rivals->sides; side < rivals->sides + 2; side++) {
        service_start_load(side->service, CONNECTIONS);
        fixture_at_end(resume_load, side);
        take_turn(side, 2 * 1000 * 1000);
    }
    return rivals;
}

/* The SDK's code is compiled and optimized in its first seconds, which are not measured. */
static void *prepare_with_telemetry(const void *period)
{
    struct rivals *rivals = prepare(period);
    rivals->pair.measure = measure_added;
    measure_tool(rivals, &open_telemetry);
    return rivals;
}

static void *prepare_with_history(const void *period)
{
    struct rivals *rivals = prepare(period);
    rivals->pair.measure = measure_history;
    return rivals;
}

#define RIVALS(which)                                                                              \
    PAIRED_SUBJECT("actions timed", prepare, &(const enum period){which}),                         \
        PAIRED_BASELINE("no capture")

const struct row request_rows[] = {
    {"request.cpu", "us", RIVALS(LATER), GOAL_RATIO_AT_MOST, 1.02},
    {"request.cpu.arming", "us", RIVALS(FIRST_TWO_SECONDS), GOAL_NONE, 0},
    {"request.cpu.added", "us",
     PAIRED_SUBJECT("`requests`", prepare_with_telemetry, &(const enum period){SETTLED}),
     PAIRED_BASELINE("OpenTelemetry"), GOAL_RATIO_AT_MOST, 0.5},
    {"request.cpu.history", "us",
     PAIRED_SUBJECT("--history 15m", prepare_with_history, &(const enum period){SETTLED}),
     PAIRED_BASELINE("no capture"), GOAL_RATIO_AT_MOST, 1.01},
    {0},
};

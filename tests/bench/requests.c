/* The CPU time that a warm service takes for each request, with all its actions timed.
 *
 * The machine's speed swings by more than the 1% looked for, and so do two processes of one
 * program. So two services take short turns under load, one of them captured, and then they change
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
};

#define ACTIONS                                                                                    \
    "{'methods':['Depot.*Controller.*','Depot.Endpoints.*'],'keep_counting':true,'duration':'1h'}"

enum period {
    FIRST_TWO_SECONDS, /* from the request for the capture, with the compiling that it causes */
    LATER,
};

struct side {
    struct service *service;
    struct sidecar *sidecar;
};

struct rivals {
    struct pair pair;
    enum period period;
    struct side sides[2];
};

struct usage {
    int64_t cpu_ns, requests;
};

static struct usage usage_of(const struct side *side)
{
    return (struct usage){command_cpu_ns(side->service->app->child),
                          strtoll(app_ask(side->service->app, "Requests"), NULL, 10)};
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

/* Multiplies the pair's figures by the roots of this half's. */
static void measure_half(struct rivals *rivals, const struct side *captured,
                         const struct side *other)
{
    struct usage captured_start = usage_of(captured), other_start = usage_of(other);
    struct capture *capture = capture_start(captured->sidecar, ACTIONS);
    if (rivals->period == LATER) {
        take_turns(rivals);
        captured_start = usage_of(captured);
        other_start = usage_of(other);
    }
    take_turns(rivals);
    rivals->pair.subject *= sqrt(us_per_request_since(captured, captured_start));
    rivals->pair.baseline *= sqrt(us_per_request_since(other, other_start));

    /* Each request runs an action, and the probes must have stayed to the end. */
    int64_t requests = usage_of(captured).requests - captured_start.requests;
    json_t *stopped = capture_stop(capture);
    assert_json(stopped, "end_reason", "'stopped'");
    assert_true(doc_integer(stopped, "stats.calls") >= requests - CONNECTIONS);
    /* The code that comes back is compiled again, which must not fall on the next baseline. */
    take_turn(captured, 1000 * 1000);
}

static void measure(struct pair *pair)
{
    struct rivals *rivals = (struct rivals *)pair;
    pair->subject = pair->baseline = 1;
    measure_half(rivals, &rivals->sides[0], &rivals->sides[1]);
    measure_half(rivals, &rivals->sides[1], &rivals->sides[0]);
}

static void resume_load(void *side)
{
    child_signal(((struct side *)side)->service->load, SIGCONT);
}

static void *prepare(const void *period)
{
    struct rivals *rivals = fixture_allocate(sizeof *rivals);
    *rivals = (struct rivals){.pair.measure = measure, .period = *(const enum period *)period};
    for (struct side *side = rivals->sides; side < rivals->sides + 2; side++) {
        side->service = service_start(NULL);
        side->sidecar = sidecar_start(side->service->app);
        service_start_load(side->service, CONNECTIONS);
        fixture_at_end(resume_load, side);
        take_turn(side, 2 * 1000 * 1000);
    }
    return rivals;
}

#define RIVALS(which)                                                                              \
    PAIRED_SUBJECT("actions timed", prepare, &(const enum period){which}),                         \
        PAIRED_BASELINE("no capture")

const struct row request_rows[] = {
    {"request.cpu", "us", RIVALS(LATER), GOAL_RATIO_AT_MOST, 1.02},
    {"request.cpu.arming", "us", RIVALS(FIRST_TWO_SECONDS), GOAL_NONE, 0},
    {0},
};

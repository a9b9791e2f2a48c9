/* What one event costs the agent, in the CPU time of all its threads. */
#include "tests/bench/commands.h"

enum {
    BURST_CALLS = 10000, /* it fits in the ring, so that none is dropped */
    BURSTS = 3,
};

enum work {
    COUNTED, /* the calls are counted, and none is recorded */
    STORED,
    STORED_AND_READ,
};

struct storer {
    enum work work;
    struct app *app;
    struct capture *capture;
    long long calls;
};

static void *prepare(const void *settings)
{
    struct storer *storer = fixture_allocate(sizeof *storer);
    storer->work = *(const enum work *)settings;
    storer->app = app_start("calls");
    struct sidecar *sidecar = sidecar_start(storer->app, .flags = LIST("--max-store", "2G"));
    storer->capture =
        capture_start(sidecar,
                      "{'methods':'Desk.Check','when':'ticket.Number %s 0',"
                      "'duration':'1h','max_overhead':1,'max_events':1e7,'max_per_second':1e7}",
                      storer->work == COUNTED ? "!=" : "==");
    return storer;
}

static void read_events(const struct storer *storer, long long after)
{
    const struct capture *capture = storer->capture;
    const char *last = textf("{\"seq\":%lld,", storer->calls);
    assert_contains(
        sidecar_get_text(capture->sidecar, "%s/events?after=%lld", capture->path, after), last);
}

static double measure(void *state)
{
    struct storer *storer = state;
    long long calls_before = storer->calls;
    int64_t begin_ns = command_cpu_ns(storer->capture->sidecar->child);
    for (int burst = 0; burst < BURSTS; burst++) {
        app_ask(storer->app, "CheckOneTicket %d 20", BURST_CALLS);
        storer->calls += BURST_CALLS;
        assert_json_has(capture_get(storer->capture), "stats", "{'calls':%lld,'recorded':%lld}",
                        storer->calls, storer->work == COUNTED ? 0 : storer->calls);
    }
    if (storer->work == STORED_AND_READ)
        read_events(storer, calls_before);
    return (double)(command_cpu_ns(storer->capture->sidecar->child) - begin_ns) /
           (BURSTS * BURST_CALLS);
}

#define CONTENDER(name, task)                                                                      \
    {                                                                                              \
        name, prepare, measure, &(const enum work)                                                 \
        {                                                                                          \
            task                                                                                   \
        }                                                                                          \
    }

/* 10,000 ns an event is 100,000 events a second on one core. */
const struct row store_rows[] = {
    {"agent.store", "ns", CONTENDER("stored", STORED), CONTENDER("counted", COUNTED),
     GOAL_ADDED_AT_MOST, 10000},
    {"agent.store_and_read", "ns", CONTENDER("stored and read", STORED_AND_READ),
     CONTENDER("counted", COUNTED), GOAL_ADDED_AT_MOST, 10000},
    {0},
};

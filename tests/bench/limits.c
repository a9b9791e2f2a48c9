/* Memory, and the rate that can be kept up. These hardly vary, and each needs new processes. */
#include "tests/bench/commands.h"

enum {
    EVENTS_PER_S = 100 * 1000,
    FLOOD_EVENTS = 1000 * 1000,
};

struct recorder {
    struct app *app;
    struct sidecar *sidecar;
    struct capture *capture;
};

static struct recorder start_recording(void)
{
    struct recorder recorder = {.app = app_start("bench")};
    recorder.sidecar = sidecar_start(recorder.app, .flags = LIST("--max-store", "2G"));
    recorder.capture =
        capture_start(recorder.sidecar, "{'methods':'Targets.Add','duration':'1h',"
                                        "'max_overhead':1,'max_events':1e7,'max_per_second':1e7}");
    return recorder;
}

static double lost_in_20_seconds(void *unused)
{
    (void)unused;
    struct recorder recorder = start_recording();
    app_ask(recorder.app, "Pace Add %d 20", EVENTS_PER_S);
    json_t *capture = capture_stop(recorder.capture);
    assert_json(capture, "stats.calls", "%d", 20 * EVENTS_PER_S);
    return (double)(20 * (int64_t)EVENTS_PER_S - doc_integer(capture, "stats.recorded"));
}

static double idle_agent(void *unused)
{
    (void)unused;
    struct sidecar *sidecar = sidecar_start(app_start("bench"));
    sidecar_call(sidecar, 200, "POST", "/v1/processes/default/attach", NULL);
    return command_megabytes(sidecar->child, "VmRSS");
}

/* The app calls as fast as it can until a million events are stored, and then they are read back.
 */
static const struct child *flood_agent(void)
{
    struct recorder recorder = start_recording();
    while (doc_integer(capture_get(recorder.capture), "stats.recorded") < FLOOD_EVENTS)
        app_ask(recorder.app, "Time Add %d 1", FLOOD_EVENTS / 4);
    capture_stop(recorder.capture);
    const char *path = textf("%s/events?limit=%d", recorder.capture->path, FLOOD_EVENTS);
    assert_int_equal(command_count_lines(recorder.sidecar, path), FLOOD_EVENTS);
    return recorder.sidecar->child;
}

static double flooded_agent(void *unused)
{
    (void)unused;
    return command_megabytes(flood_agent(), "VmHWM");
}

static double agent_after_flood(void *unused)
{
    (void)unused;
    return command_megabytes(flood_agent(), "VmRSS");
}

/* The calls go round the ring, so that all of it is resident. */
static double app_memory(struct app *app)
{
    app_ask(app, "Pace Add %d 2", EVENTS_PER_S);
    return command_megabytes(app->child, "VmRSS");
}

static double recorded_app(void *unused)
{
    (void)unused;
    return app_memory(start_recording().app);
}

static double bare_app(void *unused)
{
    (void)unused;
    return app_memory(app_start("bench"));
}

const struct row limit_rows[] = {
    {"agent.sustained",
     "lost",
     {"100,000/s, 20 s", NULL, lost_in_20_seconds, NULL},
     {0},
     GOAL_AT_MOST,
     0},
    {"memory.agent_idle", "MB", {"attached", NULL, idle_agent, NULL}, {0}, GOAL_AT_MOST, 16},
    {"memory.agent_flooded",
     "MB",
     {"at its peak", NULL, flooded_agent, NULL},
     {0},
     GOAL_AT_MOST,
     64},
    {"memory.agent_after",
     "MB",
     {"after a flood", NULL, agent_after_flood, NULL},
     {0},
     GOAL_AT_MOST,
     20},
    {"memory.profiler",
     "MB",
     {"one capture", NULL, recorded_app, NULL},
     {"no profiler", NULL, bare_app, NULL},
     GOAL_ADDED_AT_MOST,
     8},
    {0},
};

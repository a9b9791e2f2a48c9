/* How soon a rule fires, and what rules add to the start of an app that waits for them. */
#include "tests/bench/bench.h"
#include "tests/support/rule.h"

#include <signal.h>
#include <stdlib.h>

#define DUMP "'captures':[{'kind':'stacks','samples':1}]"

enum {
    MS_PER_S = 1000,
    STARTS = 3,
};

struct scene {
    struct app *app;
    struct sidecar *sidecar;
    const char *folder;
};

static void *start_scene(const void *settings)
{
    (void)settings;
    struct scene *scene = fixture_allocate(sizeof *scene);
    scene->app = app_start("incidents");
    scene->sidecar = sidecar_start(scene->app);
    return scene;
}

/* The agent's own clocks must meet the condition at any phase. */
static void pause_at_random(void)
{
    static unsigned seed = 1;
    clock_nap(rand_r(&seed) % MS_PER_S * NS_PER_MS);
}

/* Until its capture is armed. */
static double ms_until_fired(struct scene *scene, int64_t since_ns, int64_t count)
{
    rule_await_fired(scene->sidecar, "row", count);
    double taken_ms = (double)(clock_monotonic_ns() - since_ns) / NS_PER_MS;
    sidecar_call(scene->sidecar, 204, "DELETE", "/v1/rules/row", NULL);
    wait_until(strstr(sidecar_get_text(scene->sidecar, "/metrics"), "captures_running 0\n"));
    return taken_ms;
}

static double ms_after_command(struct scene *scene, const char *on, const char *command)
{
    rule_add(scene->sidecar, "{'name':'row','on':%s," DUMP "}", on);
    wait_until(strstr(sidecar_get_text(scene->sidecar, "/metrics"), "captures_running 1\n"));
    pause_at_random();
    int64_t since_ns = clock_monotonic_ns();
    app_ask(scene->app, "%s", command);
    return ms_until_fired(scene, since_ns, 1);
}

static double ms_after_exception(void *scene)
{
    return ms_after_command(scene, "{'exception':'FormatException'}", "Mishap word");
}

static double ms_after_counter(void *state)
{
    struct scene *scene = state;
    app_ask(scene->app, "Backlog 0");
    return ms_after_command(scene, "{'counter':'Incidents.Orders/backlog','above':5}", "Backlog 9");
}

static double ms_after_start(void *state)
{
    struct scene *scene = state;
    rule_add(scene->sidecar, "{'name':'row','on':'start'," DUMP "}");
    rule_await_fired(scene->sidecar, "row", 1);
    pause_at_random();
    int64_t since_ns = clock_monotonic_ns();
    struct app *app = app_start("incidents", .tmpdir = scene->app->tmpdir);
    double taken_ms = ms_until_fired(scene, since_ns, 2);
    app_stop(app);
    return taken_ms;
}

static void *open_port(const void *rule)
{
    struct scene *scene = fixture_allocate(sizeof *scene);
    scene->folder = fixture_folder("port");
    scene->sidecar =
        sidecar_start(NULL, .socket_dir = scene->folder,
                      .flags = LIST("--diagnostic-port", textf("%s/port", scene->folder)));
    if (rule)
        rule_add(scene->sidecar, "%s", (const char *)rule);
    return scene;
}

static double quickest_start_ms(void *state)
{
    const struct scene *scene = state;
    int64_t least_ns = INT64_MAX;
    for (int i = 0; i < STARTS; i++) {
        int64_t start_ns = clock_monotonic_ns();
        struct child *shop =
            child_start(.command = list_join(app_command("shop", fixture_runtime),
                                             LIST("--urls", "http://127.0.0.1:0")),
                        .environment = LIST(textf("DOTNET_DiagnosticPorts=%s/port", scene->folder),
                                            textf("TMPDIR=%s", fixture_folder("tmp"))),
                        .log_output = true);
        child_await_log(shop, "Application started");
        int64_t taken_ns = clock_monotonic_ns() - start_ns;
        least_ns = MIN_OF(least_ns, taken_ns);
        child_signal(shop, SIGTERM);
        assert_int_equal(child_wait(shop), 0);
    }
    return (double)least_ns / NS_PER_MS;
}

#define FIRING_ROW(name, what, measure)                                                            \
    {                                                                                              \
        name, "ms", {what, start_scene, measure, NULL}, .goal = GOAL_AT_MOST, .limit = 2000        \
    }

const struct row rule_rows[] = {
    FIRING_ROW("rule.fires.exception", "from the throw", ms_after_exception),
    FIRING_ROW("rule.fires.counter", "from the counter's rise", ms_after_counter),
    FIRING_ROW("rule.fires.start", "from the launch", ms_after_start),
    {"rule.startup.time",
     "ms",
     {"a rule that waits at each assembly", open_port, quickest_start_ms,
      "{'name':'row','on':'start','captures':[{'kind':'arguments','methods':'Checkout.*'},"
      "{'kind':'exceptions'}]}"},
     {"the port with no rule", open_port, quickest_start_ms, NULL},
     .goal = GOAL_NONE},
    {0},
};

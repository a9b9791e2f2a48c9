/* The CPU time that a sampler adds, in the app and in its own process, while one thread does a
 * fixed sum of work and 200 sleep. Starting and ending are left out, which favours dotnet-trace. */
#include "tests/bench/commands.h"

#include <signal.h>
#include <sys/stat.h>

enum {
    WARM_UP_MILLIONS = 500,
    WORK_MILLIONS = 2000, /* of multiplications: about two seconds */
};

struct sampled {
    struct app *app;
    struct sidecar *sidecar;
};

static void *start_app(const void *settings)
{
    (void)settings;
    struct sampled *sampled = fixture_allocate(sizeof *sampled);
    sampled->app = app_start("bench");
    app_expect(sampled->app, "StartSleepers 200", "ok");
    return sampled;
}

static void *start_with_agent(const void *settings)
{
    struct sampled *sampled = start_app(settings);
    sampled->sidecar = sidecar_start(sampled->app);
    return sampled;
}

/* `tool` may be NULL. */
static int64_t work_cpu_ns(struct app *app, const struct child *tool)
{
    app_ask(app, "Multiply %d", WARM_UP_MILLIONS);
    int64_t before_ns = command_cpu_ns(app->child) + (tool ? command_cpu_ns(tool) : 0);
    app_ask(app, "Multiply %d", WORK_MILLIONS);
    return command_cpu_ns(app->child) + (tool ? command_cpu_ns(tool) : 0) - before_ns;
}

static double added_ms_per_s(struct app *app, int64_t sampled_ns)
{
    int64_t bare_ns = work_cpu_ns(app, NULL);
    return 1000.0 * (double)(sampled_ns - bare_ns) / (double)bare_ns;
}

static double with_clrprobe(void *state)
{
    struct sampled *sampled = state;
    struct capture *capture = capture_start(sampled->sidecar, "{'kind':'cpu','duration':'1h'}");
    int64_t sampled_ns = work_cpu_ns(sampled->app, sampled->sidecar->child);
    capture_stop(capture);
    assert_json(capture_report(capture), "methods[0].method", "'Program.Multiply'");
    return added_ms_per_s(sampled->app, sampled_ns);
}

static off_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

static double with_dotnet_trace(void *state)
{
    struct app *app = ((struct sampled *)state)->app;
    const char *output = textf("%s/cpu.nettrace", fixture_folder("trace"));
    struct child *tool =
        child_start(.command = LIST(textf("%s/dotnet-trace", PEERS_DIR), "collect", "-p",
                                    textf("%d", app->child->pid), "--profile",
                                    "dotnet-sampled-thread-time", "-o", output),
                    .environment = command_peer_environment(app), .log_output = true);
    wait_until(file_size(output) > 0);
    off_t size_before = file_size(output);
    int64_t sampled_ns = work_cpu_ns(app, tool);
    assert_true(file_size(output) > size_before);
    child_signal(tool, SIGINT);
    assert_int_equal(child_wait(tool), 0);
    return added_ms_per_s(app, sampled_ns);
}

const struct row sampler_rows[] = {
    {"cpu.added",
     "ms/s",
     {"a cpu capture", start_with_agent, with_clrprobe, NULL},
     {"dotnet-trace", start_app, with_dotnet_trace, NULL},
     GOAL_RATIO_AT_MOST,
     0.05},
    {0},
};

/* A census of 10 million objects in 500 MB, on an idle app, beside dotnet-gcdump. */
#include "tests/support/heap.h"
#include "tests/bench/commands.h"

#include <stdlib.h>

struct contest {
    int millions;
    bool is_ours, under_seccomp;
};

struct state {
    const struct contest *contest;
    struct app *app;
    struct sidecar *sidecar;
};

static void *start(const void *settings)
{
    struct state *state = fixture_allocate(sizeof *state);
    state->contest = settings;
    state->app = app_start("memory");
    app_ask(state->app, "Build %d", state->contest->millions);
    if (state->contest->under_seccomp)
        app_expect(state->app, "KillOnCopy", "0");
    state->sidecar = state->contest->is_ours ? sidecar_start(state->app) : NULL;
    return state;
}

static struct child *begin(const struct state *state)
{
    if (state->sidecar)
        return child_start(.command = list_join(
                               command_curl(state->sidecar, "/v1/captures?wait=true&format=text"),
                               LIST("-d", "{\"kind\":\"heap\",\"max_pause\":\"8s\"}")),
                           .log_output = true);
    return heap_start_gcdump(state->app);
}

static void end(struct child *child)
{
    assert_int_equal(child_wait(child), 0);
    assert_contains(child_log(child), "Leaf");
}

static double report_ms(void *state)
{
    int64_t start_ns = clock_monotonic_ns();
    end(begin(state));
    return (double)(clock_monotonic_ns() - start_ns) / NS_PER_MS;
}

/* As the app feels it. */
static double pause_ms(void *state)
{
    struct app *app = ((struct state *)state)->app;
    app_ask(app, "LongestStall");
    end(begin(state));
    return strtod(app_ask(app, "LongestStall"), NULL) / NS_PER_MS;
}

/* Pss divides each page among those that share it, so the sum is what a cgroup would charge. */
static double megabytes_of(pid_t pid)
{
    char text[2048] = "";
    FILE *file = fopen(textf("/proc/%d/smaps_rollup", pid), "re");
    if (!file)
        return 0;
    const char *line = fread(text, 1, sizeof text - 1, file) > 0 ? strstr(text, "\nPss:") : NULL;
    fclose(file);
    return line ? strtod(line + strlen("\nPss:"), NULL) * 1024 / 1e6 : 0;
}

/* A reading in which the copy came or went would count shared pages wrongly. */
static double added_megabytes(void *state)
{
    const struct app *app = ((struct state *)state)->app;
    double before = megabytes_of(app->child->pid), most = before;
    struct child *child = begin(state);
    for (; !child_has_ended(child); clock_nap(5 * NS_PER_MS)) {
        pid_t copy = heap_find_child(app);
        double own = megabytes_of(app->child->pid), its = copy ? megabytes_of(copy) : 0;
        double again = megabytes_of(app->child->pid);
        most = MAX_OF(most, MIN_OF(own, again) + its);
    }
    end(child);
    return most - before;
}

static const struct contest ours = {10, .is_ours = true}, small = {1, .is_ours = true},
                            in_pause = {10, true, .under_seccomp = true}, theirs = {.millions = 10};

const struct row heap_rows[] = {
    {"heap.pause",
     "ms",
     {"heap", start, pause_ms, &ours},
     {"dotnet-gcdump", start, pause_ms, &theirs},
     GOAL_RATIO_AT_MOST,
     0.01},
    {"heap.seccomp",
     "ms",
     {"heap, in the pause", start, pause_ms, &in_pause},
     {"dotnet-gcdump", start, pause_ms, &theirs},
     GOAL_NONE,
     0},
    {"heap.memory",
     "MB",
     {"heap", start, added_megabytes, &ours},
     {"dotnet-gcdump", start, added_megabytes, &theirs},
     GOAL_RATIO_AT_MOST,
     0.1},
    {"heap.report",
     "ms",
     {"heap", start, report_ms, &ours},
     {"dotnet-gcdump", start, report_ms, &theirs},
     GOAL_RATIO_AT_MOST,
     0.2},
    {"heap.scale",
     "ms",
     {"10 million objects", start, report_ms, &ours},
     {"1 million", start, report_ms, &small},
     GOAL_RATIO_AT_MOST,
     13},
    {0},
};

/* Reading the heap does the app no harm, and leaves nothing behind. */
#include "tests/support/e2e.h"
#include "tests/support/heap.h"
#include "tests/support/limits.h"

#include <signal.h>
#include <stdlib.h>

static void check_forest(json_t *report, bool is_copied)
{
    assert_json(report, "copied", is_copied ? "true" : "false");
    assert_json(heap_find_type(report, "Memory.Forest.Leaf"), "count", "500000");
}

static void check_marking_in_the_pause(struct sidecar *sidecar, const char *remedy)
{
    check_forest(capture_report(heap_capture(sidecar, "{'kind':'heap','max_pause':'8s'}")), false);
    assert_json_has(
        capture_report(heap_capture(
            sidecar,
            "{'kind':'objects','types':'Leaf','when':'this.Height == 7','max_pause':'8s'}")),
        "", "{'count':500000,'matched':50,'copied':false}");
    const char *refusal = capture_refused(sidecar, 409, "{'kind':'heap','max_pause':'2ms'}");
    assert_contains(refusal, "longer than max_pause, 2 ms");
    assert_contains(refusal, remedy);
}

TEST(under_a_seccomp_filter_the_app_is_not_copied)
{
    SKIP_IF_EMULATED("seccomp");
    struct app *app = app_start("memory");
    app_expect(app, "Build 1", "ok");
    app_expect(app, "KillOnCopy", "0");
    check_marking_in_the_pause(sidecar_start(app), "copy_under_seccomp");
}

static void set_usage(const struct app *app, long bytes)
{
    child_run(.command =
                  LIST("sh", "-c",
                       "cd \"$0\" && echo $1 | tee memory.current >memory/memory.usage_in_bytes",
                       textf("/proc/%d/root/sys/fs/cgroup", app->child->pid), textf("%ld", bytes)));
}

TEST(the_memory_that_is_left_decides_the_way)
{
    const long limit = 1000L << 20;
    struct app *app = app_start("memory", .wrapper = limits_wrapper(limit, 2000));
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Build 1", "ok");
    set_usage(app, limit / 10);
    check_forest(capture_report(heap_capture(sidecar, "{'kind':'heap'}")), true);
    set_usage(app, limit - (60 << 20));
    check_marking_in_the_pause(sidecar, "62 MB are free");
    set_usage(app, limit - (1 << 20));
    assert_contains(capture_refused(sidecar, 409, "{'kind':'heap','max_pause':'8s'}"),
                    "raise its memory limit");
}

struct storm {
    struct app *app;
    struct sidecar *sidecar;
    int round;
};

static void capture_in_storm(void *context)
{
    const struct storm *storm = context;
    const char *pause = "'max_pause':'8s'";
    struct sidecar *sidecar = storm->sidecar;
    if (storm->round % 4 == 0)
        assert_json(
            heap_find_type(capture_report(heap_capture(sidecar, "{'kind':'heap',%s}", pause)),
                           "Memory.RushOrder"),
            "count", "50");
    else if (storm->round % 4 == 1)
        assert_json(capture_report(heap_capture(
                        sidecar,
                        "{'kind':'objects','types':['Order','Parcel'],'when':'this.Id >= 4000',%s}",
                        pause)),
                    "matched", "1000");
    else if (storm->round % 4 == 2)
        assert_json(capture_report(heap_capture(sidecar, "{'kind':'tasks',%s}", pause)),
                    "groups[0].count", "20");
    else
        assert_json(
            capture_events(
                heap_capture(sidecar,
                             "{'kind':'statics','fields':'Cache.Entries','select':'this.Count',%s}",
                             pause),
                ""),
            "[0].selected", "{'this.Count':5000}");
}

/* By kind. The runtime keeps each assembly open, so this shows that the plug-ins were unloaded. */
static const char *list_descriptors(const struct app *app)
{
    const char *script = "readlink /proc/$0/fd/* | grep -Ev '/(System|Microsoft)[.].*dll$' | tr -d "
                         "0-9 | sort | uniq -c";
    return child_run(.command = LIST("sh", "-c", script, textf("%d", app->child->pid)));
}

static void weather_a_storm(const char *server_setting, bool may_copy)
{
    if (!may_copy)
        SKIP_IF_EMULATED("seccomp");
    struct storm storm = {.app = app_start("memory", .environment = LIST(server_setting))};
    struct app *app = storm.app;
    storm.sidecar = sidecar_start(app);
    app_expect(app, "Hold", "ok");
    app_expect(app, "Grow 5000", "ok");
    app_expect(app, "Await", "ok");
    if (!may_copy)
        app_expect(app, "KillOnCopy", "0");
    const char *descriptors[2];
    for (int half = 0; half < 2; half++) {
        app_expect(app, "StartStorm", "ok");
        for (int i = 0; i < (half == 0 ? 4 : fixture_size(12, 500)); i++, storm.round++)
            fixture_scope(capture_in_storm, &storm);
        app_expect(app, "StopStorm", "ok");
        for (int last = -1; app_ask(app, "Settle") && last != child_descriptor_count(app->child);)
            last = (int)child_descriptor_count(app->child);
        descriptors[half] = list_descriptors(app);
    }
    assert_true(strtol(app_ask(app, "Rounds"), NULL, 10) > 0);
    assert_int_equal(heap_find_child(app), 0);
    assert_string_equal(descriptors[1], descriptors[0]);
}

TEST(copies_are_made_among_collections_processes_and_unloads)
{
    weather_a_storm("DOTNET_gcServer=1", true);
    if (fixture_size(false, true))
        weather_a_storm("DOTNET_gcServer=0", true);
}

TEST(so_are_pauses)
{
    weather_a_storm("DOTNET_gcServer=0", false);
    if (fixture_size(false, true))
        weather_a_storm("DOTNET_gcServer=1", false);
}

static const char *state_of(pid_t pid)
{
    return child_run(.command = LIST("sh", "-c", "cut -d' ' -f3 /proc/$0/stat 2>/dev/null || :",
                                     textf("%d", pid)));
}

/* Returns the copy's id once that is stopped. */
static pid_t catch_copy_within(struct sidecar *sidecar, const struct app *app,
                               struct capture **capture, const char *max_pause)
{
    for (;;) {
        *capture = capture_start(sidecar,
                                 "{'kind':'objects','types':'Leaf','when':'this.Left.Left."
                                 "Height < 0','max_pause':'%s'}",
                                 max_pause);
        pid_t copy = heap_find_child(app);
        if (copy && kill(copy, SIGSTOP) == 0) {
            wait_until(strchr("TZ", *state_of(copy)));
            if (*state_of(copy) == 'T')
                return copy;
        }
        capture_await_end(*capture);
    }
}

static pid_t catch_copy(struct sidecar *sidecar, const struct app *app, struct capture **capture)
{
    return catch_copy_within(sidecar, app, capture, "8s");
}

/* Settle waits for the finalizers. Had they waited for the copy, the error would be of its 60 s. */
TEST(an_unload_waits_no_longer_than_max_pause)
{
    struct app *app = app_start("memory");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture;
    app_expect(app, "Build 2", "ok");
    app_expect(app, "KeepPlugin", "ok");
    catch_copy_within(sidecar, app, &capture, "500ms");
    app_expect(app, "DropPlugin", "ok");
    app_expect(app, "Settle", "ok");
    assert_contains(doc_text(capture_await_end(capture), "error"), "is unloading a plug-in");
    assert_int_equal(heap_find_child(app), 0);
    heap_capture(sidecar, "{'kind':'heap','max_pause':'8s'}");
}

TEST(killing_the_copy_the_agent_or_the_app_leaves_nothing)
{
    struct app *app = app_start("memory");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture;
    app_expect(app, "Build 2", "ok");
    pid_t copy = catch_copy(sidecar, app, &capture);
    kill(copy, SIGKILL);
    assert_json_has(capture_await_end(capture), "", "{'state':'failed'}");
    assert_contains(doc_text(capture->doc, "error"), "the copy of the app ended");
    assert_int_equal(heap_find_child(app), 0);

    catch_copy(sidecar, app, &capture);
    assert_json_has(capture_stop(capture), "", "{'end_reason':'stopped'}");
    assert_json_absent(capture_report(capture), "count");
    assert_int_equal(heap_find_child(app), 0);

    catch_copy(sidecar, app, &capture);
    sidecar_kill(sidecar);
    wait_until(heap_find_child(app) == 0);

    copy = catch_copy(sidecar_start(app), app, &capture);
    app_kill(app);
    wait_until(strchr("Z", *state_of(copy)));
}

E2E_MAIN(e2e_test(under_a_seccomp_filter_the_app_is_not_copied),
         e2e_test(the_memory_that_is_left_decides_the_way),
         e2e_test(copies_are_made_among_collections_processes_and_unloads), e2e_test(so_are_pauses),
         e2e_test(an_unload_waits_no_longer_than_max_pause),
         e2e_test(killing_the_copy_the_agent_or_the_app_leaves_nothing))

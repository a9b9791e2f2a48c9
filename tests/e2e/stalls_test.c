/* Probes go on time while one of the profiler's threads is stalled, and an app may restrict its own
 * system calls and descriptors, and load plug-ins without end, in the middle of a capture. */
#include "tests/e2e/rigged_profiler/attach_rig.h"
#include "tests/support/e2e.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define SHORT_PROBE "{'methods':'Work.Offset','duration':2,'max_events':1000000}"
#define LONG_PROBE "{'methods':'Work.Offset','duration':'1h','max_events':1000000}"

struct scene {
    struct app *app;
    struct sidecar *sidecar;
    const char *stalls, *unprobed_offset;
};

static struct scene start_scene(void)
{
    struct scene scene = {.stalls = fixture_folder("stalls")};
    scene.app = app_start("stalls", .environment = LIST(textf("RIG_STALLS=%s", scene.stalls),
                                                        "DOTNET_TieredCompilation=0"));
    scene.sidecar = sidecar_start(scene.app);
    attach_rig(scene.app, scene.sidecar);
    app_ask(scene.app, "Generated 1"); /* so that there is something to search for */
    scene.unprobed_offset = app_ask(scene.app, "Offset");
    return scene;
}

static bool is_probed(struct scene scene)
{
    return strcmp(app_ask(scene.app, "Offset"), scene.unprobed_offset) != 0;
}

static struct capture *probe(struct scene scene, const char *request)
{
    struct capture *capture = capture_start(scene.sidecar, "%s", request);
    assert_true(is_probed(scene));
    return capture;
}

/* The request is never answered while the thread is stalled, so it goes from another process. */
static void start_stalled(struct scene scene, const char *thread, const char *request)
{
    child_run(.command = LIST("touch", textf("%s/%s", scene.stalls, thread)));
    child_start(.command = LIST(
                    "curl", "-sk", "-H", textf("Authorization: Bearer %s", scene.sidecar->token),
                    "-H", "Content-Type: application/json", "-d", doc_dump(doc_make("%s", request)),
                    textf("%s/v1/captures", scene.sidecar->url)));
    wait_until(access(textf("%s/%s.held", scene.stalls, thread), F_OK) == 0);
}

static void resume(struct scene scene, const char *thread)
{
    assert_int_equal(unlink(textf("%s/%s", scene.stalls, thread)), 0);
}

static void assert_probes_work(struct scene scene)
{
    struct capture *capture = probe(scene, LONG_PROBE);
    assert_int_equal(json_array_size(capture_finish(capture)), 1);
    assert_false(is_probed(scene));
}

static void check_deadline(const char *thread, const char *request)
{
    struct scene scene = start_scene();
    struct capture *capture = probe(scene, SHORT_PROBE);
    start_stalled(scene, thread, request);
    wait_until(!is_probed(scene));
    resume(scene, thread);
    assert_json(capture_await_end(capture), "end_reason", "'duration'");
    assert_probes_work(scene);
}

static void check_death(const char *thread, const char *request)
{
    struct scene scene = start_scene();
    probe(scene, LONG_PROBE);
    start_stalled(scene, thread, request);
    sidecar_kill(scene.sidecar);
    wait_until(!is_probed(scene));
    resume(scene, thread);
    scene.sidecar = sidecar_start(scene.app);
    assert_probes_work(scene);
}

TEST(probes_go_while_the_resolver_is_stalled)
{
    check_deadline("resolver", "{'kind':'stacks','duration':1}");
    check_death("resolver", "{'kind':'stacks'}");
}

TEST(probes_go_while_the_search_is_stalled)
{
    check_death("search", "{'kind':'arguments','methods':'Work.Target'}");
}

TEST(probes_go_while_a_session_cannot_start)
{
    check_death("events", "{'kind':'contention'}");
}

TEST(probes_go_while_a_type_load_is_blocked)
{
    struct scene scene = start_scene();
    struct capture *taking = capture_start(scene.sidecar, "{'methods':'Work.Take'}");
    app_expect(scene.app, "BlockTypeLoad", "ok");
    capture_stop(taking);
    assert_json(capture_await_end(probe(scene, SHORT_PROBE)), "end_reason", "'duration'");
    assert_false(is_probed(scene));

    probe(scene, LONG_PROBE);
    sidecar_kill(scene.sidecar);
    wait_until(!is_probed(scene));
    app_expect(scene.app, "UnblockTypeLoad", "ok");
    scene.sidecar = sidecar_start(scene.app);
    assert_probes_work(scene);
}

/* Its tag cannot be read, so nothing says when it began or which steps are its own. */
TEST(a_request_that_comes_while_layouts_are_stalled_is_undecided)
{
    struct scene scene = {.stalls = fixture_folder("stalls")};
    scene.app = app_start("neighbour", .environment = LIST(textf("RIG_STALLS=%s", scene.stalls)));
    scene.sidecar = sidecar_start(scene.app);
    attach_rig(scene.app, scene.sidecar);
    const char *url = app_ask(scene.app, "Url");
    struct capture *capture = capture_start(scene.sidecar, "{'kind':'requests','max_overhead':1}");
    child_run(.command = LIST("touch", textf("%s/layouts", scene.stalls)));
    app_ask(scene.app, "Send 1 GET %s/status/418 ", url);
    wait_until(doc_integer(capture_get(capture), "stats.undecided") > 0 ||
               doc_integer(capture->doc, "stats.requests") > 0);
    resume(scene, "layouts");
    assert_json(capture_finish(capture), "", "[]");
    assert_json(capture->doc, "stats.undecided", "1");
    assert_contains(doc_dump(doc_find(capture->doc, "warnings")), "counts are a minimum");
}

TEST(a_copy_of_the_app_that_faults_is_replaced_three_times)
{
    struct app *app = app_start("stalls", .environment = LIST("RIG_FAULTS=6"));
    struct sidecar *sidecar = sidecar_start(app);
    attach_rig(app, sidecar);
    const char *request = "{'kind':'heap','max_pause':'8s','copy_under_seccomp':true}";
    json_t *failed = capture_await_end(capture_start(sidecar, "%s", request));
    assert_contains(doc_text(failed, "error"), "the copy of the app ended");

    struct capture *capture = capture_start(sidecar, "%s", request);
    assert_json(capture_await_end(capture), "state", "'done'");
    assert_json_has(capture_report(capture), "", "{'copied':true,'pauses':3}");
    app_expect(app, "Read 1", "5");
}

TEST(a_filter_that_comes_during_a_capture_is_never_tripped)
{
    SKIP_IF_EMULATED("seccomp");
    struct app *app = app_start("stalls");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Generated 1", "2");
    struct capture *reading = capture_start(sidecar, "{'methods':'Work.Read'}");
    app_expect(app, "InstallFilter", "0");
    app_expect(app, "Read 3", "7");
    assert_json(capture_finish(reading), "[0].arguments", "{'number':3,'text':'four'}");

    struct capture *later = capture_start(sidecar, "{'methods':['Work.Later','Work.Target']}");
    app_expect(app, "Generated 1", "2");
    app_expect(app, "Later 5", "5");
    wait_until(json_array_size(capture_events(later, "")) == 2);
    assert_json_has(capture_finish(later), "", "[{'return':2},{'return':5}]");
    struct capture *stacks = capture_start(sidecar, "{'kind':'stacks'}");
    assert_json(capture_await_end(stacks), "state", "'done'");
}

TEST(descriptors_that_the_app_has_reused_are_left_alone)
{
    struct app *app = app_start("stalls");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "NotePipes", "ok");
    struct capture *capture = capture_start(sidecar, "{'methods':['Work.Read','Work.Later']}");
    app_expect(app, "Read 1", "5");
    assert_true(strtol(app_ask(app, "ReplacePipes"), NULL, 10) >= 4);
    app_expect(app, "Read 2", "6");
    assert_json(capture_finish(capture), "[1].arguments", "{'number':2,'text':'four'}");
    sidecar_stop(sidecar);
    capture_finish(capture_start(sidecar_start(app), "{'methods':'Work.Read'}"));
    app_expect(app, "FileIsUntouched", "True");
}

/* Their definitions come to 20 MB. */
TEST(no_call_is_lost_however_many_plug_ins_have_gone)
{
    const int count = 80;
    struct app *app = app_start("stalls");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture = capture_start(sidecar, "{'methods':'Work.Show'}");
    for (int i = 0; i < count; i++) {
        if (i > 0)
            app_ask(app, "UnloadPlugin");
        app_ask(app, "LoadPlugin %d", i);
        app_ask(app, "ShowPlugin");
        assert_json(capture_get(capture), "stats.dropped", "0");
    }
    json_t *events = capture_finish(capture);
    for (int i = 0; i < count; i++)
        assert_contains(doc_dump(doc_find(events, textf("[%d].arguments", i))), textf("P%d_0", i));

    capture = capture_start(sidecar, "{'methods':'Work.Show'}");
    app_ask(app, "ShowPlugin");
    const char *shown = doc_dump(doc_find(capture_finish(capture), "[0].arguments"));
    assert_contains(shown, textf("P%d_0", count - 1));
    assert_contains(shown, "Second");
}

/* .NET 8 crashes if the JIT inlines a method whose ReJIT was requested after it had chosen to. */
TEST(a_method_that_is_being_inlined_is_probed_only_when_that_is_safe)
{
    struct app *app = app_start("stalls", .environment = LIST("DOTNET_TieredCompilation=0"));
    struct sidecar *sidecar = sidecar_start(app);
    capture_start(sidecar, LONG_PROBE);
    app_expect(app, "BlockCompilation", "ok");
    if (fixture_runtime == 8)
        assert_contains(capture_refused(sidecar, 409, "{'methods':'Work.Small'}"), "inlining");
    capture_stop(capture_start(sidecar, "{'methods':'Work.Target'}"));
    app_expect(app, "FinishCompilation", "7");

    struct capture *capture = capture_start(sidecar, "{'methods':'Work.Small'}");
    app_expect(app, "Inliner 2", "10");
    assert_json(capture_stop(capture), "stats.calls", "1");
}

E2E_MAIN(e2e_test(a_method_that_is_being_inlined_is_probed_only_when_that_is_safe),
         e2e_test(a_request_that_comes_while_layouts_are_stalled_is_undecided),
         e2e_test(a_copy_of_the_app_that_faults_is_replaced_three_times),
         e2e_test(probes_go_while_the_resolver_is_stalled),
         e2e_test(probes_go_while_the_search_is_stalled),
         e2e_test(probes_go_while_a_session_cannot_start),
         e2e_test(probes_go_while_a_type_load_is_blocked),
         e2e_test(a_filter_that_comes_during_a_capture_is_never_tripped),
         e2e_test(descriptors_that_the_app_has_reused_are_left_alone),
         e2e_test(no_call_is_lost_however_many_plug_ins_have_gone))

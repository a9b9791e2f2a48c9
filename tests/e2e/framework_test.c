/* The runtime's own code: what may be probed, what must not be, and which runtimes are refused. */
#include "tests/support/e2e.h"

static void check_no_method_of(json_t *capture, const char *name_part)
{
    json_t *method;
    size_t index;
    json_array_foreach (doc_find(capture, "methods"), index, method)
        assert_lacks(doc_text(method, "method"), name_part);
}

static struct sidecar *start_busy_app(struct app **app)
{
    *app = app_start("calls");
    app_expect(*app, "StartWorkers 1", "ok");
    return sidecar_start(*app);
}

TEST(wildcards_never_reach_corelib)
{
    struct app *app;
    struct sidecar *sidecar = start_busy_app(&app);
    struct capture *capture = capture_start(sidecar, "{'methods':'*','max_methods':10000}");
    doc_select(capture->doc, "methods", "{'method':'Calls.Work.Label','state':'armed'}");
    check_no_method_of(capture->doc, "System.");
    app_expect(app, "AwaitRound", "ok");
    capture_finish(capture);

    capture = capture_start(sidecar, "{'methods':'System.*','max_methods':10000}");
    doc_select(capture->doc, "methods", "{'method':'System.Console.ReadLine'}");
    check_no_method_of(capture->doc, "System.String.");
    check_no_method_of(capture->doc, "System.Runtime.CompilerServices.CastHelpers");
    app_expect(app, "AwaitRound", "ok");
    capture_finish(capture);

    assert_contains(capture_refused(sidecar, 404, "{'methods':'System.Private.CoreLib!*'}"),
                    "System.Private.CoreLib");
}

TEST(what_the_jit_and_the_probes_call_is_refused_by_name)
{
    static const char *const methods[] = {
        "CastHelpers.IsInstanceOfClass", "CastHelpers.StelemRef",      "Task.get_Id",
        "RuntimeTypeHandle.ToIntPtr",    "RuntimeHelpers.GetHashCode", "Thread.get_CurrentThread",
    };
    struct app *app;
    struct sidecar *sidecar = start_busy_app(&app);
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        assert_contains(capture_refused(sidecar, 409, "{'methods':'%s'}", methods[i]), methods[i]);
}

TEST(a_corelib_method_is_probed_by_name_under_load)
{
    struct app *app;
    struct capture *capture =
        capture_start(start_busy_app(&app), "{'methods':'String.Concat','max_events':500}");
    assert_json(capture_await_end(capture), "end_reason", "'max_events'");
    json_t *call = doc_select(capture_finish(capture), "", "{'return':'job7'}");
    assert_json_has(call, "",
                    "{'method':'System.String.Concat','arguments':{'str0':'job','str1':'7'}}");
    app_expect(app, "AwaitRound", "ok");
}

TEST(an_old_runtime_is_listed_and_refused)
{
    struct app *app = app_start("idle", .runtime = 6);
    struct sidecar *sidecar = sidecar_start(app);
    const char *reason = capture_refused(sidecar, 409, "{'methods':'Twice'}");
    assert_contains(reason, DOTNET_6_VERSION);
    assert_contains(reason, ".NET 8");

    json_t *listed = sidecar_get(sidecar, "/v1/processes");
    assert_json_has(listed, "processes", "[{'pid':%d,'name':'idle','mode':'none'}]",
                    app->child->pid);
    assert_contains(doc_text(listed, "processes[0].runtime"), DOTNET_6_VERSION);
    assert_false(app_has_profiler(app));
    app_expect(app, "Twice 21", "42");
}

E2E_MAIN(e2e_test(wildcards_never_reach_corelib),
         e2e_test(what_the_jit_and_the_probes_call_is_refused_by_name),
         e2e_test(a_corelib_method_is_probed_by_name_under_load),
         e2e_test(an_old_runtime_is_listed_and_refused))

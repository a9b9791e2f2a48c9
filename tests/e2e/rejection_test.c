/* The runtime accepts a ReJIT request at once, and may reject it only at the method's next call. */
#include "profiler/shared/wire/attach.h"
#include "tests/support/e2e.h"

TEST(a_later_rejit_error_marks_the_method_refused_and_the_original_runs)
{
    struct app *app =
        app_start("heap", .environment = LIST("RIG_WITHOUT=il", "CORECLR_ENABLE_PROFILING=1",
                                              textf("CORECLR_PROFILER=%s", PROFILER_CLSID_TEXT),
                                              textf("CORECLR_PROFILER_PATH=%s", RIGGED_PROFILER)));
    struct capture *capture = capture_start(sidecar_start(app), "{'methods':'Heap.Twice'}");
    assert_json(capture->doc, "methods[0].state", "'armed'");
    app_expect(app, "Twice 21", "42");

    json_t *ended = capture_await_end(capture);
    assert_json_has(ended, "", "{'state':'failed','stats':{'calls':0}}");
    assert_json(ended, "methods[0].state", "'refused'");
    assert_contains(doc_text(ended, "error"), "could not recompile");
    app_expect(app, "Twice 4", "8");
}

E2E_MAIN(e2e_test(a_later_rejit_error_marks_the_method_refused_and_the_original_runs))

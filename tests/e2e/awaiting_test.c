/* Methods that runtime-async callers have inlined. */
#include "tests/support/e2e.h"

static struct app *start_optimized(void)
{
    return app_start("awaiting", .environment = LIST("DOTNET_TieredCompilation=0"));
}

static struct capture *probe(struct sidecar *sidecar, const char *method)
{
    return capture_start(sidecar, "{'methods':'Stock.%s','max_events':1,'keep_counting':true}",
                         method);
}

TEST(calls_of_an_inlined_async_variant_are_seen_in_each_capture)
{
    static const char *const methods[] = {"Forward", "ForwardTwice", "Ready", "Forward"};
    struct app *app = start_optimized();
    struct sidecar *sidecar = sidecar_start(app);
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        app_expect(app, "Call 100", "True");
        struct capture *capture = probe(sidecar, methods[i]);
        app_expect(app, "Call 100", "True");
        capture_finish(capture);
        assert_json(capture->doc, "methods[0].state", "'armed'");
        assert_json(capture->doc, "stats.calls", "100");
    }
}

static void wait_in_old_code(struct app *app)
{
    static const char *const inliners[] = {"Wait", "Loop", "Busy", "Caller"};
    struct sidecar *sidecar = sidecar_start(app);
    for (size_t i = 0; i < COUNT_OF(inliners); i++) {
        app_expect(app, textf("Start %s", inliners[i]), "ok");
        app_expect(app, "Collect", "ok");
        struct capture *capture = probe(sidecar, "Next");
        assert_json(capture->doc, "methods[0].state", "'partial'");
        assert_contains(doc_text(capture->doc, "methods[0].reason"),
                        textf("Script.%s", inliners[i]));
        app_expect(app, "Stop", "ok");
        capture_finish(capture);

        capture = probe(sidecar, "Next");
        assert_json(capture->doc, "methods[0].state", "'armed'");
        capture_finish(capture);
    }
}

TEST(a_call_that_waits_in_old_code_makes_a_method_partial_until_it_returns)
{
    wait_in_old_code(start_optimized());
}

TEST(such_a_call_is_found_while_collections_move_it)
{
    struct app *app = start_optimized();
    app_expect(app, "KeepCollecting", "ok");
    wait_in_old_code(app);
}

E2E_MAIN(e2e_test(calls_of_an_inlined_async_variant_are_seen_in_each_capture),
         e2e_test(a_call_that_waits_in_old_code_makes_a_method_partial_until_it_returns),
         e2e_test(such_a_call_is_found_while_collections_move_it))

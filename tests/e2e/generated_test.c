/* Calls from code that is made at run time, which has inlined the probed method. */
#include "tests/support/e2e.h"

enum {
    CALLS = 100
};

static struct capture *count_calls(struct sidecar *sidecar, const char *method)
{
    return capture_start(sidecar, "{'methods':'%s','max_events':1,'keep_counting':true}", method);
}

static void call(struct app *app, const char *kind)
{
    app_expect(app, textf("Call %s %d", kind, CALLS), "True");
}

static void expect_count(struct capture *capture, int calls, const char *what)
{
    capture_finish(capture);
    if (strcmp(doc_text(capture->doc, "methods[0].state"), "armed") != 0 ||
        doc_integer(capture->doc, "stats.calls") != calls)
        failf("%s: expected %d calls of an armed method in %s", what, calls,
              doc_dump(capture->doc));
    assert_json(capture->doc, "warnings", "[]");
}

static void expect_all_seen(struct app *app, struct sidecar *sidecar, const char *kind,
                            const char *method)
{
    struct capture *capture = count_calls(sidecar, method);
    call(app, kind);
    expect_count(capture, CALLS, kind);
}

static void see_every_kind(const char *const *environment)
{
    static const struct {
        const char *kind, *method;
    } callers[] = {
        {"Compiled", "Fee.Of"},      {"TryCatch", "Fee.Of"}, {"Nested", "Fee.Of"},
        {"Emitted", "Fee.Of"},       {"Second", "Fee.Of"},   {"Multicast", "Fee.Of"},
        {"Cloned", "Fee.Of"},        {"Lazy", "Fee.Of"},     {"Invoked", "Fee.Of"},
        {"CallSite", "Fee.Of"},      {"Plugin", "Fee.Of"},   {"Generic", "Fee.OfAny"},
        {"Direct", "Fee.Of"},        {"Outer", "Fee.Outer"}, {"Container", "Ticket..ctor"},
        {"Factory", "Ticket..ctor"},
    };
    struct app *app = app_start("generated", .environment = environment);
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        app_expect(app, textf("MakeInlined %s", callers[i].kind), "ok");
    struct sidecar *sidecar = sidecar_start(app);
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        expect_all_seen(app, sidecar, callers[i].kind, callers[i].method);
        app_expect(app, textf("IsInlined %s", callers[i].kind), "True");
    }
}

TEST(calls_from_every_kind_of_generated_code_are_seen_and_its_code_is_put_back)
{
    see_every_kind(NULL);
}

TEST(calls_are_seen_under_the_gc_that_has_segments)
{
    see_every_kind(LIST("DOTNET_GCName=libclrgc.so"));
}

TEST(calls_from_an_emitted_invoker_and_an_emitted_assembly_are_seen)
{
    struct app *app = app_start("generated", .environment = LIST("DOTNET_TieredCompilation=0"));
    app_expect(app, "Make Reflected", "ok");
    app_expect(app, "MakeInlined Built", "ok");
    struct sidecar *sidecar = sidecar_start(app);
    expect_all_seen(app, sidecar, "Reflected", "Fee.Of");
    expect_all_seen(app, sidecar, "Built", "Fee.Of");
}

TEST(a_delegate_that_is_made_during_or_between_captures_is_found_too)
{
    struct app *app = app_start("generated");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "MakeInlined Emitted", "ok");
    expect_all_seen(app, sidecar, "Emitted", "Fee.Of");
    app_expect(app, "MakeInlined Second", "ok");
    expect_all_seen(app, sidecar, "Second", "Fee.Of");

    struct capture *capture = count_calls(sidecar, "Fee.Of");
    app_expect(app, "Make Second", "ok");
    call(app, "Second");
    expect_count(capture, 10 + CALLS, "made during the capture");
}

/* The code that is compiled for one capture may inline what the other is about to probe. */
TEST(overlapping_captures_of_a_method_and_its_callee_are_exact)
{
    static const char *const methods[] = {"Fee.Outer", "Fee.Of"};
    struct app *app = app_start("generated");
    app_expect(app, "MakeInlined Outer", "ok");
    struct sidecar *sidecar = sidecar_start(app);
    for (int order = 0; order < 8; order++) {
        struct capture *both[2];
        for (int i = 0; i < 2; i++) {
            both[i] = count_calls(sidecar, methods[order >> i & 1]);
            call(app, "Outer");
        }
        int first = order >> 2;
        expect_count(both[first], (2 - first) * CALLS, "the first to end");
        call(app, "Outer");
        expect_count(both[!first], (2 + first) * CALLS, "the last to end");
        app_expect(app, "IsInlined Outer", "True");
    }
}

TEST(actions_and_handlers_that_have_served_a_request_are_seen)
{
    struct app *app = app_start("generated");
    app_expect(app, "StartSite", "ok");
    app_expect(app, "Visit 3", "True");
    struct capture *capture =
        capture_start(sidecar_start(app), "{'methods':['OrdersController.*','Handlers.*',"
                                          "'OrdersController..ctor'],'keep_counting':true}");
    app_expect(app, "Visit 5", "True");
    capture_finish(capture);
    assert_json(capture->doc, "warnings", "[]");
    json_t *methods = json_object_get(capture_report(capture), "methods"), *method;
    assert_int_equal(json_array_size(methods), 6);
    size_t index;
    json_array_foreach (methods, index, method)
        assert_json(method, "stats.calls", strstr(doc_text(method, "method"), "ctor") ? "15" : "5");
    app_expect(app, "Visit 3", "True");
}

static void stress(const char *const *environment)
{
    struct app *app = app_start("generated", .environment = environment);
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "StartChurn", "ok");
    app_expect(app, "StartCalling", "ok");
    for (int round = 0; round < fixture_size(12, 100); round++) {
        app_expect(app, "Make Outer", "ok");
        app_expect(app, "Make Emitted", "ok");
        app_expect(app, "Make Second", "ok");
        struct capture *churned = count_calls(sidecar, "Fee.OfAny");
        struct capture *inner = count_calls(sidecar, "Fee.Of");
        call(app, "Outer");
        struct capture *outer = count_calls(sidecar, "Fee.Outer");
        call(app, "Outer");
        call(app, "Second");
        expect_count(inner, 3 * CALLS, "the inner method");
        capture_finish(churned);
        expect_count(outer, CALLS, "the outer method");
    }
    app_expect(app, "StopThreads", "ok");
}

TEST(counts_are_exact_while_dynamic_methods_are_recycled_and_the_heap_is_compacted)
{
    stress(NULL);
}

TEST(counts_are_exact_under_the_server_gc_too)
{
    stress(LIST("DOTNET_gcServer=1"));
}

E2E_MAIN(e2e_test(calls_from_every_kind_of_generated_code_are_seen_and_its_code_is_put_back),
         e2e_test(calls_are_seen_under_the_gc_that_has_segments),
         e2e_test(calls_from_an_emitted_invoker_and_an_emitted_assembly_are_seen),
         e2e_test(a_delegate_that_is_made_during_or_between_captures_is_found_too),
         e2e_test(overlapping_captures_of_a_method_and_its_callee_are_exact),
         e2e_test(actions_and_handlers_that_have_served_a_request_are_seen),
         e2e_test(counts_are_exact_while_dynamic_methods_are_recycled_and_the_heap_is_compacted),
         e2e_test(counts_are_exact_under_the_server_gc_too))

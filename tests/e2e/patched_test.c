/* Methods that Harmony has patched, before a capture or during one. */
#include "tests/support/e2e.h"

#include <stdlib.h>
#include <string.h>

#define PLAIN "2"
#define PATCHED "1002"

static struct app *start_app(void)
{
    struct app *app = app_start(textf("patched_%d", fixture_runtime));
    app_expect(app, "Run Forward", PLAIN);
    app_expect(app, "Run Gross", PLAIN);
    return app;
}

static struct capture *probe(struct sidecar *sidecar, const char *method)
{
    return capture_start(sidecar, "{'methods':'Price.%s'}", method);
}

static void expect_calls(struct capture *capture, int count)
{
    capture_finish(capture);
    assert_json(capture->doc, "methods[0].state", "'armed'");
    assert_int_equal(doc_integer(capture->doc, "stats.calls"), count);
}

TEST(a_patched_method_is_refused_and_one_that_only_jumps_is_not)
{
    struct app *app = start_app();
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Patch Total", "ok");
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Price.Total'}"), "Harmony");

    struct capture *both = capture_start(sidecar, "{'methods':['Price.Total','Price.Forward']}");
    app_expect(app, "Run Forward", PATCHED);
    capture_finish(both);
    json_t *method;
    size_t index;
    json_array_foreach (json_object_get(both->doc, "methods"), index, method)
        assert_json(method, "state",
                    strstr(doc_text(method, "method"), "Total") ? "'refused'" : "'armed'");
    assert_json(both->doc, "stats.calls", "1");
    app_expect(app, "Run Total", PATCHED);

    /* Harmony never gives a method back: it runs a plain copy in its place. */
    app_expect(app, "Unpatch", "ok");
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Price.Total'}"), "Harmony");
    app_expect(app, "Run Total", PLAIN);
}

TEST(a_patch_that_comes_during_a_capture_makes_it_partial_and_outlasts_it)
{
    struct app *app = start_app();
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture = probe(sidecar, "Total");
    app_expect(app, "Run Total", PLAIN);
    app_expect(app, "Patch Total", "ok");
    app_expect(app, "Run Total", PATCHED);
    capture_finish(capture);
    assert_json(capture->doc, "methods[0].state", "'partial'");
    assert_contains(doc_text(capture->doc, "methods[0].reason"), "patched it during the capture");

    app_expect(app, "Run Total", PATCHED);
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Price.Total'}"), "Harmony");
    app_expect(app, "Unpatch", "ok");
    app_expect(app, "Run Total", PLAIN);
}

TEST(a_patched_instantiation_and_a_patched_state_machine_are_noticed)
{
    struct app *app = start_app();
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "PatchMoveNext", "ok");
    struct capture *capture = probe(sidecar, "Later");
    assert_json(capture->doc, "methods[0].state", "'partial'");
    assert_contains(doc_text(capture->doc, "methods[0].reason"), "MoveNext");
    capture_finish(capture);

    capture = probe(sidecar, "Any");
    assert_json(capture->doc, "methods[0].state", "'armed'");
    app_expect(app, "Patch Any", "ok");
    app_expect(app, "Run Any", PATCHED);
    capture_finish(capture);
    assert_json(capture->doc, "methods[0].state", "'partial'");
    app_expect(app, "Run Any", PATCHED);
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Price.Any'}"), "Harmony");
}

TEST(a_patch_can_follow_a_capture)
{
    struct app *app = start_app();
    struct capture *capture = probe(sidecar_start(app), "Total");
    app_expect(app, "Run Total", PLAIN);
    expect_calls(capture, 1);
    app_expect(app, "Patch Total", "ok");
    app_expect(app, "Run Total", PATCHED);
}

/* Gross has inlined Tax, and so has the dynamic method that runs in its place. */
TEST(a_patched_caller_keeps_its_patch_and_makes_its_callee_partial)
{
    struct app *app = start_app();
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Patch Gross", "ok");
    struct capture *capture = probe(sidecar, "Tax");
    assert_json(capture->doc, "methods[0].state", "'partial'");
    assert_contains(doc_text(capture->doc, "methods[0].reason"), "Gross");
    assert_contains(doc_text(capture->doc, "methods[0].reason"), "patched caller");
    app_expect(app, "Run Gross", PATCHED);
    capture_finish(capture);
    app_expect(app, "Run Gross", PATCHED);

    capture = probe(sidecar, "Tax");
    app_expect(app, "Run Gross", PATCHED);
    app_expect(app, "Unpatch", "ok");
    app_expect(app, "Run Gross", PLAIN);
    capture_finish(capture);
    app_expect(app, "Run Gross", PLAIN);
}

TEST(a_caller_that_is_patched_during_a_capture_keeps_its_patch)
{
    struct app *app = start_app();
    struct capture *capture = probe(sidecar_start(app), "Tax");
    app_expect(app, "Run Gross", PLAIN);
    app_expect(app, "Patch Gross", "ok");
    app_expect(app, "Run Gross", PATCHED);
    expect_calls(capture, 2);
    app_expect(app, "Run Gross", PATCHED);
}

enum {
    TILL_COUNT = 40,
    ORDER_LENGTH = 14,
};

/* A step is a letter. Each of a, b and c starts its capture, or ends it if it is running. T and G
 * patch Total and Gross, and t and g unpatch them. `r` calls both, and `w` until they tier up. */
static const char *order_of(int till)
{
    static const char *const chosen[] = {"raTaaar", "rbGbbbr",  "raTrtTar", "rGbrgGbbbgr",
                                         "wacTacr", "wbaGTbra", "cTGcbbccr"};
    static const char steps[] = "aabbccTGtgrrw";
    if (till < (int)COUNT_OF(chosen))
        return chosen[till];
    char order[ORDER_LENGTH + 1] = "";
    unsigned short seed[3] = {13, (unsigned short)till, (unsigned short)(till * 7919)};
    for (int i = 0; i < ORDER_LENGTH; i++)
        order[i] = steps[nrand48(seed) % (long)strlen(steps)];
    return textf("%s", order);
}

/* A patched method is refused, so each request also names one that never is patched. */
static void toggle(struct sidecar *sidecar, struct capture **capture, int till, char step)
{
    if (*capture) {
        capture_finish(*capture);
        *capture = NULL;
    } else if (step == 'c') {
        *capture = capture_start(sidecar, "{'kind':'trace','methods':'Till%d.Both'}", till);
    } else {
        *capture = capture_start(sidecar, "{'methods':['Till%d.%s','Price.Forward']}", till,
                                 step == 'a' ? "Total" : "Tax");
    }
}

/* Returns the results of its calls. Without a sidecar it leaves the captures out. */
static const char *play(struct app *app, struct sidecar *sidecar, int till)
{
    struct capture *captures[3] = {NULL};
    const char *results = textf("%s:", order_of(till));
    for (const char *step = order_of(till); *step; step++) {
        if (strchr("TGtg", *step))
            app_ask(app, "%sTill %d %s", strchr("TG", *step) ? "Patch" : "Unpatch", till,
                    strchr("Tt", *step) ? "Total" : "Gross");
        else if (strchr("rw", *step))
            results = textf("%s %s", results,
                            app_ask(app, "%sTill %d", *step == 'r' ? "Run" : "Warm", till));
        else if (sidecar)
            toggle(sidecar, &captures[*step - 'a'], till, *step);
    }
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        if (captures[i])
            capture_finish(captures[i]);
    return textf("%s %s", results, app_ask(app, "RunTill %d", till));
}

TEST(any_order_of_patches_and_captures_gives_the_results_of_a_run_with_no_capture)
{
    static const char *const eager[] = {"DOTNET_TC_CallCountingDelayMs=0", NULL};
    const char *name = textf("patched_%d", fixture_runtime);
    struct app *bare = app_start(name, .environment = eager);
    struct app *probed = app_start(name, .environment = eager);
    struct sidecar *sidecar = sidecar_start(probed);
    assert_string_equal(play(bare, NULL, 0), "raTaaar: 22 1022 1022");
    assert_string_equal(play(probed, sidecar, 0), "raTaaar: 22 1022 1022");
    for (int till = 1; till < TILL_COUNT; till++)
        assert_string_equal(play(probed, sidecar, till), play(bare, NULL, till));
}

/* The delays spread the patches over the time that a request takes. */
TEST(a_patch_that_meets_the_start_or_the_end_of_a_capture_is_kept)
{
    struct app *app = start_app();
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Patch Total", "ok");
    for (int till = 0; till < TILL_COUNT; till++) {
        struct capture *capture = NULL;
        bool meets_end = till % 4 != 0;
        if (meets_end)
            toggle(sidecar, &capture, till, 'a');
        app_expect(app, textf("RunTill %d", till), "22");
        app_ask(app, "PatchTillSoon %d %d", till, till * 100);
        toggle(sidecar, &capture, till, 'a');
        app_expect(app, "AwaitPatch", "ok");
        app_expect(app, textf("RunTill %d", till), "1022");
        if (capture)
            capture_finish(capture);
        app_expect(app, textf("RunTill %d", till), "1022");
    }
}

E2E_MAIN(e2e_test(a_patch_that_meets_the_start_or_the_end_of_a_capture_is_kept),
         e2e_test(any_order_of_patches_and_captures_gives_the_results_of_a_run_with_no_capture),
         e2e_test(a_patched_method_is_refused_and_one_that_only_jumps_is_not),
         e2e_test(a_patch_that_comes_during_a_capture_makes_it_partial_and_outlasts_it),
         e2e_test(a_patched_instantiation_and_a_patched_state_machine_are_noticed),
         e2e_test(a_patch_can_follow_a_capture),
         e2e_test(a_patched_caller_keeps_its_patch_and_makes_its_callee_partial),
         e2e_test(a_caller_that_is_patched_during_a_capture_keeps_its_patch))

/* The resolver's guards, with addresses and timings that an ordinary dump rarely meets. They come
 * from rigged_profiler/rig.c, which the agent adopts as if it had attached it. */
#include "tests/support/e2e.h"

#include "tests/e2e/rigged_profiler/attach_rig.h"

#include <signal.h>

struct rigged {
    struct app *app;
    struct capture *dumps;
};

static struct rigged start_rigged(const char *variable)
{
    struct app *app = app_start("stacks", .environment = LIST(variable));
    struct sidecar *sidecar = sidecar_start(app);
    attach_rig(app, sidecar);
    return (struct rigged){
        app, capture_start(sidecar, "{'kind':'stacks','samples':10000,'interval':'20ms'}")};
}

static const char *folded_at_end(struct rigged rigged)
{
    capture_stop(rigged.dumps);
    return capture_report_as(rigged.dumps, "folded");
}

/* The stack of a thread in a sample that is taken from now on. */
static json_t *fresh_stack(struct rigged rigged, const char *thread_name)
{
    struct capture *dump = capture_start(rigged.dumps->sidecar, "{'kind':'stacks'}");
    capture_await_end(dump);
    return doc_find(
        doc_select(capture_events(dump, ""), "", "{'thread':{'name':'%s'}}", thread_name), "stack");
}

TEST(any_address_in_a_precompiled_image_is_safe_and_data_is_no_method)
{
    json_t *placed = doc_parse(app_ask(start_rigged(NULL).app, "Sweep"));
    assert_true(doc_integer(placed, "in_code") > 10);
    assert_int_equal(doc_integer(placed, "in_metadata"), 0);
}

TEST(without_the_image_guard_those_addresses_kill_the_app)
{
    struct app *app = start_rigged("RIG_WITHOUT=image guard").app;
    child_write_line(app->child, "Sweep");
    assert_int_equal(app_wait(app), 128 + SIGSEGV);
}

TEST(an_unload_waits_until_its_addresses_are_resolved)
{
    struct rigged rigged = start_rigged(NULL);
    app_expect(rigged.app, "UnloadWhileHeld 1000", "True");
    assert_contains(folded_at_end(rigged), ";Plugin.Entry.Open;Stacks.Rig.UnloadWhileHeld.lambda");
}

/* Whether reading the freed memory crashes is a matter of luck. */
TEST(without_the_barrier_those_addresses_are_looked_up_after_their_code_is_gone)
{
    struct rigged rigged = start_rigged("RIG_WITHOUT=unload barrier");
    child_write_line(rigged.app->child, "UnloadWhileHeld 60000");
    child_close_input(rigged.app->child);
    if (app_wait(rigged.app) == 0)
        assert_contains(folded_at_end(rigged), ";[unknown];Stacks.Rig.UnloadWhileHeld.lambda");
}

TEST(a_dynamic_method_has_its_name_and_never_that_of_its_successor)
{
    struct rigged rigged = start_rigged(NULL);
    app_expect(rigged.app, "ReplaceWhileHeld", "ok");
    capture_stop(rigged.dumps);
    size_t index;
    json_t *event, *events = capture_events(rigged.dumps, "");
    const char *names = "", *last = "";
    json_array_foreach (events, index, event) {
        if (!json_equal(doc_find(event, "thread.name"), doc_make("'noted'")))
            continue;
        const char *name = doc_text(event, "stack[0].method");
        if (strcmp(name, last) != 0)
            names = textf("%s%s ", names, name);
        last = name;
    }
    /* The held sample is the one in between. Later ones are right to name the successor. */
    assert_string_equal(names, "First [unknown] Successor ");
}

TEST(unchecked_addresses_give_the_same_frames_and_native_ones_have_elf_names)
{
    struct rigged rigged = start_rigged("RIG_UNCHECKED=1");
    json_t *theirs = doc_find(doc_parse(app_ask(rigged.app, "ParkInPrecompiled")), "stack");
    json_t *ours = capture_real_frames(fresh_stack(rigged, "precompiled"));
    assert_true(json_array_size(theirs) > 4);
    for (size_t i = 1; i <= json_array_size(theirs); i++)
        assert_json_has(json_array_get(ours, json_array_size(ours) - i), "", "%s",
                        doc_dump(json_array_get(theirs, json_array_size(theirs) - i)));

    /* The rig's own file has been deleted, and the runtime's has no symbols for its innards. */
    app_expect(rigged.app, "NoteNativeCode", "ok");
    json_t *noted = fresh_stack(rigged, "noted");
    assert_json(noted, "[0]", "{'method':'qsort','module':'%s'}", app_libc(rigged.app));
    assert_json(noted, "[1].method", "'[%s]'", doc_text(noted, "[1].module"));
    assert_json(noted, "[2]", "{'method':'[libcoreclr.so]','module':'libcoreclr.so'}");
    assert_int_equal(json_array_size(noted), 7);
    for (size_t i = 3; i < 7; i++)
        assert_json(json_array_get(noted, i), "", "{'method':'[unknown]'}");
}

E2E_MAIN(e2e_test(any_address_in_a_precompiled_image_is_safe_and_data_is_no_method),
         e2e_test(without_the_image_guard_those_addresses_kill_the_app),
         e2e_test(an_unload_waits_until_its_addresses_are_resolved),
         e2e_test(without_the_barrier_those_addresses_are_looked_up_after_their_code_is_gone),
         e2e_test(a_dynamic_method_has_its_name_and_never_that_of_its_successor),
         e2e_test(unchecked_addresses_give_the_same_frames_and_native_ones_have_elf_names))

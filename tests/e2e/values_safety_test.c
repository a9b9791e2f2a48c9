/* Whatever a value is, and whatever else goes on, reading it leaves the app unharmed. */
#include "tests/support/shown.h"

#include <stdlib.h>

#define BAD_MEMORY "{'$cut':'unreadable','$reason':'its memory cannot be read'}"
#define NO_OBJECT "{'$cut':'unreadable','$reason':'it does not refer to an object'}"

/* What lies past an array depends on the allocator, but it is never the array's own element. */
static void assert_nothing(json_t *event, const char *path)
{
    if (!json_is_null(doc_find(event, path)))
        assert_json_has(event, path, "{'$cut':'unreadable'}");
}

static void check_refs(struct shown shown)
{
    assert_shown(shown, "null ref", "null");
    assert_shown(shown, "null ref and an offset", BAD_MEMORY);
    assert_shown(shown, "address 1", BAD_MEMORY);
    assert_nothing(shown_event(shown, "past an array"), "arguments.shown");
    assert_nothing(shown_event(shown, "past an array, before a hashed object"), "arguments.shown");
    assert_nothing(shown_event(shown, "result past an array"), "return");
    assert_nothing(shown_event(shown, "past an array of structs"), "arguments.shown.First");
    assert_nothing(shown_event(shown, "end of a span"), "arguments.shown.First");

    json_t *out = shown_event(shown, "out to dirty memory");
    assert_json(out, "arguments", "{'label':'out to dirty memory'}");
    assert_json(out, "out", "{'text':'set','number':1}");
    assert_json_absent(shown_event(shown, "struct constructor"), "this");
    assert_shown(shown, "unmapped by the callee", "9");
    assert_json(shown_event(shown, "unmapped by the callee"), "out.shown", BAD_MEMORY);
}

static void check_spans(struct shown shown)
{
    assert_shown(shown, "unmapped", BAD_MEMORY);
    assert_shown(shown, "runs into unmapped", "[0,0," BAD_MEMORY "]");
    assert_shown(shown, "protected", BAD_MEMORY);
    assert_shown(shown, "past the end of a file", BAD_MEMORY);
    assert_int_equal(doc_length(shown_event(shown, "freed"), "arguments.shown"), 8);
    assert_shown(shown, "dirty stack", "[" BAD_MEMORY "," NO_OBJECT "," BAD_MEMORY "]");
    assert_json_has(shown_event(shown, "endless"), "cut[0]", "{'length':2147483647}");
}

static void check_layouts(struct shown shown)
{
    assert_shown(shown, "fake type", NO_OBJECT);
    assert_shown(shown, "fake object",
                 "{'$type':'Node','Id':" BAD_MEMORY ",'Next':" BAD_MEMORY "}");
    assert_json(shown_event(shown, "fake array"), "arguments.shown[0]", BAD_MEMORY);
    assert_shown(shown, "overlap", "{'$type':'Overlap','Text':'both','Numbers':'both'}");
    assert_shown(shown, "fixed buffer", "{'$type':'Packet','Samples':[0,0,3]}");
    assert_shown(shown, "two dimensions", "['a','b','c','d']");
    assert_shown(shown, "lower bound", "['five',null]");
    assert_shown(shown, "pointer array", "['0x10','0x4141414141414140']");
    assert_json_has(shown_event(shown, "pointers"), "arguments",
                    "{'data':'0x20','code':'0x30','typed':{'$cut':'unreadable'}}");
}

static void check_unsafe_values(struct app *app)
{
    struct shown shown = shown_by(app, sidecar_start(app), "ShowUnsafe",
                                  ",'this':true,'methods':['Probe.*','Built..ctor']");
    check_refs(shown);
    check_spans(shown);
    check_layouts(shown);
}

TEST(bad_refs_spans_and_objects_give_placeholders)
{
    check_unsafe_values(app_start("values"));
}

TEST(a_seccomp_filter_that_would_kill_is_never_tripped)
{
    SKIP_IF_EMULATED("seccomp");
    struct app *app = app_start("values");
    app_expect(app, "DenySafeRead true", "0");
    check_unsafe_values(app);
}

TEST(a_filter_that_denies_process_vm_readv_costs_nothing)
{
    SKIP_IF_EMULATED("seccomp");
    struct app *app = app_start("values");
    struct sidecar *sidecar = sidecar_start(app);
    sidecar_call(sidecar, 200, "POST", "/v1/processes/default/attach", NULL);
    app_expect(app, "DenySafeRead false", "0");

    json_t *event = shown_event(shown_by(app, sidecar, "ShowByrefs", ""), "passing");
    assert_json(event, "return", "5");
    assert_json(event, "arguments.counter", "41");
}

/* Their callers make byrefs to the ends of arrays, and hand over spans of uncleared stack. */
TEST(corelib_methods_that_take_raw_refs_are_captured_or_refused)
{
    struct app *app = app_start("values");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *capture = capture_start(
        sidecar, "{'methods':['System.Text.ValueStringBuilder.ValueStringBuilder',"
                 "'System.Text.ValueStringBuilder.Append','System.SpanHelpers.IndexOf'],"
                 "'this':true,'max_events':3000,'max_per_second':100000}");
    app_ask(app, "RaiseAll");
    app_expect(app, "ShowUnsafe", "ok");
    doc_select(capture_finish(capture), "", "{'this':{'$type':'System.Text.ValueStringBuilder'}}");
    capture_refused(sidecar, 409, "{'methods':'System.RuntimeTypeHandle.ToIntPtr'}");
}

TEST(no_code_of_the_app_runs)
{
    struct app *app = app_start("values");
    struct shown shown = shown_by(app, sidecar_start(app), "ShowTripwire", ",'depth':8");
    assert_shown_has(shown, "tripwire", "{'Plain':1,'Later':{'_value':0},'Nested':{'Own':0}}");
    assert_string_equal(shown.answer, "0");
}

TEST(plug_ins_are_shown_as_they_come_and_go)
{
    const int count = 200;
    struct app *app = app_start("values");
    struct shown shown = shown_by(app, sidecar_start(app), textf("ShowPlugins %d", count), "");
    assert_string_equal(shown.answer, "0");
    for (int i = 0; i < count; i++) {
        const char *point = textf("{'$type':'Geo.Map.Point','F%d':%s}", i,
                                  i % 2 ? textf("%d", i) : textf("'%d'", i));
        assert_json_has(shown.events, textf("[%d].arguments.shown", i), "[{'At':%s},[%s],%s]",
                        point, point, i % 2 ? "{'count':1}" : "{'Id':''}");
    }
}

struct tally {
    size_t items, missing;
};

static void check_items(json_t *value, struct tally *tally)
{
    tally->missing += json_object_get(value, "$cut") != NULL;
    if (json_is_string(json_object_get(value, "Text"))) {
        assert_int_equal(strtol(doc_text(value, "Text"), NULL, 10), doc_integer(value, "Id"));
        tally->items++;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        check_items(json_array_get(value, i), tally);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        check_items(json_object_iter_value(at), tally);
}

static void check_mutation(const char *gc, const char *const *environment)
{
    const size_t calls = 600;
    struct app *app = app_start("values", .environment = environment);
    struct shown shown =
        shown_by(app, sidecar_start(app), textf("ShowWhileMutating %zu", calls), "");
    assert_string_equal(shown.answer, gc);
    assert_int_equal(json_array_size(shown.events), calls);

    struct tally by_value = {0}, by_ref = {0};
    for (size_t i = 0; i < calls; i++)
        check_items(json_array_get(shown.events, i), i % 2 ? &by_ref : &by_value);
    assert_true(by_value.items > calls && by_ref.items > calls);
    assert_int_equal(by_value.missing, 0);
    /* The kernel does not copy a reference in one piece, so it may catch one half stored. */
    assert_true(by_ref.missing <= by_ref.items / 100);
}

TEST(collections_change_and_move_under_the_workstation_gc)
{
    check_mutation("workstation", LIST("DOTNET_gcServer=0"));
}

/* On one processor the runtime would choose the other GC. */
TEST(collections_change_and_move_under_the_server_gc)
{
    check_mutation("server", LIST("DOTNET_gcServer=1", "DOTNET_PROCESSOR_COUNT=2"));
}

E2E_MAIN(e2e_test(bad_refs_spans_and_objects_give_placeholders),
         e2e_test(a_seccomp_filter_that_would_kill_is_never_tripped),
         e2e_test(a_filter_that_denies_process_vm_readv_costs_nothing),
         e2e_test(corelib_methods_that_take_raw_refs_are_captured_or_refused),
         e2e_test(no_code_of_the_app_runs), e2e_test(plug_ins_are_shown_as_they_come_and_go),
         e2e_test(collections_change_and_move_under_the_workstation_gc),
         e2e_test(collections_change_and_move_under_the_server_gc))

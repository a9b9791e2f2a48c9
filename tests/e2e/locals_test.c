/* The kind `locals`, on tests/apps/locals. locals_oracle_test.c checks its values at large. */
#include "tests/support/e2e.h"
#include "tests/support/marks.h"
#include "tests/support/rig.h"
#include "tests/support/schema.h"
#include "tests/support/shell.h"

#include <stdlib.h>

#define LINES "locals/Lines.cs"
#define ORDER                                                                                      \
    "{'$type':'Till.Order','Number':7,'Customer':{'$type':'Till.Customer','Name':'Ada','Address':" \
    "null}}"

/* `fields` are more fields of the request, each after a comma. */
static struct capture *start_at(struct rig rig, const char *mark, const char *fields)
{
    return capture_start(rig.sidecar, "{'kind':'locals','at':'%s'%s}", marks_place(LINES, mark),
                         fields);
}

static json_t *events_at(struct rig rig, const char *mark, const char *fields, const char *command,
                         const char *answer)
{
    struct capture *capture = start_at(rig, mark, fields);
    app_expect(rig.app, command, answer);
    return capture_finish(capture);
}

static void check_event(struct rig rig)
{
    json_t *openapi = sidecar_get(rig.sidecar, "/v1/openapi.json");
    struct capture *capture = start_at(rig, "total-blank", ",'stack':true");
    int line = marks_line(LINES, "total");
    assert_json_has(capture->doc, "places",
                    "[{'at':'%s','method':'Till.Lines.Total','line':%d,'state':'armed'}]",
                    marks_place(LINES, "total-blank"), line);
    app_expect(rig.app, "Total 7", "19");
    json_t *event = doc_find(capture_finish(capture), "[0]");
    assert_json_has(
        event, "", "{'method':'Till.Lines.Total','line':%d,'file':'" APP_SOURCES_DIR "/" LINES "'}",
        line);
    assert_json(event, "arguments", "{'price':7}");
    assert_json(event, "locals", "{'total':14,'order':" ORDER ",'Fee':5}");
    assert_json_has(event, "stack[0]", "{'method':'Till.Script.Total'}");
    schema_check(openapi, "ArgumentsEvent", event);
    schema_check(openapi, "Capture", capture->doc);
    schema_check(openapi, "LocalsReport", capture_report(capture));
    assert_json(capture_report(capture), "places[0].stats.calls", "1");
    assert_contains(sidecar_get_text(rig.sidecar, "%s/events?format=text", capture->path),
                    "var total = 14\n");
}

static void check_conditions(struct rig rig)
{
    struct capture *capture = start_at(
        rig, "total",
        ",'when':'total > 10 && order.Number != 8','select':['total','order.Customer.Name']");
    app_expect(rig.app, "Total 1", "7");
    app_expect(rig.app, "Total 8", "21");
    app_expect(rig.app, "Total 9", "23");
    json_t *events = capture_finish(capture);
    assert_json_has(capture->doc, "stats", "{'calls':3,'matched':1,'undecided':0}");
    assert_json(events, "[0].selected", "{'total':18,'order.Customer.Name':'Ada'}");

    static const char request[] = "{'kind':'locals','at':'%s','when':'%s'}";
    assert_contains(
        capture_refused(rig.sidecar, 400, request, marks_place(LINES, "total"), "totl > 1"),
        "did you mean \"total\"");
    for (const char *const *when =
             LIST("Fee > 1", "$return > 1", "$duration > 1s", "$exception != null");
         *when; when++)
        capture_refused(rig.sidecar, 400, request, marks_place(LINES, "total"), *when);
    capture_refused(rig.sidecar, 400, request, marks_place(LINES, "total-first"), "total > 1");
}

/* The table of docs/locals.md, for a loop of three passes. */
static void check_passes(struct rig rig)
{
    static const struct {
        const char *mark;
        size_t event_count;
    } lines[] = {{"if", 1}, {"head", 4}, {"whole-loop", 4}, {"lambda", 4}, {"field", 2}};
    struct capture *captures[COUNT_OF(lines)];
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        captures[i] = start_at(rig, lines[i].mark, "");
    app_expect(rig.app, "Shapes 3", "15");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(json_array_size(capture_finish(captures[i])), lines[i].event_count);
}

static void check_lambdas_and_patterns(struct rig rig)
{
    assert_json_has(events_at(rig, "async-lambda", "", "AsyncLambda 1", "1"), "",
                    "[{'arguments':{'amount':1}}]");
    assert_json(events_at(rig, "outdated", "", "Outdated", "3"), "[0].arguments", "{'kept':2}");
    assert_json(events_at(rig, "unmatched", "", "Match 3", "3"), "[0].locals", "{'value':3}");
    assert_json(events_at(rig, "matched", "", "Match 3", "3"), "[0].locals",
                "{'value':3,'whole':3}");
}

static void check_wrong_places(struct rig rig)
{
    static const char request[] = "{'kind':'locals','at':'%s'}";
    assert_contains(capture_refused(rig.sidecar, 404, request, "Linse.cs:20"),
                    "did you mean Lines.cs?");
    assert_contains(capture_refused(rig.sidecar, 404, request, "Lines.cs:9000"),
                    textf("the nearest line with code is %d", marks_line(LINES, "deep") + 2));
    assert_contains(capture_refused(rig.sidecar, 400, request, "Lines.Total"), "a file and a line");
}

TEST(a_line_gives_its_variables_at_each_pass)
{
    struct rig rig = rig_for(app_start("locals"));
    check_event(rig);
    check_conditions(rig);
    check_passes(rig);
    check_lambdas_and_patterns(rig);
    check_wrong_places(rig);
}

enum {
    LINE_FIRST,
    LINE_LAST,
    CALLS,
    EXITS,
    TRACE,
    SHARER_COUNT,
    CHANGE_COUNT = 24,
};

struct sharer {
    struct capture *capture;
    size_t call_count;
};

static void start_sharer(struct rig rig, struct sharer *sharer, int which)
{
    static const char *const fields[] = {
        [CALLS] = "", [EXITS] = ",'locals':true", [TRACE] = ",'kind':'trace'"};
    sharer->call_count = 0;
    sharer->capture =
        which >= CALLS
            ? capture_start(rig.sidecar, "{'methods':['Lines.Total','Lines.TotalAsync']%s}",
                            fields[which])
            : capture_start(rig.sidecar, "{'kind':'locals','at':['%s','%s']}",
                            marks_place(LINES, which == LINE_FIRST ? "total" : "total-last"),
                            marks_place(LINES, which == LINE_FIRST ? "async-first" : "async-last"));
}

static void finish_sharer(struct sharer *sharer, int which)
{
    static const char *const expected[] = {[LINE_FIRST] = "{'locals':{'total':14}}",
                                           [LINE_LAST] = "{'locals':{'total':19}}",
                                           [CALLS] = "{'arguments':{'price':7},'return':19}",
                                           [EXITS] = "{'locals':{'total':19},'return':19}",
                                           [TRACE] = "{'return':19}"};
    /* An async call may end just after its caller has the result. */
    wait_until(doc_integer(capture_get(sharer->capture), "stats.recorded") >=
               (int64_t)sharer->call_count);
    json_t *events = capture_finish(sharer->capture);
    assert_int_equal(json_array_size(events), sharer->call_count);
    assert_json(sharer->capture->doc, "stats.calls", "%zu", sharer->call_count);
    for (size_t i = 0; i < sharer->call_count; i++)
        assert_json_has(json_array_get(events, i), "", "%s", expected[which]);
    sharer->capture = NULL;
}

TEST(points_come_and_go_in_any_order_beside_other_kinds)
{
    struct rig rig = rig_for(app_start("locals"));
    struct sharer sharers[SHARER_COUNT] = {0};
    unsigned seed = (unsigned)fixture_runtime;
    for (int change = 0; change < fixture_size(CHANGE_COUNT, 20 * CHANGE_COUNT); change++) {
        int which = rand_r(&seed) % SHARER_COUNT;
        if (sharers[which].capture)
            finish_sharer(&sharers[which], which);
        else
            start_sharer(rig, &sharers[which], which);
        app_expect(rig.app, "Total 7", "19");
        app_expect(rig.app, "TotalAsync 7", "19");
        for (int i = 0; i < SHARER_COUNT; i++)
            sharers[i].call_count += 2;
    }
    for (int i = 0; i < SHARER_COUNT; i++)
        if (sharers[i].capture)
            finish_sharer(&sharers[i], i);
}

/* With another capture running, the method is compiled again and not reverted. */
static void check_original_code(struct rig rig)
{
    const char *original = app_ask(rig.app, "CodeOffset");
    for (int round = 0; round < 2; round++) {
        struct capture *other = round == 1 ? start_at(rig, "total", "") : NULL;
        struct capture *capture = start_at(rig, "offset", "");
        assert_string_not_equal(app_ask(rig.app, "CodeOffset"), original);
        capture_finish(capture);
        wait_until(strcmp(app_ask(rig.app, "CodeOffset"), original) == 0);
        if (other)
            capture_finish(other);
    }
}

static void check_running_loop(struct rig rig)
{
    app_expect(rig.app, "StartSpinning", "ok");
    struct capture *loop = start_at(rig, "spin", ""),
                   *callee = start_at(rig, "pause", ",'max_events':3");
    assert_json(capture_await_end(callee), "end_reason", "'max_events'");
    assert_json(loop->doc, "places[0].state", "'partial'");
    assert_contains(doc_text(loop->doc, "places[0].reason"), "running");
    app_expect(rig.app, "StopSpinning", "ok");
    assert_json(capture_finish(loop), "", "[]");
}

/* The app's own frames fill three quarters of this stack, and ours are larger. */
static void check_deep_recursion(struct rig rig)
{
    app_expect(rig.app, "Deep 24000 1024", "24000");
    struct capture *capture = start_at(rig, "deep", "");
    app_expect(rig.app, "Deep 16000 1024", "16000");
    assert_json(capture_finish(capture), "", "[]");
    assert_json(capture->doc, "places[0].state", "'partial'");
    assert_contains(doc_text(capture->doc, "places[0].reason"), "recursed");
}

TEST(the_app_keeps_its_own_code_where_it_must)
{
    struct rig rig =
        rig_for(app_start("locals", .environment = LIST("DOTNET_TieredCompilation=0")));
    check_original_code(rig);
    check_running_loop(rig);
    check_deep_recursion(rig);
}

/* One call is always in the heap, and the other goes between the heap and a stack. */
TEST(a_runtime_async_call_that_waits_makes_its_line_partial)
{
    if (fixture_runtime < 11)
        skip();
    struct rig rig = rig_for(app_start("locals_runtime_async"));
    const char *request =
        textf("{'kind':'locals','at':['%s','%s','%s']}", marks_place(LINES, "serve"),
              marks_place(LINES, "poll"), marks_place("locals/Exits.cs", "async-return"));
    app_expect(rig.app, "ChooseAsync 0", "ok");
    app_expect(rig.app, "StartWaiting", "ok");
    struct capture *capture = capture_start(rig.sidecar, "%s", request);
    assert_json_has(capture->doc, "places",
                    "[{'state':'armed'},{'state':'partial'},{'state':'partial'}]");
    assert_contains(doc_text(capture->doc, "places[1].reason"), "waiting at an `await`");
    app_expect(rig.app, "StopWaiting", "ok");
    assert_json(capture_finish(capture), "", "[]");

    capture = capture_start(rig.sidecar, "%s", request);
    assert_json_has(capture->doc, "places",
                    "[{'state':'armed'},{'state':'armed'},{'state':'armed'}]");
}

TEST(a_costly_line_ends_its_capture)
{
    if (fixture_runtime != 10)
        skip();
    struct app *app = app_start("overhead");
    struct capture *capture =
        capture_start(sidecar_start(app),
                      "{'kind':'locals','at':'%s','when':'prices.ContainsKey(\\u0027nope\\u0027)'}",
                      marks_place("overhead/Program.cs", "get"));
    app_expect(app, "StartWork", "ok");
    assert_json(capture_await_end(capture), "end_reason", "'overhead'");
    app_expect(app, "StopWork", "0");
}

static void expect_no_locals(struct sidecar *sidecar, const char *reason)
{
    const char *detail = capture_refused(sidecar, 409, "{'kind':'locals','at':'names_library!%s'}",
                                         marks_place("names_library/Contracts.cs", "triple"));
    assert_contains(detail, reason);
    assert_contains(
        capture_refused(sidecar, 409, "{'methods':'names_library!Library.Triple','locals':true}"),
        reason);
}

TEST(without_the_right_pdb_a_request_says_how_to_supply_it)
{
    if (fixture_runtime != 10)
        skip();
    const char *folder = fixture_folder("library");
    shell_in(folder, 0, "cp %s/names/names_library.dll .", APPS_DIR);
    struct app *app = app_start("names");
    app_expect(app, textf("FromFile %s/names_library.dll", folder), "ok");
    struct sidecar *sidecar = sidecar_start(app);
    expect_no_locals(sidecar, "names_library.pdb is missing; put it beside the assembly");
    shell_in(folder, 0, "cp %s/names/names.pdb names_library.pdb", APPS_DIR);
    expect_no_locals(sidecar, "is stale: it comes from another build; deploy the one made");
    shell_in(folder, 0, "cp %s/names/names_library.pdb .", APPS_DIR);
    capture_start(sidecar, "{'kind':'locals','at':'%s'}",
                  marks_place("names_library/Contracts.cs", "triple"));
}

E2E_MAIN(e2e_test(a_line_gives_its_variables_at_each_pass),
         e2e_test(points_come_and_go_in_any_order_beside_other_kinds),
         e2e_test(the_app_keeps_its_own_code_where_it_must),
         e2e_test(a_runtime_async_call_that_waits_makes_its_line_partial),
         e2e_test(a_costly_line_ends_its_capture),
         e2e_test(without_the_right_pdb_a_request_says_how_to_supply_it))

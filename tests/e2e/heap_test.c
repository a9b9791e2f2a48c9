/* What the kinds `heap`, `objects` and `statics` answer. */
#include "tests/support/e2e.h"
#include "tests/support/heap.h"
#include "tests/support/schema.h"

#include <stdlib.h>

static void check_holder(json_t *report, const char *type, int count, const char *path)
{
    json_t *found = heap_find_type(report, type);
    if (!found)
        failf("there is no %s", type);
    assert_json_has(found, "paths[0]", "{'count':%d,'path':%s}", count, path);
}

static void check_holders(json_t *report)
{
    check_holder(report, "Memory.PerThread", 1, "['thread static Memory.Holders.perThread']");
    check_holder(report, "Memory.Attached", 1,
                 "['static Memory.Holders.Key','object [attached by a ConditionalWeakTable]']");
    check_holder(report, "Memory.Link", 1000, "['static Memory.Holders.chain']");
    check_holder(report, "Memory.Subscriber", 1000,
                 "['static Memory.Holders.Waiting','LinkedList<Subscriber>[]']");
    assert_json(heap_find_type(report, "Memory.Subscriber"), "paths[1].path",
                "['static Memory.Holders.Changed','Action._target']");
    check_holder(report, "Memory.OnStack", 1, "['[a thread\\u0027s stack, which may be stale]']");
    assert_contains(doc_text(heap_find_type(report, "Memory.Ticker"), "paths[0].path[0]"),
                    "static System.Threading.TimerQueue.");
    assert_json(heap_find_type(report, "Memory.InGeneric"), "count", "1");
    check_holder(report, "Plugin.Entry.Parcel", 7,
                 "['static Memory.Holders.plugin','Entry [its assembly]',"
                 "'[a plug-in\\u0027s static fields]','List<Parcel>[]']");
    assert_null(heap_find_type(report, "Memory.Garbage"));
    assert_null(heap_find_type(report, "Memory.Orphan"));
}

static void count_a_made_heap(const char *server_setting)
{
    struct app *app =
        app_start("memory", .environment = LIST(server_setting, "DOTNET_gcConcurrent=1"));
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Hold", "ok");
    const char *collections = app_ask(app, "Collections");
    struct capture *first = heap_capture(sidecar, "{'kind':'heap','since':'last'}");
    assert_contains(doc_text(first->doc, "warnings[0]"), "no earlier `heap` capture");
    check_holders(capture_report(first));
    app_expect(app, "Collections", collections);
    app_expect(app, "IsConcurrent", "True");

    app_expect(app, "Grow 20000", "ok");
    struct capture *second =
        heap_capture(sidecar, "{'kind':'heap','since':'%s'}", doc_text(first->doc, "id"));
    json_t *report = capture_report(second);
    assert_json_has(report, "", "{'copied':true,'pauses':1}");
    assert_json_has(heap_find_type(report, "Memory.Order"), "",
                    "{'count':19800,'count_change':19800,'bytes':%d}", 19800 * 48);
    assert_json_has(heap_find_type(report, "Memory.Link"), "",
                    "{'count_change':0,'bytes_change':0}");
    check_holder(report, "Memory.Line", 19800,
                 "['static Memory.Cache.Entries','Dictionary<string, "
                 "Order>[]','Order.Lines','List<Line>[]']");
    assert_int_equal(doc_integer(report, "tree.bytes"), doc_integer(report, "bytes"));
    schema_check(sidecar_get(sidecar, "/v1/openapi.json"), "HeapReport", report);
    assert_contains(capture_report_as(second, "text"),
                    "(+19,800) to 950 kB in 19,800  Memory.Order\n"
                    "      950 kB held by static Memory.Cache.Entries\n");
    assert_contains(capture_report_as(second, "folded"),
                    "static Memory.Cache.Entries;Dictionary<string, Order>[];Order 950400\n");
    assert_json_has(capture_report(heap_capture(sidecar, "{'kind':'heap','since':'last'}")), "",
                    "{'since':'%s'}", doc_text(second->doc, "id"));
    struct capture *other = heap_capture(sidecar, "{'kind':'stacks'}");
    assert_contains(
        capture_refused(sidecar, 400, "{'kind':'heap','since':'%s'}", doc_text(other->doc, "id")),
        "of kind `stacks`");
    check_holders(heap_compare_with_gcdump(sidecar, app, false));
}

TEST(a_made_heap_is_counted_under_the_workstation_gc)
{
    count_a_made_heap("DOTNET_gcServer=0");
}

TEST(a_made_heap_is_counted_under_the_server_gc)
{
    count_a_made_heap("DOTNET_gcServer=1");
}

static json_t *events_of(struct sidecar *sidecar, const char *kind, const char *members)
{
    json_t *events = capture_events(heap_capture(sidecar, "{'kind':'%s',%s}", kind, members), "");
    assert_lacks(doc_dump(events), "hunter");
    return events;
}

static void check_objects(struct sidecar *sidecar)
{
    struct capture *capture =
        heap_capture(sidecar, "{'kind':'objects','types':'Order','when':'this.Tenant != \\'acme\\' "
                              "&& this.Lines[0].Quantity >= 98','max_events':2}");
    assert_json_has(capture_report(capture), "", "{'count':1000,'matched':812,'undecided':0}");
    assert_json_has(capture->doc, "stats", "{'matched':812,'recorded':2,'skipped':810}");
    json_t *events = capture_events(capture, ""),
           *openapi = sidecar_get(sidecar, "/v1/openapi.json");
    assert_json_has(events, "[1]",
                    "{'type':'Memory.RushOrder','path':['static "
                    "Memory.Cache.Entries','Dictionary<string, Order>[]'],"
                    "'value':{'Id':99,'Password':{'$cut':'redacted'},'Lines':[{'Product':'bread','"
                    "Quantity':99}]}}");
    schema_check(openapi, "ObjectsEvent", json_array_get(events, 0));
    schema_check(openapi, "ObjectsReport", capture_report(capture));
    assert_contains(sidecar_get_text(sidecar, "%s/events?format=text", capture->path),
                    "  held by static Memory.Cache.Entries\n");

    assert_json(
        events_of(sidecar, "objects",
                  "'types':'RushOrder','select':['this.Id','this.Lines.Count'],'max_events':1"),
        "[0].selected", "{'this.Id':99,'this.Lines.Count':1}");
    assert_int_equal(json_array_size(events_of(sidecar, "objects", "'types':['Garbage','Orphan']")),
                     0);
    assert_int_equal(json_array_size(events_of(sidecar, "objects", "'types':'Plugin.*.Parcel'")),
                     7);
    assert_int_equal(
        json_array_size(events_of(sidecar, "objects", "'types':'List<Line>','max_events':2000")),
        1000);
    assert_int_equal(
        json_array_size(events_of(sidecar, "objects", "'types':'Memory.Line[]','max_events':2000")),
        1000);
    assert_contains(
        doc_text(heap_capture(sidecar, "{'kind':'objects','types':'OnStack'}")->doc, "warnings[0]"),
        "can be stale");
}

static void check_secrets_of_objects(struct sidecar *sidecar)
{
    json_t *logins = events_of(sidecar, "objects", "'types':'Login'");
    assert_int_equal(json_array_size(logins), 6);
    assert_json(logins, "[0].value", "{'$cut':'redacted'}");
    assert_contains(doc_dump(logins), "the usual");
    assert_json_has(
        capture_report(heap_capture(
            sidecar, "{'kind':'objects','types':'Login','when':'this.Text.StartsWith(\\'hu\\')'}")),
        "", "{'count':6,'matched':0,'undecided':5}");
    events_of(sidecar, "objects", "'types':['List<string>','string[]','StringBuilder']");
    events_of(sidecar, "objects", "'types':['List<string>','string[]'],'select':'this[0]'");
    const char *wrappers = doc_dump(events_of(sidecar, "objects", "'types':'System.Lazy'"));
    assert_contains(wrappers, "Memory.Cached");
    assert_contains(wrappers, "rolls");
    json_t *report = capture_report(heap_capture(
        sidecar,
        "{'kind':'objects','types':'List<string>','when':'this[0].StartsWith(\\'hunt\\')'}"));
    assert_json(report, "matched", "0");
    assert_true(doc_integer(report, "undecided") > 0);
    assert_true(json_array_size(events_of(
                    sidecar, "objects",
                    "'types':'Dictionary<string, Order>','when':'this.Count == 1000'")) == 1);
    static const char *const unnamed[] = {"string", "System.String", "char[]", "byte[]", "Byte[]"};
    for (size_t i = 0; i < COUNT_OF(unnamed); i++)
        assert_contains(
            capture_refused(sidecar, 400, "{'kind':'objects','types':'%s'}", unnamed[i]),
            "secrets");
    assert_contains(
        capture_refused(sidecar, 400,
                        "{'kind':'objects','types':'Order','when':'this.Password == \\'a\\''}"),
        "redacted");
}

TEST(objects_have_their_values_and_their_holders)
{
    struct app *app = app_start("memory");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Hold", "ok");
    app_expect(app, "Grow 1000", "ok");
    check_objects(sidecar);
    check_secrets_of_objects(sidecar);
    assert_contains(capture_refused(sidecar, 404, "{'kind':'objects','types':'Ordr'}"),
                    "did you mean \"Memory.Order\"");
    assert_contains(capture_refused(sidecar, 409, "{'kind':'objects','types':'IDisposable'}"),
                    "is an interface");
    assert_contains(
        capture_refused(sidecar, 400, "{'kind':'objects','types':'Order','when':'Id > 1'}"),
        "`this.Id`");
    assert_contains(
        capture_refused(sidecar, 400,
                        "{'kind':'objects','types':'Order','when':'this.Tennant == null'}"),
        "Tenant");
}

/* The app says how many notes it has put in secret places, and how many elsewhere. */
static void check_notes(struct app *app, struct sidecar *sidecar)
{
    char *rest;
    const long hidden = strtol(app_ask(app, "NoteCounts"), &rest, 10),
               shown = strtol(rest, NULL, 10);
    json_t *events =
        events_of(sidecar, "objects",
                  "'types':'Note','select':'this.Text','max_events':1000,'max_pause':'8s'");
    assert_int_equal(json_array_size(events), hidden + shown);
    const char *all = doc_dump(events);
    for (long i = 0; i < shown; i++)
        assert_contains(all, textf("\"plain%ld\"", i));
    assert_json_has(
        capture_report(heap_capture(sidecar, "{'kind':'objects','types':'Note','max_pause':'8s',"
                                             "'when':'this.Text.StartsWith(\\'hu\\')'}")),
        "", "{'count':%ld,'matched':0,'undecided':%ld}", hidden + shown, hidden);
}

TEST(an_object_is_redacted_wherever_its_holder_would_redact_it)
{
    struct app *app = app_start("memory");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "PlaceNotes", "ok");
    check_notes(app, sidecar);
    app_expect(app, "PlaceNotesOnStack", "ok");
    check_notes(app, sidecar);
}

TEST(it_is_also_redacted_where_the_app_is_not_copied)
{
    SKIP_IF_EMULATED("seccomp");
    struct app *app = app_start("memory");
    app_expect(app, "PlaceNotes", "ok");
    app_expect(app, "PlaceNotesOnStack", "ok");
    app_expect(app, "KillOnCopy", "0");
    check_notes(app, sidecar_start(app));
}

TEST(statics_are_read_and_no_constructor_runs)
{
    struct app *app = app_start("memory");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Configure", "ok");
    json_t *events = events_of(
        sidecar, "statics",
        "'fields':['Settings.*','Secrets.*','Plain.Total','Lazy.Value','Unloaded.Value']");
    static const char *const expected[][2] = {
        {"Settings.Count", "42"},
        {"Settings.Ratio", "0.25"},
        {"Settings.HasPassword", "true"},
        {"Settings.Mode", "'Loud'"},
        {"Settings.Day", "'Friday'"},
        {"Settings.Price", "'19.90'"},
        {"Settings.Id", "'00000000-0000-0000-0000-00000000002a'"},
        {"Settings.Maybe", "7"},
        {"Settings.Range", "{'Item1':1,'Item2':9}"},
        {"Settings.Job", "{'Item1':0}"},
        {"Settings.Pair", "{'$cut':'redacted'}"},
        {"Settings.Session", "{'$cut':'redacted'}"},
        {"Settings.Nothing", "null"},
        {"Settings.Password", "{'$cut':'redacted'}"},
        {"Settings.Link", "'postgres://shop:<redacted>@db/shop'"},
        {"Settings.Limits", "{'Retries':3,'ApiKey':{'$cut':'redacted'}}"},
        {"Plain.Total", "5"},
        {"Lazy.Value", "{'$cut':'unreadable'}"},
        {"Unloaded.Value", "{'$cut':'unreadable'}"},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_json_has(doc_select(events, "", "{'field':'Memory.%s'}", expected[i][0]), "value",
                        "%s", expected[i][1]);
    assert_contains(doc_dump(doc_select(events, "", "{'field':'Memory.Lazy.Value'}")),
                    "has not been initialised");
    app_expect(app, "HasRunConstructor", "False");
    schema_check(sidecar_get(sidecar, "/v1/openapi.json"), "StaticsEvent",
                 json_array_get(events, 0));

    assert_json(events_of(sidecar, "statics", "'fields':'Settings.Limits','select':'this.Region'"),
                "[0].selected", "{'this.Region':'north'}");
    events_of(sidecar, "statics", "'fields':'Settings.Pair','select':'this.Item2'");
    assert_contains(capture_refused(sidecar, 409, "{'kind':'statics','fields':'Settings.Version'}"),
                    "is a constant");
    assert_contains(capture_refused(sidecar, 409, "{'kind':'statics','fields':'Settings.Depth'}"),
                    "for each thread");
    assert_contains(capture_refused(sidecar, 409, "{'kind':'statics','fields':'Pool.Spare'}"),
                    "generic class");
    app_expect(app, "Hold", "ok");
    assert_contains(capture_refused(sidecar, 409, "{'kind':'statics','fields':'Entry.Parcels'}"),
                    "collectible");
    assert_contains(capture_refused(sidecar, 404, "{'kind':'statics','fields':'Settings.Cuont'}"),
                    "Memory.Settings.Count");
}

TEST(gc_gives_the_size_of_a_heap_that_is_not_collected)
{
    struct app *app =
        app_start("memory", .environment = LIST("DOTNET_gcServer=0", "DOTNET_gcConcurrent=0"));
    app_expect(app, "Build 1", "ok");
    double own = strtod(app_ask(app, "Committed"), NULL);
    struct capture *capture = capture_start(sidecar_start(app), "{'kind':'gc'}");
    assert_int_equal(json_array_size(capture_finish(capture)), 0);
    /* The app's figure has the collector's own tables too. */
    double share = (double)doc_integer(capture_report(capture), "committed_bytes") / own;
    if (share < 0.9 || share > 1.01)
        failf("it is %.3f of the app's own figure", share);
    assert_contains(capture_report_as(capture, "text"), " MB for the heap");
}

E2E_MAIN(e2e_test(a_made_heap_is_counted_under_the_workstation_gc),
         e2e_test(a_made_heap_is_counted_under_the_server_gc),
         e2e_test(objects_have_their_values_and_their_holders),
         e2e_test(an_object_is_redacted_wherever_its_holder_would_redact_it),
         e2e_test(it_is_also_redacted_where_the_app_is_not_copied),
         e2e_test(statics_are_read_and_no_constructor_runs),
         e2e_test(gc_gives_the_size_of_a_heap_that_is_not_collected))

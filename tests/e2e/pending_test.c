#include "tests/support/e2e.h"
#include "tests/support/rule.h"
#include "tests/support/schema.h"

#include <signal.h>

enum {
    ABORTED = 128 + SIGABRT
};

static void check_schemas(struct capture *capture)
{
    json_t *openapi = sidecar_get(capture->sidecar, "/v1/openapi.json");
    schema_check(openapi, "Capture", capture_get(capture));
    schema_check(openapi, "Report", capture_report(capture));
}

static void await_matches(struct capture *capture)
{
    wait_until(doc_length(capture_get(capture), "pending") == 0);
}

TEST(methods_are_added_as_their_assemblies_load)
{
    struct app *app = app_start("incidents");
    struct sidecar *sidecar = sidecar_start(app);
    capture_refused(sidecar, 404, "{'methods':'Postage.Price'}");
    capture_refused(sidecar, 400, "{'methods':'Program.Price','pending':true,'when':'gram > 1'}");
    struct capture *calls = capture_start(
        sidecar, "{'methods':['Incidents.*Price','Postage.Price'],'pending':true,'stack':true,"
                 "'when':'grams > 1','max_events':3}");
    struct capture *trees = capture_start(
        sidecar, "{'kind':'trace','methods':['Repeat','Postage.Price'],'pending':true}");
    struct capture *lines =
        capture_start(sidecar, "{'kind':'locals','at':'Postage.cs:8','pending':true}");
    struct capture *typo =
        capture_start(sidecar, "{'kind':'trace','methods':'Postage.Prize','pending':true}");
    assert_json_has(calls->doc, "", "{'pending':['Postage.Price'],'methods':[{'state':'armed'}]}");
    assert_json_has(lines->doc, "", "{'state':'running','places':[],'stats':{'calls':0}}");
    check_schemas(lines);
    check_schemas(typo);
    assert_contains(capture_report_as(lines, "text"), "not loaded  Postage.cs:8");

    app_expect(app, "Price 7", "7");
    app_expect(app, "Repeat 3", "6");
    app_expect(app, "Parcel 1", "60");
    await_matches(calls);
    await_matches(trees);
    await_matches(lines);
    assert_json_has(calls->doc, "methods[1]",
                    "{'method':'Incidents.Library.Postage.Price','state':'partial'}");
    assert_contains(doc_text(lines->doc, "places[0].reason"), "the loading of its assembly");
    app_expect(app, "Parcel 250", "80");
    app_expect(app, "Price 8", "8");
    capture_await_end(calls);
    assert_json_has(calls->doc, "", "{'end_reason':'max_events','stats':{'recorded':3}}");
    json_t *events = capture_finish(calls);
    assert_json_has(doc_select(events, "", "{'arguments':{'grams':250}}"), "",
                    "{'method':'Incidents.Library.Postage.Price','return':80}");
    json_t *parcel = doc_select(events, "", "{'return':80}");
    assert_json(parcel, "stack[0].method", "'Incidents.Program.Parcel'");
    assert_json(doc_select(events, "", "{'return':7}"), "method", "'Incidents.Program.Price'");
    assert_lacks(doc_dump(doc_select(events, "", "{'return':7}")), "Parcel");

    events = capture_finish(trees);
    assert_json(doc_select(events, "", "{'return':6}"), "tree.method",
                "'Incidents.Program.Repeat'");
    assert_json_has(doc_select(events, "", "{'return':80}"), "tree",
                    "{'method':'Incidents.Library.Postage.Price',"
                    "'children':[{'method':'Incidents.Library.Postage.Round'}]}");
    assert_int_equal(doc_length(capture_report(trees), "tree.children"), 2);
    check_schemas(trees);
    assert_json(doc_select(capture_finish(lines), "", "{'arguments':{'grams':250}}"),
                "locals.price", "30");
    assert_contains(doc_dump(doc_find(capture_stop(typo), "warnings")), "Postage.Price");
}

struct port {
    const char *folder;
    struct sidecar *sidecar;
};

static struct port open_port(void)
{
    const char *folder = fixture_folder("port");
    return (struct port){
        folder, sidecar_start(NULL, .socket_dir = folder,
                              .flags = LIST("--diagnostic-port", textf("%s/port", folder)))};
}

static const char *const *environment_for(struct port port)
{
    return list_join(LIST(textf("DOTNET_DiagnosticPorts=%s/port", port.folder),
                          textf("TMPDIR=%s", fixture_folder("tmp"))),
                     NULL);
}

static void crash(struct port port, const char *argument)
{
    const char *const *command = app_command("incidents", fixture_runtime);
    struct child *child =
        child_start(.command =
                        list_join(list_join(LIST("prlimit", "--core=0"), command), LIST(argument)),
                    .environment = environment_for(port));
    assert_int_equal(child_wait(child), ABORTED);
}

TEST(a_crash_loop_at_start_up_is_explained_afterwards)
{
    struct port port = open_port();
    struct sidecar *sidecar = port.sidecar;
    rule_add(sidecar, "{'name':'boot','process':'incidents','on':'start','keep':2,'captures':["
                      "{'kind':'arguments','methods':['Program.Main','Settings.*'],'locals':true},"
                      "{'kind':'exceptions'}]}");
    crash(port, "first");
    crash(port, "http");
    crash(port, "80");
    wait_until(doc_length(rule_captures(sidecar, "boot"), "") == 4);
    assert_json_has(rule_get(sidecar, "boot"), "", "{'fired':3,'last_error':null}");

    struct capture *calls = rule_capture(sidecar, "boot", "arguments");
    assert_json_has(
        capture_await_end(calls), "",
        "{'end_reason':'process_exited','methods':[{'state':'armed'},{'state':'armed'}]}");
    json_t *events = capture_events(calls, "");
    assert_json(doc_select(events, "", "{'method':'Incidents.Program.Main'}"), "arguments",
                "{'args':['80']}");
    json_t *call = doc_select(events, "", "{'method':'Incidents.Settings.ReadPort'}");
    assert_json(call, "arguments", "{'text':'80','least':1024}");
    /* .NET 8 ends the process without unwinding. */
    assert_json_has(call, "",
                    fixture_runtime == 8
                        ? "{'unfinished':true}"
                        : "{'exception':{'type':'System.ArgumentOutOfRangeException'}}");
    struct capture *exceptions = rule_capture(sidecar, "boot", "exceptions");
    capture_await_end(exceptions);
    json_t *fatal = doc_select(capture_events(exceptions, ""), "", "{'unhandled':true}");
    assert_contains(doc_text(fatal, "message"), "the port is reserved");
    assert_json_has(fatal, "stack", "[{'method':'Incidents.Settings.ReadPort'},{'line':16}]");
}

TEST(on_the_port_no_call_is_missed_and_a_stalled_agent_is_not_waited_for)
{
    struct port port = open_port();
    struct sidecar *sidecar = port.sidecar;
    rule_add(sidecar, "{'name':'parcels','on':'start','captures':["
                      "{'kind':'arguments','methods':'Postage.Price'}]}");
    struct app *early =
        app_start("incidents", .arguments = LIST("8080"), .environment = environment_for(port));
    struct capture *capture = rule_capture(sidecar, "parcels", "arguments");
    assert_json_has(capture_finish(capture), "", "[{'arguments':{'grams':8080},'return':860}]");
    assert_json_has(capture->doc, "", "{'methods':[{'state':'armed'}],'warnings':[]}");
    app_stop(early);

    struct app *late = app_start("incidents", .environment = environment_for(port));
    capture = rule_capture(sidecar, "parcels", "arguments");
    child_signal(sidecar->child, SIGSTOP);
    app_expect(late, "Parcel 100", "60");
    child_signal(sidecar->child, SIGCONT);
    await_matches(capture);
    assert_json(capture->doc, "methods[0].state", "'partial'");
}

/* The method that tells the route is inlined in its own assembly's precompiled code. */
TEST(a_web_service_is_followed_from_its_first_request)
{
    struct port port = open_port();
    struct sidecar *sidecar = port.sidecar;
    rule_add(sidecar, "{'name':'web','on':'start','captures':[{'kind':'requests','max_events':1000,"
                      "'max_overhead':1},"
                      "{'kind':'arguments','methods':['IOrderStore.*','Checkout.QuoteAsync'],"
                      "'max_events':1000,'max_overhead':1},"
                      "{'kind':'trace','methods':'RequestIds.InvokeAsync','when':'context.Request."
                      "Method == \\'POST\\'','max_overhead':1}]}");
    struct shop *shop = shop_start_with(LIST(environment_for(port)[0]));
    shop_start_load(shop, 1);
    shop_await_visits(shop, 1);
    shop_stop_load(shop);

    struct capture *requests = rule_capture(sidecar, "web", "requests");
    json_t *events = capture_finish(requests);
    check_schemas(requests);
    assert_json(requests->doc, "warnings", "[]");
    json_t *delivery = doc_select(events, "", "{'route':'/deliveries'}");
    assert_contains(doc_text(doc_select(delivery, "steps", "{'type':'http'}"), "url"), "/courier/");
    struct capture *calls = rule_capture(sidecar, "web", "arguments");
    events = capture_finish(calls);
    assert_non_null(
        doc_find(doc_select(events, "", "{'method':'Shop.Checkout.QuoteAsync'}"), "return"));
    doc_select(events, "", "{'method':'Shop.OrderDatabase.LoadAsync'}");
    assert_lacks(doc_dump(calls->doc), "partial");
    struct capture *trees = rule_capture(sidecar, "web", "trace");
    assert_in_range(json_array_size(capture_finish(trees)), 1,
                    doc_integer(trees->doc, "stats.calls") - 1);
    assert_json(rule_get(sidecar, "web"), "last_error", "null");
}

E2E_MAIN(e2e_test(methods_are_added_as_their_assemblies_load),
         e2e_test(a_crash_loop_at_start_up_is_explained_afterwards),
         e2e_test(on_the_port_no_call_is_missed_and_a_stalled_agent_is_not_waited_for),
         e2e_test(a_web_service_is_followed_from_its_first_request))

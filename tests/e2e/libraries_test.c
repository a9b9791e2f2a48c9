/* What real services pass around: how it is shown, what paths read in it, and what stays secret. */
#include "tests/support/shown.h"

#define SECRET "hunter2x9"

struct scene {
    struct app *app;
    struct sidecar *sidecar;
};

static void commands_and_messages_are_short(struct shown shown)
{
    assert_shown_has(shown, "command",
                     "{'CommandText':'SELECT * FROM t WHERE id = @id','Parameters':["
                     "{'ParameterName':'id','Value':7},"
                     "{'ParameterName':'password','Value':" REDACTED "}]}");
    assert_shown_has(shown, "bare command", "{'Parameters':[]}");
    assert_shown(shown, "context",
                 "{'$type':'Ledger','Tenant':'acme','Rows':"
                 "{'$type':'Microsoft.EntityFrameworkCore.Internal.InternalDbSet<Row>'}}");
    assert_shown_has(shown, "request",
                     "{'Method':'PUT','RequestUri':'https://example.com/a?page=2','Headers':{},"
                     "'Content':{'Body':'eyJhIjoxfQ=='}}");
    assert_json(shown_event(shown, "request"), "utf8", "['arguments.shown.Content.Body']");
    assert_shown(shown, "response",
                 "{'$type':'System.Net.Http.HttpResponseMessage','StatusCode':'NotFound',"
                 "'Headers':{'X-Why':'gone'}}");
    assert_shown_has(shown, "user",
                     "{'Identities':[{'Name':'ada','AuthenticationType':'Cookies','Claims':["
                     "{'Value':'ada'},{'Type':'access_token','Value':" REDACTED "}]}]}");
    assert_shown_has(shown, "query", "{'Items':{'$cut':'unreadable'},'Source':[1,2]}");
    assert_shown(shown, "lookup", "{'odd':[1,3],'even':[2]}");
    assert_shown(shown, "services",
                 "[{'$type':'Microsoft.Extensions.DependencyInjection.ServiceProvider'},"
                 "{'$type':'Microsoft.Extensions.Logging.Logger<Row>'}]");
}

static void protobuf_shows_the_case_that_is_set(struct shown shown)
{
    assert_shown(shown, "oneof",
                 "{'$type':'Google.Protobuf.WellKnownTypes.Value','NumberValue':1.5,"
                 "'KindCase':'NumberValue'}");
    assert_shown_has(shown, "proto list", "{'Paths':['a','b']}");
    assert_shown_has(shown, "proto map", "{'Fields':{'on':{'BoolValue':true}}}");
    assert_shown_has(shown, "proto bytes", "{'Value':'aGk='}");
}

static void json_is_shown_as_itself(struct shown shown)
{
    json_t *event;
    size_t index, count = 0;
    json_array_foreach (shown.events, index, event) {
        if (strcmp(doc_text(event, "arguments.label"), "json") != 0)
            continue;
        count++;
        assert_string_equal(doc_dump(doc_find(event, "arguments.shown")),
                            doc_dump(doc_parse(shown.answer)));
    }
    assert_int_equal(count, 5);
    assert_shown(shown, "built json", "{'a':1,'b':['x',2.5],'c':{}}");
    assert_shown_has(shown, "disposed", "{'$cut':'unreadable'}");
}

static void addresses_and_numbers_are_spelled_as_in_the_app(struct scene scene)
{
    json_t *events = shown_by(scene.app, scene.sidecar, "ShowSpelled 400", "").events, *event;
    size_t index;
    assert_int_equal(json_array_size(events), 800);
    json_array_foreach (events, index, event) {
        json_t *value = doc_find(event, "arguments.shown");
        assert_string_equal(json_is_string(value) ? json_string_value(value) : doc_dump(value),
                            doc_text(event, "arguments.label"));
    }
}

static void expect_judged(struct scene scene, const char *method, const char *command,
                          const char *when, int matched, int undecided)
{
    struct capture *capture =
        capture_start(scene.sidecar, "{'methods':'Probe.%s','when':'%s'}", method, when);
    app_expect(scene.app, command, "ok");
    json_t *stats = doc_find(capture_stop(capture), "stats");
    if (doc_integer(stats, "matched") != matched || doc_integer(stats, "undecided") != undecided)
        failf("%s gives %s", when, doc_dump(stats));
}

/* The calls have an Item, a Discounted and a Listed. */
static void properties_are_those_of_the_objects_own_type(struct scene scene)
{
    static const struct {
        const char *when;
        int matched, undecided;
    } cases[] = {
        {"item.Price == 100", 2, 1},        {"item.Limit == 9", 1, 1},
        {"item.NextLimit == 9", 1, 0},      {"item.Label == \\\"none\\\"", 3, 0},
        {"item.PriceAsListed == 70", 1, 1}, {"boxed.Doubled == 200", 0, 3},
        {"boxed.Missing == null", 3, 0},    {"uri._flags != null", 3, 0},
        {"body.order.total > 19.5", 3, 0},  {"body.order.lines[1] == \\\"b\\\"", 3, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_judged(scene, "Judge", "Judge", cases[i].when, cases[i].matched, cases[i].undecided);
    assert_contains(
        capture_refused(scene.sidecar, 400, "{'methods':'Probe.Judge','when':'item.Twice > 0'}"),
        "computed");

    json_t *events = shown_by(scene.app, scene.sidecar, "Judge", ",'depth':1").events;
    assert_json_has(events, "[1].arguments.item", "{'Limit':9,'Item.Price':100,'Item.Limit':5}");
    assert_json_absent(events, "[1].arguments.item.Price");
    events = shown_by(scene.app, scene.sidecar, "Judge", ",'select':'boxed.Doubled'").events;
    assert_contains(doc_dump(json_array_get(events, 0)), "unreadable");
}

static void a_context_reads_as_in_csharp(struct scene scene)
{
    app_expect(scene.app, "Serve", "ok");
    expect_judged(scene, "Serve", "Serve",
                  "ctx.Request.Path == \\\"/orders/7\\\" && ctx.Request.QueryString == "
                  "\\\"?page=2\\\" && ctx.Request.Headers[\\\"x-tenant\\\"] == \\\"acme\\\" && "
                  "ctx.Response.StatusCode == 200 && ctx.User.Identity.Name == \\\"ada\\\" && "
                  "ctx.User.Identity.IsAuthenticated && ctx.Request.Path.Value.Length == 9",
                  1, 0);
}

TEST(values_of_libraries_are_short_and_true)
{
    struct scene scene = {.app = app_start("libraries")};
    scene.sidecar = sidecar_start(scene.app);
    struct shown shown = shown_by(scene.app, scene.sidecar, "ShowViews", "");
    assert_null(strstr(doc_dump(shown.events), SECRET));
    commands_and_messages_are_short(shown);
    protobuf_shows_the_case_that_is_set(shown);
    json_is_shown_as_itself(shown);
    addresses_and_numbers_are_spelled_as_in_the_app(scene);
    properties_are_those_of_the_objects_own_type(scene);
    a_context_reads_as_in_csharp(scene);
}

/* Text shows bytes that are UTF-8 as text, so no encoding hides a leak. */
static void check_no_leak(struct capture *capture)
{
    assert_null(strstr(doc_dump(capture_finish(capture)), "hunt"));
    const char *text = sidecar_get_text(capture->sidecar, "%s/events?format=text", capture->path);
    assert_contains(text, "<redacted>");
    assert_null(strstr(text, "hunt"));
}

static const char *results_of(json_t *events, const char *method, const char *path)
{
    const char *all = "";
    json_t *event;
    size_t index;
    json_array_foreach (events, index, event)
        if (strcmp(doc_text(event, "method"), method) == 0)
            all = textf("%s%s", all, doc_dump(doc_find(event, path)));
    return all;
}

static void the_rest_is_kept(struct shown shown)
{
    const char *hidden_then_shown = textf("%s\"visible\"", doc_dump(doc_make(REDACTED)));
    assert_string_equal(results_of(shown.events, "Probe.GetAsync", "return"), hidden_then_shown);
    assert_string_equal(results_of(shown.events, "Probe.TryRead", "out.text"), hidden_then_shown);
    assert_json(doc_select(shown.events, "", "{'method':'Probe.Obfuscated'}"), "arguments",
                "{'A_0':" REDACTED ",'A_1':7}");
    assert_json(shown.events, "[0].arguments.shown",
                "'https://example.com/a?page=2&access_token=<redacted>&b=1'");
    assert_json(shown.events, "[2].arguments.shown", "{'user':'ada','password':" REDACTED "}");
    assert_json(shown.events, "[3].arguments.shown",
                "[" REDACTED "," REDACTED "," REDACTED "," REDACTED "," REDACTED "]");
    assert_json_has(shown.events, "[4].arguments.shown", "{'Password':" REDACTED "}");
    assert_json_has(shown.events, "[5].arguments.shown", "{'Guest':'ada'}");
    assert_json_has(shown.events, "[6].arguments.shown",
                    "{'_tokenType':'String','RequirePassword':true,"
                    "'Policy':{'RequirePassword':true,'Password':" REDACTED "}}");
}

static void conditions_cannot_spell_a_secret(struct scene scene)
{
    expect_judged(scene, "Fetch", "ShowSecrets", "url.Contains(\\\"page=2\\\")", 1, 0);
    expect_judged(scene, "Fetch", "ShowSecrets", "url.Contains(\\\"hunt\\\")", 0, 0);
    expect_judged(scene, "Fetch", "ShowSecrets", "url[42] != null", 0, 1);
    assert_contains(capture_refused(scene.sidecar, 400,
                                    "{'methods':'Probe.Fetch','when':'url == \\\"?token=a\\\"'}"),
                    "holds a secret");
}

TEST(no_secret_is_recorded_under_default_settings)
{
    struct scene scene = {
        .app = app_start("libraries", .arguments = LIST("--db-password", SECRET, "--port=80"))};
    scene.sidecar = sidecar_start(scene.app);
    assert_contains(doc_dump(sidecar_get(scene.sidecar, "/v1/processes")),
                    "--db-password <redacted> --port=80");
    the_rest_is_kept(shown_by(scene.app, scene.sidecar, "ShowSecrets", ""));

    struct capture *captures[] = {
        capture_start(scene.sidecar, "{'methods':'Probe.*','depth':8}"),
        capture_start(scene.sidecar, "{'methods':'Probe.*','chars':47,'items':30}"),
        capture_start(scene.sidecar, "{'methods':'Probe.Get','select':'$return'}"),
    };
    struct capture *thrown = capture_start(scene.sidecar, "{'kind':'exceptions'}");
    app_expect(scene.app, "ShowSecrets", "ok");
    for (size_t i = 0; i < COUNT_OF(captures); i++)
        check_no_leak(captures[i]);
    assert_contains(doc_text(capture_finish(thrown), "[0].inner.message"), "token=<redacted>&b=1");
    conditions_cannot_spell_a_secret(scene);
}

TEST(fsharp_values_are_shown_as_in_fsharp)
{
    SKIP_IF_EMULATED("use for the SDK's FSharp.Core, which is compiled for x86-64");
    struct scene scene = {.app = app_start("unions")};
    scene.sidecar = sidecar_start(scene.app);
    struct shown shown =
        shown_by(scene.app, scene.sidecar, "ShowUnions", ",'methods':'Probe.Show'");
    assert_shown(shown, "state", "'Lost'");
    assert_shown(shown, "shapes", "['Point',{'$type':'Unions.Shape.Circle','radius':2}]");
    assert_shown(shown, "replies",
                 "[{'$type':'Unions.Reply','reason':'heavy','Tag':'No'},"
                 "{'$type':'Unions.Reply','Tag':'Maybe'}]");
    assert_shown_has(shown, "result", "{'ErrorValue':'too heavy','Tag':'Error'}");
    assert_json_absent(shown_event(shown, "result"), "arguments.shown.ResultValue");
    assert_shown_has(shown, "options", "{'Item1':[1,null],'Item2':[2,null]}");
    assert_shown(shown, "list", "[1,2,3,4,5,6,7,8,9,10]");
    assert_shown(shown, "map", "{'axe':3,'bolt':2,'cog':4,'nut':1}");
    assert_shown_has(shown, "empty", "{'Item1':{},'Item2':[]}");
    assert_shown(shown, "set", "[1,2,3]");

    json_t *found = sidecar_get(scene.sidecar, "/v1/processes/default/methods?q=Weigh");
    shown = shown_by(scene.app, scene.sidecar, "ShowUnions",
                     textf(",'methods':'%s','when':'state == \\\"Lost\\\" && state.Tag == 2 && "
                           "tags.Length == 2 && limit.Value == 3'",
                           doc_text(found, "methods[0].pattern")));
    assert_int_equal(json_array_size(shown.events), 1);
}

E2E_MAIN(e2e_test(values_of_libraries_are_short_and_true),
         e2e_test(no_secret_is_recorded_under_default_settings),
         e2e_test(fsharp_values_are_shown_as_in_fsharp))

/* What a request was, who handled it, and how it ended. */
#include "tests/e2e/requests/checks.h"
#include "tests/support/shell.h"

static const struct visit {
    const char *verb, *target; /* "gRPC" is a POST of the message "rye" */
    const char *route;
    const char *method;    /* the handler, as an `arguments` capture names it */
    const char *arguments; /* that it is given */
} visits[] = {
    {"GET", "/lambda/1", "/lambda/{id:int}", "Bakery.Endpoints.Map.lambda-0", "{'id':1}"},
    {"GET", "/awaiting/2", "/awaiting/{id:int}", "Bakery.Endpoints.Map.lambda-1", "{'id':2}"},
    {"GET", "/group/named/3", "/group/named/{id:int}", "Bakery.Endpoints.Named", "{'id':3}"},
    {"GET", "/local/4", "/local/{id:int}", "Bakery.Endpoints.Map.Local", "{'id':4}"},
    {"GET", "/bare", "/bare", "Bakery.Endpoints.Map.lambda-2", "{}"},
    {"GET", "/bare/named", "/bare/named", "Bakery.Endpoints.Bare", "{}"},
    {"GET", "/orders/5", "/orders/{id:int}", "Bakery.OrdersController.Find", "{'id':5}"},
    {"GET", "/orders/of/ada", "/orders/of/{customer}", "Bakery.OrdersController.Find",
     "{'customer':'ada'}"},
    {"GET", "/mvc/Shelf/Show/6", "/mvc/{controller}/{action}/{id}", "Bakery.ShelfController.Show",
     "{'id':6}"},
    {"GET", "/mvc/Shelf/Clear/7", "/mvc/{controller}/{action}/{id}", "Bakery.ShelfController.Clear",
     "{'id':7}"},
    {"GET", "/Recipe/8", "/Recipe/{id:int}", "Bakery.RecipeModel.OnGet", "{'id':8}"},
    {"GET", "/Recipe/9?handler=Print", "/Recipe/{id:int}", "Bakery.RecipeModel.OnGetPrint",
     "{'id':9}"},
    {"POST", "/Recipe/10", "/Recipe/{id:int}", "Bakery.RecipeModel.OnPostAsync", "{'id':10}"},
    {"gRPC", "/bakery.Oven/Bake", "/bakery.Oven/Bake", "Bakery.OvenService.Bake", "{'loaf':'rye'}"},
    {"gRPC", "/bakery.Oven/Watch", "/bakery.Oven/Watch", "Bakery.OvenService.Watch",
     "{'loaf':'rye'}"},
};

static bool is_grpc(const struct visit *visit)
{
    return strcmp(visit->verb, "gRPC") == 0;
}

static void pay_visit(const struct host *host, const struct visit *visit)
{
    if (is_grpc(visit))
        assert_json(host_call_grpc(host, visit->target, "rye"), "grpc_status", "0");
    else
        assert_json(host_send(host, visit->verb, visit->target, ""), "status", "200");
}

/* Each pattern must select one method, and that method must get the request's values. */
static void follow_handlers(const struct scene *scene, json_t *handlers)
{
    struct capture *capture =
        capture_start(scene->sidecar, "{'methods':%s,'depth':1}", doc_dump(handlers));
    assert_int_equal(doc_length(capture->doc, "methods"), COUNT_OF(visits));
    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        pay_visit(scene->console, &visits[i]);
        wait_until(doc_integer(capture_get(capture), "stats.recorded") > (int64_t)i);
    }
    json_t *calls = capture_finish(capture);
    assert_int_equal(json_array_size(calls), COUNT_OF(visits));
    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        assert_json_has(json_array_get(calls, i), "", "{'method':'%s','arguments':%s}",
                        visits[i].method, visits[i].arguments);
        assert_contains(json_string_value(json_array_get(handlers, i)), visits[i].method);
    }
}

static const char *check_visit(struct outcome outcome, json_t *event, const struct visit *visit)
{
    const char *verb = is_grpc(visit) ? "POST" : visit->verb, *handler = doc_text(event, "handler");
    assert_json_has(event, "", "{'verb':'%s','path':'%.*s','route':'%s','status':200}", verb,
                    (int)strcspn(visit->target, "?"), visit->target, visit->route);
    doc_select(outcome.report, "routes", "{'verb':'%s','route':'%s','handler':'%s','count':2}",
               verb, visit->route, handler);
    return handler;
}

void name_routes_and_handlers(const struct scene *scene)
{
    const struct host *hosts[] = {scene->console, scene->off->over_http2};
    struct capture *capture = scene_capture(scene, "");
    size_t count = COUNT_OF(visits) * COUNT_OF(hosts);
    for (size_t i = 0; i < count; i++)
        pay_visit(hosts[i % COUNT_OF(hosts)], &visits[i / COUNT_OF(hosts)]);
    assert_json(host_get(scene->console, "/nowhere?page=2"), "status", "404");
    assert_json(host_send(scene->console, "KNEAD", "/activity", ""), "status", "405");
    struct outcome outcome = scene_finish(scene, capture, count + 2);

    json_t *handlers = doc_make("[]");
    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        const char *handler =
            check_visit(outcome, json_array_get(outcome.events, 2 * i), &visits[i]);
        assert_string_equal(
            check_visit(outcome, json_array_get(outcome.events, 2 * i + 1), &visits[i]), handler);
        json_array_append_new(handlers, json_string(handler));
    }
    assert_json_has(outcome_event(outcome, "/nowhere"), "",
                    "{'query':'?page=2','route':null,'status':404}");
    assert_json_has(outcome_event(outcome, "/activity"), "",
                    "{'verb':'KNEAD','route':null,'status':405}");
    follow_handlers(scene, handlers);
}

/* Three hosts have a form of UseExceptionHandler, and on the fourth the error reaches Kestrel. */
void show_the_true_error(const struct scene *scene)
{
    struct capture *capture = scene_capture(scene, "");
    for (size_t i = 0; i < COUNT_OF(scene->hosts); i++) {
        assert_json(host_get(scene->hosts[i], "/throw/%zu", i), "status", "500");
        /* On the same connection, which must not remember the error. */
        assert_json(host_get(scene->hosts[i], "/lambda/%zu", i), "status", "200");
    }
    assert_json(host_get(scene->console, "/catch/heavy"), "status", "400");
    assert_json_has(host_call_grpc(scene->console, "/bakery.Oven/Bake", "burnt"), "",
                    "{'status':200,'grpc_status':2}");
    struct outcome outcome = scene_finish(scene, capture, 2 * COUNT_OF(scene->hosts) + 2);

    for (size_t i = 0; i < COUNT_OF(scene->hosts); i++) {
        const char *error =
            textf("{'type':'System.InvalidOperationException','message':'no flour for %zu'}", i);
        json_t *event = outcome_event(outcome, "/throw/%zu", i);
        assert_json_has(event, "",
                        "{'route':'/throw/{id:int}','handler':'Bakery.Endpoints.Throw',"
                        "'status':500,'exception':%s}",
                        error);
        assert_json_has(steps_of(event, "exception"), "",
                        "[{'exception':%s,'thrown_in':{'method':'Bakery.Endpoints.Throw'}}]",
                        error);
        json_t *next = outcome_event(outcome, "/lambda/%zu", i);
        assert_json_has(next, "", "{'route':'/lambda/{id:int}','status':200,'steps':[]}");
        assert_json_absent(next, "exception");
    }
    doc_select(outcome.report, "routes", "{'route':'/throw/{id:int}','count':4,'failures':4}");

    json_t *caught = outcome_event(outcome, "/catch/heavy");
    assert_json_absent(caught, "exception");
    assert_json_has(caught, "",
                    "{'status':400,'steps':[{'type':'exception','exception':"
                    "{'type':'System.FormatException','message':'heavy is no weight'},"
                    "'thrown_in':{'method':'Bakery.Endpoints.Weigh'},"
                    "'caught_in':{'method':'Bakery.Endpoints.Catch'}}]}");

    /* gRPC reports a failure with the status 200. */
    assert_json_has(outcome_event(outcome, "/bakery.Oven/Bake"), "",
                    "{'status':200,'exception':{'message':'the loaf is burnt'}}");
    doc_select(outcome.report, "routes", "{'route':'/bakery.Oven/Bake','count':1,'failures':1}");
}

static void release_held(struct app *neighbour)
{
    app_expect(neighbour, "Release", "ok");
    assert_json(doc_parse(app_ask(neighbour, "Finish")), "status", "200");
}

void let_clients_leave_with_a_whole_response(const struct scene *scene)
{
    struct capture *capture = scene_capture(scene, "");
    shell_in("/", 0, "for how in empty written piped bodiless; do curl -sf %s/linger/$how; done",
             scene->off->url);
    /* This client leaves once it has the headers. */
    shell_in("/", 0,
             "exec 3<>/dev/tcp/127.0.0.1/%s; printf 'GET /linger/late HTTP/1.1\\r\\nHost: "
             "a\\r\\n\\r\\n' >&3; read -r <&3",
             strrchr(scene->off->url, ':') + 1);
    assert_json_has(scene_finish(scene, capture, 5).events, "",
                    "[{'status':200,'aborted':false},{'status':200,'aborted':false},"
                    "{'status':200,'aborted':false},{'status':204,'aborted':false},"
                    "{'path':'/linger/late','aborted':true}]");
}

/* The second request has a tag from the first capture. */
void show_requests_that_began_earlier(const struct scene *scene)
{
    static const char early[] =
        "{'verb':'GET','path':'/call','query':'?path=/hold','route':'/call',"
        "'handler':'Bakery.Endpoints.Call','status':200,"
        "'began_earlier':true,'steps':[]}";
    struct app *neighbour = scene->bakery->neighbour;
    host_begin_held(scene->console);
    struct capture *first = scene_capture(scene, "");
    release_held(neighbour);
    scene_await_events(first, 1);
    host_begin_held(scene->off->over_http2);
    struct capture *second = scene_capture(scene, "");
    struct capture *slow = scene_capture(scene, ",'when':'$duration > 1h'");
    release_held(neighbour);

    struct outcome outcome = scene_finish(scene, second, 1);
    assert_json_has(outcome.events, "", "[%s]", early);
    assert_json_absent(outcome.events, "[0].duration_ns");
    assert_true(doc_integer(outcome.events, "[0].running_ns") > 0);
    assert_json_has(outcome.report, "routes", "[{'route':'/call','count':1,'began_earlier':1}]");
    assert_json_absent(outcome.report, "routes[0].duration_ns");
    assert_contains(sidecar_get_text(scene->sidecar, "%s/events?format=text", second->path),
                    "200  over ");
    assert_contains(sidecar_get_text(scene->sidecar, "%s/report?format=text", second->path),
                    "outlasted it is not seen");
    scene_stop(scene, slow);
    assert_json_has(slow->doc, "stats", "{'requests':1,'matched':0,'undecided':1}");
    outcome = scene_finish(scene, first, 2);
    assert_json_has(outcome.events, "", "[%s,{'steps':[{'type':'http'}]}]", early);
    assert_json_absent(outcome.events, "[1].began_earlier");
}

void show_aborted_and_unfinished_requests(const struct scene *scene)
{
    const struct host *hosts[] = {scene->console, scene->off->over_http2};
    struct app *neighbour = scene->bakery->neighbour;
    struct capture *capture = scene_capture(scene, "");
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        host_begin_held(hosts[i]);
        app_expect(neighbour, "GiveUp", "Canceled");
        scene_await_events(capture, i + 1);
    }
    host_begin_held(scene->console);
    struct outcome outcome = scene_stop(scene, capture);
    release_held(neighbour);

    const char *call = textf("'verb':'GET','url':'%s/hold'", scene->bakery->neighbour_url);
    assert_int_equal(json_array_size(outcome.events), COUNT_OF(hosts) + 1);
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        json_t *event = json_array_get(outcome.events, i);
        assert_json_has(event, "", "{'path':'/call','route':'/call','aborted':true}");
        assert_json_has(
            steps_of(event, "http"), "",
            "[{%s,'exception':{'type':'System.Threading.Tasks.TaskCanceledException'}}]", call);
    }
    json_t *unfinished = json_array_get(outcome.events, COUNT_OF(hosts));
    assert_json_has(unfinished, "",
                    "{'verb':'GET','path':'/call','query':'?path=/hold','route':'/call',"
                    "'unfinished':true,'steps':[{%s,'unfinished':true}]}",
                    call);
    assert_true(doc_integer(unfinished, "running_ns") > 0);
    assert_json_absent(unfinished, "status");
    assert_json_absent(unfinished, "duration_ns");
    assert_json_has(outcome.report, "routes", "[{'route':'/call','unfinished':1}]");
}

/* The headers of the reply, and those that the neighbour got, with the ids of a trace masked. */
static const char *headers_seen(const struct host *host)
{
    static const char before_ids[] = "traceparent: 00-";
    json_t *reply = host_get(host, "/call?path=/headers");
    char *all = textf("%s / %s", doc_text(reply, "headers"), doc_text(reply, "body"));
    char *parent = strstr(all, before_ids);
    if (parent)
        memset(parent + strlen(before_ids), 'x', 32 + 1 + 16);
    return all;
}

void change_no_header(const struct scene *scene)
{
    const char *off = headers_seen(scene->off), *logging = headers_seen(scene->console);
    assert_lacks(off, "traceparent");
    /* Not sampled. Since .NET 11 another flag says that the trace's id is random. */
    assert_contains(logging, fixture_runtime < 11 ? "xxx-00" : "xxx-02");

    struct capture *capture = scene_capture(scene, "");
    assert_string_equal(headers_seen(scene->off), off);
    assert_string_equal(headers_seen(scene->console), logging);
    assert_json(host_get(scene->off, "/activity"), "body", "'none'");
    scene_finish(scene, capture, 3);
}

static const struct choice {
    const char *fields, *events;
    int requests;
} choices[] = {
    {",'path':'/orders/*'", "[{'path':'/orders/1'},{'path':'/orders/of/ada'}]", 2},
    {",'path':'/lambda/{id:int}'", "[{'path':'/lambda/2'}]", 1},
    {",'when':'status >= 400'", "[{'status':400},{'status':404},{'status':500}]", 7},
    {",'when':'$exception != null'", "[{'path':'/throw/3'}]", 7},
    {",'when':'verb == \\\"POST\\\" || route == \\\"/catch/{text}\\\"'",
     "[{'path':'/Recipe/4'},{'path':'/catch/x'}]", 7},
    {",'path':'/orders/*','when':'path != \\\"/orders/1\\\" && $duration < 1h'",
     "[{'path':'/orders/of/ada'}]", 2},
};

static int64_t sum_counts(json_t *report)
{
    int64_t sum = 0;
    for (size_t i = 0; i < doc_length(report, "routes"); i++)
        sum += doc_integer(report, textf("routes[%zu].count", i));
    return sum;
}

/* All these captures run at once. The one that takes every request shows when each has ended. */
void choose_by_path_and_condition(const struct scene *scene)
{
    struct capture *captures[COUNT_OF(choices)], *every = scene_capture(scene, "");
    struct capture *limited = capture_start(scene->sidecar, "{'kind':'requests','max_events':2,"
                                                            "'duration':'1h','max_overhead':1}");
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        captures[i] = scene_capture(scene, choices[i].fields);
    size_t count = 0;
    for (const char *const *path = LIST("/orders/1", "/orders/of/ada", "/lambda/2", "/Recipe/4",
                                        "/catch/x", "/nowhere", "/throw/3");
         *path; path++) {
        host_send(scene->console, strstr(*path, "Recipe") ? "POST" : "GET", *path, "");
        scene_await_events(every, ++count);
    }
    scene_finish(scene, every, count);

    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        json_t *expected = doc_make("%s", choices[i].events);
        struct outcome outcome = scene_finish(scene, captures[i], json_array_size(expected));
        assert_doc_has(outcome.events, expected);
        assert_json(captures[i]->doc, "stats.requests", "%d", choices[i].requests);
        assert_int_equal(sum_counts(outcome.report), choices[i].requests);
    }
    struct outcome outcome = scene_stop(scene, limited);
    assert_int_equal(json_array_size(outcome.events), 2);
    assert_int_equal(sum_counts(outcome.report), count);

    assert_contains(
        capture_refused(scene->sidecar, 400, "{'kind':'requests','when':'colour == 1'}"), "colour");
}

/* A warm ASP.NET Core service with a database, as someone on call meets it. Warming it up takes
 * most of the time, so each test puts one service through several checks. */
#include "tests/support/e2e.h"
#include "tests/support/heap.h"
#include "tests/support/service.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    CONNECTIONS = 4,
    OVERLAP = 3,
    LOCK_MS = 2000,
    HTTP_MS = 700
};

#define UNLIMITED "'duration':'1h','max_methods':1000,'max_events':10000000,'max_overhead':1"

struct scene {
    struct service *service;
    struct sidecar *sidecar;
};

static struct scene start_scene(const char *const *environment)
{
    struct service *service = service_start(environment);
    return (struct scene){service, sidecar_start(service->app)};
}

/* A method that has no counter runs only at start-up. */
static int64_t own_count(json_t *counts, json_t *method)
{
    const char *name = service_counter_name(doc_text(method, "method"));
    return json_integer_value(json_object_get(counts, name));
}

static bool must_be_armed(const char *name)
{
    return strstr(name, "Controller.") || strstr(name, "Endpoints.") || strstr(name, "..ctor");
}

/* Every action, handler and constructor must be armed. Another method may be partial, or be an
 * iterator, whose calls are all counted too. */
static bool promises_every_call(const struct capture *capture, json_t *method)
{
    const char *name = doc_text(method, "method");
    json_t *listed = doc_select(capture->doc, "methods", "{'method':'%s'}", name);
    const char *state = doc_text(listed, "state");
    if (strcmp(state, "refused") == 0 || (must_be_armed(name) && strcmp(state, "armed") != 0))
        failf("%s is not armed: %s", name, doc_dump(listed));
    return strcmp(state, "partial") != 0;
}

/* Two readings of the service's own counts, and of a capture's. A capture that began with the
 * interval has no report from before it. */
struct interval {
    json_t *counts_before, *counts_after;
    json_t *report_before, *report_after;
};

/* Returns a line for each armed method whose calls in the interval differ from the service's own
 * count by less than `least` or more than `most`. */
static const char *list_miscounts(const struct capture *capture, const struct interval *interval,
                                  int64_t least, int64_t most)
{
    const char *lines = "";
    json_t *method;
    size_t index;
    json_array_foreach (doc_find(interval->report_after, "methods"), index, method) {
        const char *name = doc_text(method, "method");
        int64_t seen = doc_integer(method, "stats.calls");
        if (interval->report_before)
            seen -=
                doc_integer(doc_select(interval->report_before, "methods", "{'method':'%s'}", name),
                            "stats.calls");
        int64_t made =
            own_count(interval->counts_after, method) - own_count(interval->counts_before, method);
        bool too_few = promises_every_call(capture, method) && seen - made < least;
        if (too_few || seen - made > most)
            lines = textf("%s%s: %ld of %ld calls\n", lines, name, seen, made);
    }
    return lines;
}

static void check_counts(const struct capture *capture, const struct interval *interval,
                         int64_t least, int64_t most)
{
    const char *lines = list_miscounts(capture, interval, least, most);
    if (*lines)
        failf("%s miscounts %s:\n%s", doc_dump(doc_find(capture->doc, "request")),
              interval->report_before ? "between two holds" : "from its start", lines);
}

static void check_all_were_probed_and_called(const struct interval *interval)
{
    json_t *uncalled = doc_make("%s", doc_dump(interval->counts_after)), *method;
    size_t index;
    json_array_foreach (doc_find(interval->report_after, "methods"), index, method) {
        if (own_count(interval->counts_after, method) > own_count(interval->counts_before, method))
            json_object_del(uncalled, service_counter_name(doc_text(method, "method")));
    }
    assert_json(uncalled, "", "{}");
}

static void count_every_method(const struct scene *scene)
{
    struct service *service = scene->service;
    struct interval interval = {.counts_before = service_hold(service)};
    struct capture *capture = capture_start(
        scene->sidecar, "{'methods':'Depot.*','this':true,'max_per_second':100000," UNLIMITED "}");
    service_release(service);
    service_tour(service);
    /* Enough for the probed code to be optimized in its turn. */
    service_start_load(service, CONNECTIONS);
    service_await_tours(service, 80);
    service_stop_load(service);

    interval.counts_after = service_hold(service);
    assert_json(capture_stop(capture), "end_reason", "'stopped'");
    service_release(service);
    interval.report_after = capture_report(capture);
    check_all_were_probed_and_called(&interval);
    check_counts(capture, &interval, 0, 0);
    service_tour(service);
}

/* Overlapping captures. */

/* Some share methods, and others only the generated code into which their methods were inlined. The
 * container's factories call one another, and as the fifth capture starts, the fourth has already
 * had the one in the middle of a chain compiled again. */
static const char *const overlapping_requests[] = {
    "'methods':'Depot.*Controller.*'",
    "'methods':['Depot.Pricing.Gross','Depot.Product.*','Depot.NewName.*']",
    "'methods':'Depot.Endpoints.*','stack':true",
    "'methods':['Depot.ProductRepository.*','Depot.Stock.*','Depot.Audit*']",
    "'methods':'Depot.*','keep_counting':true",
    "'methods':['Depot.ProductsController.*','Endpoints.Quote'],'kind':'trace'",
    "'methods':'Depot.*..ctor','this':true",
};

struct storm {
    const struct scene *scene;
    int started;
    /* These outlive the step that made them, so they hold references and copies of their own. */
    struct running {
        char path[64];
        json_t *counts, *report; /* at the last hold */
    } running[OVERLAP];
};

static struct capture capture_of(const struct storm *storm, const struct running *running)
{
    return (struct capture){.sidecar = storm->scene->sidecar, .path = running->path};
}

static void forget(struct running *running)
{
    json_decref(running->counts);
    json_decref(running->report);
    running->counts = running->report = NULL;
}

static void check_since_last_hold(const struct storm *storm, struct running *running,
                                  json_t *counts)
{
    struct capture capture = capture_of(storm, running);
    assert_json(capture_get(&capture), "state", "'running'");
    struct interval interval = {running->counts, counts, running->report, capture_report(&capture)};
    /* A new capture's counts were read under load, just after its reply. It also sees earlier
     * calls, and each connection and the worker may have been about to count a call that began
     * before. */
    if (running->report)
        check_counts(&capture, &interval, 0, 0);
    else
        check_counts(&capture, &interval, -(CONNECTIONS + 1), INT64_MAX);
    forget(running);
    running->counts = json_incref(counts);
    running->report = json_incref(interval.report_after);
}

static void stop_running(const struct storm *storm, struct running *running)
{
    struct capture capture = capture_of(storm, running);
    assert_json(capture_stop(&capture), "end_reason", "'stopped'");
    sidecar_expect(sidecar_open(capture.sidecar, "DELETE", capture.path, NULL), 204);
    forget(running);
}

/* The oldest capture ends and another starts, both under load. */
static void replace_oldest(void *object)
{
    struct storm *storm = object;
    struct service *service = storm->scene->service;
    struct running *running = &storm->running[storm->started % OVERLAP];
    if (storm->started >= OVERLAP)
        stop_running(storm, running);
    /* The stride changes with each lap, so that each request comes to follow every other. */
    int kinds = (int)COUNT_OF(overlapping_requests), lap = storm->started / kinds;
    const char *request = overlapping_requests[storm->started * (1 + lap % (kinds - 1)) % kinds];
    struct capture *capture =
        capture_start(storm->scene->sidecar, "{%s,'max_per_second':200," UNLIMITED "}", request);
    running->counts = json_incref(doc_parse(app_ask(service->app, "Counts")));
    snprintf(running->path, sizeof running->path, "%s", capture->path);
    storm->started++;
    service_await_tours(service, 4);

    json_t *counts = service_hold(service);
    for (int i = 0; i < MIN_OF(storm->started, OVERLAP); i++)
        check_since_last_hold(storm, &storm->running[i], counts);
    service_release(service);
}

static void release_storm(void *object)
{
    struct storm *storm = object;
    for (int i = 0; i < OVERLAP; i++)
        forget(&storm->running[i]);
}

static long count_full_collections(struct service *service)
{
    return strtol(app_ask(service->app, "FullCollections"), NULL, 10);
}

static void overlap_captures_under_load(const struct scene *scene)
{
    struct service *service = scene->service;
    struct storm *storm = fixture_own(release_storm, fixture_allocate(sizeof *storm));
    storm->scene = scene;
    long collections = count_full_collections(service);
    app_expect(service->app, "StartCollecting", "ok");
    service_start_load(service, CONNECTIONS);
    while (storm->started < fixture_size(COUNT_OF(overlapping_requests), 300))
        fixture_scope(replace_oldest, storm);
    for (int i = 0; i < OVERLAP; i++)
        stop_running(storm, &storm->running[i]);
    service_await_tours(service, 4);
    service_stop_load(service);
    app_expect(service->app, "StopCollecting", "ok");
    assert_true(count_full_collections(service) - collections >= storm->started);
}

/* Where the time went. */

/* The wait was this long at least, and the whole request took no less than the call. */
static void check_lasted(json_t *doc, const char *path, int wait_ms, json_t *timing)
{
    int64_t ns = doc_integer(doc, path);
    if (ns < wait_ms * NS_PER_MS || ns > doc_integer(timing, "elapsed_ns"))
        failf("%s should be %d ms or more, within %s: %s", path, wait_ms, doc_dump(timing),
              doc_dump(doc));
}

/* Goes down the tree by the ends of these methods' names, each of which must have the whole wait.
 * None but the last may have it as its own time. */
static void check_blames(json_t *node, const char *const *path, int wait_ms, json_t *timing)
{
    check_lasted(node, "total_ns", wait_ms, timing);
    if (!*path)
        return;
    int64_t rest_ns = doc_integer(timing, "elapsed_ns") - wait_ms * NS_PER_MS;
    if (doc_integer(node, "self_ns") > rest_ns)
        failf("the wait is counted as the own time of %s", doc_dump(node));
    json_t *child, *heaviest = NULL;
    size_t index;
    json_array_foreach (doc_find(node, "children"), index, child) {
        if (strstr(doc_text(child, "method"), *path) &&
            (!heaviest || doc_integer(child, "total_ns") > doc_integer(heaviest, "total_ns")))
            heaviest = child;
    }
    if (!heaviest)
        failf("%s is not below %s", *path, doc_dump(node));
    check_blames(heaviest, path + 1, wait_ms, timing);
}

static json_t *only_event(struct capture *capture)
{
    json_t *events = capture_finish(capture);
    assert_int_equal(json_array_size(events), 1);
    return json_array_get(events, 0);
}

/* The first request takes the compilations, so that the wait is all that makes the second slow. */
static struct capture *trace_slow_calls(const struct scene *scene, const char *fields,
                                        const char *path, int wait_ms)
{
    struct capture *capture = capture_start(
        scene->sidecar, "{'kind':'trace',%s,'duration':'1h','when':'$duration >= %dms'}", fields,
        wait_ms);
    assert_contains(service_get(scene->service, path), "200 ");
    return capture;
}

static json_t *last_tree(struct capture *capture)
{
    json_t *events = capture_finish(capture);
    assert_true(json_array_size(events) > 0);
    return doc_find(json_array_get(events, json_array_size(events) - 1), "tree");
}

static void blame_a_locked_table(const struct scene *scene)
{
    static const char path[] = "/mvc/products/1/quote?currency=EUR";
    struct capture *capture =
        trace_slow_calls(scene, "'methods':'ProductsController.Quote','callees':3", path, LOCK_MS);
    struct capture *forwarder = capture_start(scene->sidecar, "{'methods':'IProducts.FindAsync'}");
    postgres_lock_table(scene->service->postgres, "products", LOCK_MS);
    json_t *timing;
    assert_string_equal(service_get_timed(scene->service, path, &timing), "200 60.250");

    check_lasted(only_event(forwarder), "duration_ns", LOCK_MS, timing);
    check_blames(last_tree(capture),
                 LIST("Quotes.ConvertAsync", "ProductRepository.FindAsync", ".SingleAsync"),
                 LOCK_MS, timing);
}

static void blame_a_slow_http_call(const struct scene *scene)
{
    static const char path[] = "/minimal/products/3/quote?currency=EUR";
    struct capture *capture = trace_slow_calls(
        scene, "'methods':'Endpoints.Quote','callees':3,'include':'HttpClient.SendAsync'", path,
        HTTP_MS);
    json_t *timing;
    assert_string_equal(
        service_get_timed(scene->service, textf("%s&delayMs=%d", path, HTTP_MS), &timing),
        "200 7.000");
    check_blames(last_tree(capture),
                 LIST("Quotes.ConvertAsync", "RatesClient.GetRateAsync", "RatesClient.SendAsync",
                      "HttpClient.SendAsync"),
                 HTTP_MS, timing);
}

static int64_t count_calls_below(json_t *node, const char *method)
{
    int64_t calls = strcmp(doc_text(node, "method"), method) == 0 ? doc_integer(node, "calls") : 0;
    json_t *child;
    size_t index;
    json_array_foreach (doc_find(node, "children"), index, child)
        calls += count_calls_below(child, method);
    return calls;
}

/* Other requests and the worker call the same methods, on the same threads. */
static void keep_requests_apart(const struct scene *scene)
{
    static const struct {
        const char *method;
        int calls;
    } expected[] = {
        {"Depot.Quotes.ConvertAsync", 1},    {"Depot.ProductRepository.FindAsync", 1},
        {"Depot.Product.get_Price", 1},      {"Depot.RatesClient.SendAsync", 1},
        {"Depot.Stock.CountBoxesAsync", 0},  {"Depot.Pricing.Gross", 0},
        {"Depot.RequestIds.InvokeAsync", 0},
    };
    struct capture *capture = capture_start(
        scene->sidecar,
        "{'kind':'trace','methods':'Endpoints.Quote','callees':3,'depth':1,'max_events':40,"
        "'duration':'1h','include':['Stock.CountBoxesAsync','Pricing.Gross','RequestIds.*']}");
    service_start_load(scene->service, 2 * CONNECTIONS);
    capture_await_end(capture);
    service_stop_load(scene->service);

    json_t *events = capture_finish(capture), *event;
    assert_int_equal(json_array_size(events), 40);
    size_t index;
    json_array_foreach (events, index, event) {
        json_t *tree = doc_find(event, "tree");
        for (size_t i = 0; i < COUNT_OF(expected); i++)
            if (count_calls_below(tree, expected[i].method) != expected[i].calls)
                failf("expected %d calls of %s in %s", expected[i].calls, expected[i].method,
                      doc_dump(tree));
    }
}

/* Tasks that libraries hand on. */

static const struct library_call {
    const char *method;
    const char *locked_table; /* or else the path itself asks for the wait */
    const char *path, *result;
    const char *failing_path, *exception;
} library_calls[] = {
    {"HttpClient.SendAsync(HttpRequestMessage)", NULL,
     "/mvc/products/1/quote?currency=EUR&delayMs=200", "{'StatusCode':'OK'}",
     "/mvc/products/1/quote?currency=XXX", "System.Net.Http.HttpRequestException"},
    {"EntityFrameworkQueryableExtensions.SingleAsync", "products", "/mvc/products/1",
     "{'name':'Anvil'}", "/mvc/products/404", "System.InvalidOperationException"},
    {"NpgsqlCommand.ExecuteReaderAsync(CancellationToken)", "stock", "/mvc/products/2/boxes?size=5",
     "{'$type':'Npgsql.NpgsqlDataReader'}", "/mvc/products/2/boxes?size=0",
     "Npgsql.PostgresException"},
};

static void show_outcome(const struct scene *scene, const struct library_call *call)
{
    const int wait_ms = 200;
    struct capture *all = capture_start(scene->sidecar, "{'methods':'%s','depth':1}", call->method);
    struct capture *failed = capture_start(
        scene->sidecar, "{'methods':'%s','depth':1,'when':'$exception != null'}", call->method);
    assert_string_equal(service_get(scene->service, call->failing_path),
                        textf("500 %s", call->exception));
    if (call->locked_table)
        postgres_lock_table(scene->service->postgres, call->locked_table, wait_ms);
    json_t *timing;
    assert_contains(service_get_timed(scene->service, call->path, &timing), "200 ");

    assert_json(only_event(failed), "exception.type", "'%s'", call->exception);
    json_t *events = capture_finish(all);
    assert_int_equal(json_array_size(events), 2);
    assert_json(events, "[0].exception.type", "'%s'", call->exception);
    assert_json_absent(events, "[0].return");
    assert_true(doc_integer(events, "[0].duration_ns") > 0);
    assert_json_has(events, "[1].return", "%s", call->result);
    assert_json_absent(events, "[1].exception");
    check_lasted(events, "[1].duration_ns", wait_ms, timing);
}

static void show_outcomes_of_library_calls(const struct scene *scene)
{
    for (size_t i = 0; i < COUNT_OF(library_calls); i++)
        show_outcome(scene, &library_calls[i]);
}

/* MVC catches an action's exception several times, and throws it again each time. */
static void name_the_catch_that_ends_an_exception(const struct scene *scene)
{
    struct capture *capture =
        capture_start(scene->sidecar, "{'kind':'exceptions','types':'InvalidOperationException'}");
    assert_contains(service_get(scene->service, "/mvc/products/404"), "500 ");
    json_t *event = only_event(capture);
    assert_json(event, "caught_in.method", "'Depot.ErrorReplies.InvokeAsync'");
    assert_int_equal(strlen(doc_text(event, "trace_id")), 32);
    size_t about_pdbs = 0, index;
    json_t *warning;
    json_array_foreach (doc_find(capture->doc, "warnings"), index, warning)
        about_pdbs += strstr(json_string_value(warning), "no files and lines") != NULL;
    assert_int_equal(about_pdbs, 1);
}

/* The service knows how long its threads spent in the JIT. It was warm, so we caused all of that.
 * A fifth is let off, for threads that compiled at the same time. */
static void leave_compilations_out(const struct scene *scene)
{
    static const char *const requests[] = {
        "'methods':'ProductsController.Boxes','kind':'trace','callees':4",
        "'methods':['ProductsController.Boxes','Stock.*','NpgsqlCommand.*'],'max_methods':1000",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct capture *capture = capture_start(scene->sidecar, "{%s}", requests[i]);
        json_t *timing;
        assert_string_equal(
            service_get_timed(scene->service, "/mvc/products/2/boxes?size=50", &timing), "200 12");
        json_t *event =
            doc_select(capture_finish(capture), "", "{'method':'Depot.ProductsController.Boxes'}");
        int64_t duration_ns = doc_integer(event, "duration_ns");
        int64_t compiling_ns = doc_integer(timing, "compiling_ns");
        assert_true(compiling_ns > 0 && duration_ns > 0);
        if (duration_ns > doc_integer(timing, "elapsed_ns") - compiling_ns * 4 / 5)
            failf("the call took %ld ns, in a request of %s", duration_ns, doc_dump(timing));
    }
}

/* Requests. Those to the second endpoint count too, since it is in the same process. */

static int64_t counted_between(json_t *before, json_t *after, const char *name)
{
    return doc_integer(after, name) - doc_integer(before, name);
}

static void count_every_request(const struct scene *scene)
{
    struct service *service = scene->service;
    json_t *before = service_hold(service);
    struct capture *capture =
        capture_start(scene->sidecar, "{'kind':'requests','duration':'1h','max_overhead':1}");
    service_release(service);
    service_tour(service);
    json_t *after = service_hold(service);
    service_release(service);

    int64_t outgoing = counted_between(before, after, "RatesClient_SendAsync");
    int64_t incoming = counted_between(before, after, "RequestIds_InvokeAsync");
    wait_until(doc_integer(capture_get(capture), "stats.requests") >= incoming + outgoing);
    assert_int_equal(json_array_size(capture_finish(capture)), incoming + outgoing);
    json_t *report = capture_report(capture), *route;
    assert_json_has(report, "http", "[{'count':%ld}]", outgoing);
    size_t index;
    json_array_foreach (doc_find(report, "routes"), index, route) {
        const char *handler = doc_text(route, "handler");
        bool is_rates = strcmp(doc_text(route, "route"), "/rates/{currency}") == 0;
        assert_int_equal(doc_integer(route, "count"),
                         is_rates ? outgoing
                                  : counted_between(before, after, service_counter_name(handler)));
    }
}

/* Everything at once. */

/* One capture each. The first is the usual run. */
static const char *const libraries[] = {
    "['Npgsql.NpgsqlCo*','Microsoft.AspNetCore.Mvc.Infrastructure.*','Serilog.Core.*']",
    "['Npgsql.Internal.*','Npgsql.NpgsqlData*']",
    "['Microsoft.EntityFrameworkCore.Query.*','Microsoft.EntityFrameworkCore.Storage.*']",
    "['Microsoft.AspNetCore.Server.Kestrel.*','Microsoft.AspNetCore.Routing.*']",
    "['System.Net.Http.*','System.Net.Sockets.*','System.IO.Pipelines.*']",
    "['System.Text.Json.*','Microsoft.Extensions.DependencyInjection.*','Depot.*']",
};

static void reply_the_same_under_every_kind(const struct scene *scene)
{
    struct capture *captures[COUNT_OF(libraries) + 1];
    int count = fixture_size(1, COUNT_OF(libraries));
    service_start_load(scene->service, CONNECTIONS);
    for (int i = 0; i < count; i++)
        captures[i] = capture_start(scene->sidecar,
                                    "{'methods':%s,'max_methods':10000,'this':true,'depth':2,"
                                    "'max_events':3000,'max_per_second':500,'keep_counting':true,"
                                    "'max_overhead':1,'duration':'1h'}",
                                    libraries[i]);
    captures[count++] =
        capture_start(scene->sidecar, "{'kind':'trace','methods':'Depot.*Controller.*','callees':3,"
                                      "'max_per_second':20," UNLIMITED "}");
    struct capture **others = capture_start_other_kinds(scene->sidecar);
    service_await_tours(scene->service, fixture_size(30, 1000));
    capture_finish_other_kinds(others);
    for (int i = 0; i < count; i++) {
        assert_json_has(capture_stop(captures[i]), "", "{'state':'done','end_reason':'stopped'}");
        assert_true(json_array_size(capture_events(captures[i], "?limit=200")) > 0);
    }
    service_await_tours(scene->service, 4);
    service_stop_load(scene->service);
}

static void trace_leaks_to_their_holders(const struct scene *scene)
{
    struct app *app = scene->service->app;
    heap_capture(scene->sidecar, "{'kind':'heap'}");
    app_ask(app, "LeakConnection");
    app_ask(app, "FillHeap %ld", strtol(app_ask(app, "HeapMegabytes"), NULL, 10) + 4);
    json_t *report = capture_report(heap_capture(scene->sidecar, "{'kind':'heap','since':'last'}"));
    assert_json(report, "types[0].paths[0].path[0]", "'static Harness.Program.ballast'");
    json_t *open =
        capture_events(heap_capture(scene->sidecar, "{'kind':'objects','types':'NpgsqlConnection',"
                                                    "'when':'this.Connector != null'}"),
                       "");
    assert_json_has(open, "",
                    "[{'path':['static Harness.Program.Leaked','List<NpgsqlConnection>[]']}]");
    assert_contains(capture_report_as(heap_capture(scene->sidecar, "{'kind':'tasks'}"), "text"),
                    "Depot.AuditWorker.ExecuteAsync");
    heap_compare_with_gcdump(scene->sidecar, app, true);
}

TEST(every_call_is_seen_with_its_outcome)
{
    struct scene scene = start_scene(LIST("DOTNET_gcServer=0"));
    leave_compilations_out(&scene);
    trace_leaks_to_their_holders(&scene);
    count_every_method(&scene);
    blame_a_locked_table(&scene);
    blame_a_slow_http_call(&scene);
    keep_requests_apart(&scene);
    show_outcomes_of_library_calls(&scene);
    name_the_catch_that_ends_an_exception(&scene);
    overlap_captures_under_load(&scene);
}

TEST(every_call_is_seen_under_server_gc)
{
    struct scene scene = start_scene(LIST("DOTNET_gcServer=1"));
    app_expect(scene.service->app, "IsServerGc", "True");
    count_every_request(&scene);
    overlap_captures_under_load(&scene);
    reply_the_same_under_every_kind(&scene);
}

E2E_MAIN(e2e_test(every_call_is_seen_with_its_outcome),
         e2e_test(every_call_is_seen_under_server_gc))

/* `when` and `select` on tests/apps/conditions. */
#include "tests/support/e2e.h"

static struct app *app;
static struct sidecar *sidecar;

static const char *quoted(const char *text)
{
    struct writer out = {0};
    for (; *text; text++)
        if (*text == '"' || *text == '\'' || *text == '\\')
            writer_format(&out, "\\u%04x", *text);
        else
            writer_u8(&out, (uint8_t)*text);
    const char *result = textf("'%s'", writer_as_text(&out));
    writer_free(&out);
    return result;
}

/* Records `path` for the calls that pass. */
static struct capture *watch(const char *methods, const char *when, const char *path)
{
    return capture_start(sidecar, "{'methods':'%s','when':%s,'select':[%s],'max_events':1000}",
                         methods, quoted(when), quoted(path));
}

/* What `watch` recorded, as one array. */
static json_t *finish(struct capture *capture)
{
    json_t *events = capture_finish(capture), *values = doc_make("[]"), *event;
    size_t i;
    json_array_foreach (events, i, event)
        json_array_append(values,
                          json_object_iter_value(json_object_iter(doc_find(event, "selected"))));
    return values;
}

enum {
    AT_ONCE = 30
};

/* A method with just one capture has a shorter way to reject calls, so both are tried. */
static void random_conditions_select_the_same_calls_as_csharp(size_t at_once, size_t count)
{
    size_t wrong = 0, telling = 0;
    for (size_t first = 0; first < count; first += at_once) {
        json_t *expected[AT_ONCE];
        struct capture *captures[AT_ONCE];
        for (size_t i = 0; i < at_once; i++) {
            size_t seed = (size_t)fixture_runtime * 100000 + first + i;
            expected[i] = doc_parse(app_ask(app, "Condition %zu", seed));
            captures[i] = watch("Desk.Judge", doc_text(expected[i], "when"), "id");
        }
        app_expect(app, "CallSamples", "150");
        for (size_t i = 0; i < at_once; i++) {
            json_t *ids = finish(captures[i]);
            telling += json_array_size(ids) % 150 != 0;
            assert_json(captures[i]->doc, "stats.calls", "150");
            if (json_equal(ids, doc_find(expected[i], "ids")) &&
                doc_integer(captures[i]->doc, "stats.undecided") == 0)
                continue;
            print_error("%s\n  gives %s %s\n", doc_dump(expected[i]), doc_dump(ids),
                        doc_dump(doc_find(captures[i]->doc, "stats")));
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
    assert_true(telling > count / 2);
}

static void one_call_is_found_among_a_million(void)
{
    struct capture *one =
        capture_start(sidecar, "{'methods':'Desk.Tick','when':'number == 777777','max_events':2}");
    struct capture *limited = capture_start(
        sidecar,
        "{'methods':'Desk.Tick','when':'number >= 999000','max_events':5,'keep_counting':true}");
    app_expect(app, "Ticks 1000000 4", "500000500000");
    assert_json_has(capture_finish(one), "", "[{'arguments':{'number':777777},'return':777778}]");
    assert_json_has(
        one->doc, "stats",
        "{'calls':1000000,'matched':1,'recorded':1,'skipped':0,'dropped':0,'undecided':0}");
    capture_finish(limited);
    assert_json_has(limited->doc, "stats",
                    "{'calls':1000000,'matched':1000,'recorded':5,'skipped':995}");

    struct capture *alone = watch("Desk.Tick", "number > 999998", "number");
    app_expect(app, "Ticks 1000000 4", "500000500000");
    assert_json(finish(alone), "", "[999999]");
    assert_json_has(alone->doc, "stats", "{'calls':1000000,'matched':1}");
}

static void captures_that_come_and_go_count_just_their_own_calls(void)
{
    struct capture *first = watch("Desk.Tick", "number == 7", "number");
    app_expect(app, "Ticks 1000 2", "500500");
    struct capture *second = watch("Desk.Tick", "number == 900", "number");
    app_expect(app, "Ticks 1000 2", "500500");
    assert_json(finish(first), "", "[7,7]");
    app_expect(app, "Ticks 1000 2", "500500");
    struct capture *third =
        capture_start(sidecar, "{'methods':'Desk.Tick','max_events':2000,'max_per_second':2000}");
    app_expect(app, "Ticks 1000 2", "500500");
    assert_int_equal(json_array_size(capture_finish(third)), 1000);
    app_expect(app, "Ticks 1000 2", "500500");
    assert_json(finish(second), "", "[900,900,900,900]");
    assert_json(first->doc, "stats.calls", "2000");
    assert_json(second->doc, "stats.calls", "4000");
}

static void http_calls_are_picked_by_their_public_names(void)
{
    app_expect(app, "Browse", "204 204 204");
    static const char send[] = "System.Net.Http.HttpClient.SendAsync(HttpRequestMessage)";
    struct capture *client = capture_start(sidecar, "{'methods':'%s','when':%s}", send,
                                           quoted("request.RequestUri.Contains(\"/orders/\")"));
    struct capture *header =
        watch(send, "request.Headers['x-tenant'] == 'other'", "request.Method.Method");
    struct capture *server = watch(
        "Desk.Serve", "context.Method == 'GET' && !context.Path.StartsWith('/h')", "context.Path");
    app_expect(app, "Browse", "204 204 204");

    json_t *events = capture_finish(client);
    assert_int_equal(json_array_size(events), 1);
    assert_contains(doc_text(events, "[0].arguments.request.RequestUri"), "/orders/7");
    assert_json(events, "[0].arguments.request.Headers.Authorization", "{'$cut':'redacted'}");
    assert_json(finish(header), "", "['POST']");
    assert_json(finish(server), "", "['/orders/7']");
}

static void a_call_that_never_returns_is_found_by_its_duration(void)
{
    struct capture *slow = capture_start(
        sidecar, "{'methods':'Desk.Work','when':'$duration > 1s && hangs && $exception == null'}");
    struct capture *slower = watch("Desk.Work", "$duration > 1h", "job");
    app_expect(app, "Hang", "ok");
    assert_json_has(capture_finish(slow), "", "[{'arguments':{'job':'stuck'},'unfinished':true}]");
    assert_json(finish(slower), "", "[]");
    assert_json_has(slower->doc, "stats", "{'calls':2,'matched':0,'undecided':0}");
}

static void an_async_outcome_is_the_awaited_one(void)
{
    static const char *const examples[][2] = {
        {"$return.Price >= 4.5", "[2,3]"},
        {"$return.Quantity == count && count != 1", "[0,2,3]"},
        {"$return == null", "[-2,-1]"},
        {"$exception.Type == Refusal && $exception.Code == -2", "[-2]"},
        {"$exception.InnerException.Type.EndsWith('TimeoutException') || count == 3", "[-2,-1,3]"},
    };
    struct capture *captures[COUNT_OF(examples)];
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        captures[i] = watch("Desk.QuoteAsync", examples[i][0], "count");
    app_expect(app, "QuoteAll -2 3", "ok");
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_json(finish(captures[i]), "", "%s", examples[i][1]);
}

static void select_records_just_its_paths(void)
{
    struct capture *capture = capture_start(
        sidecar,
        "{'methods':'Desk.Quote','when':%s,'select':['this.City','order.Lines[0].Price',"
        "'order.Lines.Count','order.Lines[1].Sku','order.Customer.Password','order.$type',"
        "'$return.Sku','$exception.Type','$duration']}",
        quoted("this.City != 'Rome'"));
    app_expect(app, "Quote Oslo acme 2", "acmeOslo");
    app_expect(app, "Quote Rome acme 2", "acmeRome");
    app_expect(app, "Quote Bern acme -1", "negative");
    json_t *events = capture_finish(capture);
    assert_json(events, "[0].selected",
                "{'this.City':'Oslo','order.Lines[0].Price':'19.90','order.Lines.Count':1,"
                "'order.Lines[1].Sku':null,'order.Customer.Password':{'$cut':'redacted'},"
                "'order.$type':'Shop.Order','$return.Sku':'acmeOslo','$exception.Type':null,"
                "'$duration':%lld}",
                (long long)doc_integer(events, "[0].duration_ns"));
    assert_json_has(events, "",
                    "[{},{'selected':{'$return.Sku':null,'$exception.Type':'Shop.Refusal'},"
                    "'exception':{'message':'negative'}}]");
    assert_json_absent(events, "[0].arguments");
    assert_json_absent(events, "[0].return");
}

static void names_on_open_types_are_bound_at_run_time(void)
{
    struct capture *open =
        watch("Desk.Open", "thing.Sku == 'A' || priced.Price == 5 || entity.Tenant == 'acme'",
              "thing.$type");
    struct capture *constant =
        watch("Desk.Open", "thing == Paid || box.Content.Price > 4", "thing.$type");
    struct capture *generic = watch("Desk.Generic", "value.X == 1 || value == 1", "value.$type");
    struct capture *some = watch("Desk.T*ck", "number == null", "other");
    app_expect(app, "OpenAll", "ok");
    app_expect(app, "Ticks 3 1", "6");
    app_expect(app, "Tock abc", "3");
    assert_contains(doc_text(open->doc, "warnings[0]"), "thing.Sku cannot be checked");
    assert_json(finish(open), "", "['Shop.Line','Shop.Status','string']");
    assert_json(finish(constant), "", "['Shop.Status','Shop.Customer']");
    assert_json(finish(generic), "", "['Shop.Point','int']");
    assert_json(finish(some), "", "['abc']");
}

static void what_cannot_be_read_leaves_a_call_undecided(void)
{
    struct capture *secret = watch("Desk.Open", "!thing.Password.StartsWith('x')", "thing.$type");
    struct capture *settled =
        watch("Desk.Open", "thing.Password == 'x' || box != null", "thing.Name");
    struct capture *span = watch("Desk.Parse", "text.Contains('42') && place > 0", "text");
    struct capture *kept = watch("Desk.Echo", "$return == text", "text.Length");
    struct capture *kept_twice =
        watch("Desk.Echo", "$return == text && $return.EndsWith(text)", "text.Length");
    struct capture *searched = watch("Desk.Echo", "text.Contains('az')", "text.Length");
    app_expect(app, "OpenAll", "ok");
    app_expect(app, "Parse x421 1", "True");
    app_expect(app, "Parse 42 0", "True");
    app_expect(app, "ParseUnmapped", "False");
    static const int lengths[] = {3, 400, 100000, 10000000};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        app_ask(app, "Echo %d", lengths[i]);

    finish(secret);
    assert_json_has(secret->doc, "stats", "{'calls':4,'matched':3,'undecided':1}");
    assert_json(finish(settled), "", "['Ann']");
    assert_json(finish(span), "", "['x421']");
    assert_json(span->doc, "stats.undecided", "1");
    assert_json(finish(kept), "", "[400]");
    assert_json(kept->doc, "stats.undecided", "2");
    assert_json(finish(kept_twice), "", "[]");
    assert_json(kept_twice->doc, "stats.undecided", "3");
#ifndef EMULATED /* where the long search outlasts a probe's 1 ms, and is undecided */
    assert_json(finish(searched), "", "[3,400,100000]");
    assert_json(searched->doc, "stats.undecided", "1");
#else
    assert_json(finish(searched), "[1]", "400");
#endif
}

static void the_deepest_condition_runs(void)
{
    const char *when = "$return == 3";
    for (int i = 0; i < 64; i++)
        when = textf("number < 0 || number < 9 && true == (%s)", when);
    struct capture *capture = watch("Desk.Tick", when, "number");
    app_expect(app, "Ticks 10 1", "55");
    assert_json(finish(capture), "", "[2]");
}

static json_t *refused(const char *fields)
{
    return sidecar_call(sidecar, 400, "POST", "/v1/captures",
                        textf("{'kind':'arguments','methods':'Desk.Quote',%s}", fields));
}

static void a_mistake_is_a_400_that_points_at_it(void)
{
    json_t *problem = refused("'when':'count = 1'");
    assert_contains(doc_text(problem, "detail"), "column 7");
    assert_json(problem, "at", "{'field':'when','column':7,'length':1}");
    problem = refused("'select':['count','order.Total']");
    assert_contains(doc_text(problem, "detail"), "Readable names: Tenant");
    assert_json(problem, "at", "{'field':'select','item':1,'column':7,'length':5}");
    assert_contains(doc_text(refused("'when':'order.Customer.Password == null'"), "detail"),
                    "redacted");
}

static void start(void)
{
    app = app_start("conditions");
    sidecar = sidecar_start(app);
}

TEST(conditions_agree_with_csharp)
{
    start();
    random_conditions_select_the_same_calls_as_csharp(AT_ONCE,
                                                      (size_t)fixture_size(6, 200) * AT_ONCE);
    random_conditions_select_the_same_calls_as_csharp(1, (size_t)fixture_size(30, 600));
    one_call_is_found_among_a_million();
    captures_that_come_and_go_count_just_their_own_calls();
    the_deepest_condition_runs();
}

TEST(conditions_see_outcomes_and_libraries)
{
    start();
    an_async_outcome_is_the_awaited_one();
    a_call_that_never_returns_is_found_by_its_duration();
    http_calls_are_picked_by_their_public_names();
}

TEST(paths_say_what_they_cannot_read)
{
    start();
    a_mistake_is_a_400_that_points_at_it();
    select_records_just_its_paths();
    names_on_open_types_are_bound_at_run_time();
    what_cannot_be_read_leaves_a_call_undecided();
}

E2E_MAIN(e2e_test(conditions_agree_with_csharp), e2e_test(conditions_see_outcomes_and_libraries),
         e2e_test(paths_say_what_they_cannot_read))

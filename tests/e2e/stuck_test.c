/* Waiting tasks, and the locks that threads wait for. */
#include "tests/support/e2e.h"
#include "tests/support/heap.h"
#include "tests/support/schema.h"

/* The app's own frames, as "Reserve<Checkout". Each must be at the line that the app has noted. */
static const char *chain_of(json_t *stack, json_t *lines)
{
    const char *chain = "";
    for (size_t i = 0; i < json_array_size(stack); i++) {
        json_t *frame = json_array_get(stack, i);
        const char *method = doc_text(frame, "method");
        if (!starts_with(method, "Memory.Waits.") || strstr(method, "lambda"))
            continue;
        method += strlen("Memory.Waits.");
        assert_int_equal(doc_integer(frame, "line"), doc_integer(lines, method));
        chain = textf("%s%s%s", chain, *chain ? "<" : "", method);
    }
    return chain;
}

static json_t *count_chains(json_t *report, json_t *lines)
{
    json_t *counts = doc_make("{}");
    for (size_t i = 0; i < doc_length(report, "groups"); i++) {
        json_t *group = doc_find(report, textf("groups[%zu]", i));
        const char *chain = chain_of(doc_find(group, "stack"), lines);
        if (*chain)
            json_object_set(counts, chain, doc_find(group, "count"));
    }
    return counts;
}

static json_t *find_frame(json_t *events, const char *method, const char *members)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *stack = doc_find(events, textf("[%zu].stack", i));
        for (size_t place = 0; place < json_array_size(stack); place++)
            if (strcmp(doc_text(json_array_get(stack, place), "method"),
                       textf("Memory.Waits.%s", method)) == 0 &&
                strstr(doc_dump(json_array_get(stack, place)), members))
                return json_array_get(stack, place);
    }
    failf("no event has a frame of %s with %s", method, members);
}

static json_t *capture_waiting_calls(const char *name)
{
    struct app *app = app_start(name);
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Await", "ok");
    json_t *lines = doc_parse(app_ask(app, "Lines")),
           *openapi = sidecar_get(sidecar, "/v1/openapi.json");
    json_t *expected = doc_make(
        "{'Reserve<Checkout':20,'Half<Both':2,'Produce<Consume':1,'Pooled<CallPooled':1,"
        "'Inner<Captured':1,'GetPassword':1,'SetPassword':1,'SetSecret':1,'Direct<Outer':1}");
    struct capture *capture;
    json_t *report, *counts;
    int tries = 0;
    /* A thread of the pool may not have reached its await yet. */
    wait_until((report = capture_report(capture = heap_capture(sidecar, "{'kind':'tasks'}")),
                json_equal(counts = count_chains(report, lines), expected) || ++tries == 10));
    assert_json(counts, "", "%s", doc_dump(expected));
    json_t *events = capture_events(capture, "");
    schema_check(openapi, "TasksReport", report);
    schema_check(openapi, "TasksEvent", json_array_get(events, 0));
    assert_contains(capture_report_as(capture, "text"),
                    "20 waiting:\n    Memory.Waits.Reserve  Waits.cs:");
    assert_contains(sidecar_get_text(sidecar, "%s/events?format=text", capture->path),
                    "  in Memory.Waits.Checkout  Waits.cs:");
    assert_lacks(doc_dump(events), "hunter");
    assert_lacks(doc_dump(capture->doc), "cycle");

    app_expect(app, "Release", "ok");
    assert_json(count_chains(capture_report(heap_capture(sidecar, "{'kind':'tasks'}")), lines), "",
                "{}");
    return events;
}

static void check_variables(json_t *events, const char *arguments_of_captured)
{
    json_t *checkout = find_frame(events, "Checkout", "\"id\":7,");
    assert_json(checkout, "arguments", "{'id':7,'password':{'$cut':'redacted'}}");
    assert_json(checkout, "locals", "{'total':708}");
    assert_json(find_frame(events, "Reserve", "order-7"), "locals",
                "{'token':{'$cut':'redacted'}}");
    assert_json(find_frame(events, "Captured", ""), "arguments", "%s", arguments_of_captured);
    assert_json(find_frame(events, "SetPassword", ""), "arguments",
                "{'value':{'$cut':'redacted'}}");
    assert_json(find_frame(events, "GetPassword", ""), "locals", "{'found':{'$cut':'redacted'}}");
}

/* The machine keeps no way to the closure, and its own copy of the parameter is out of date. */
TEST(waiting_calls_have_their_lines_and_values)
{
    check_variables(capture_waiting_calls("memory"), "{}");
}

TEST(so_do_those_of_a_debug_build)
{
    check_variables(capture_waiting_calls("memory_debug"), "{'count':6}");
}

TEST(calls_that_await_each_other_are_one_stack)
{
    struct app *app = app_start("memory");
    app_expect(app, "AwaitInCycle", "ok");
    struct capture *capture = heap_capture(sidecar_start(app), "{'kind':'tasks'}");
    json_t *chains = count_chains(capture_report(capture), doc_parse(app_ask(app, "Lines")));
    assert_true(json_equal(chains, doc_make("{'Ping<Pong':1}")) ||
                json_equal(chains, doc_make("{'Pong<Ping':1}")));
    assert_contains(doc_dump(capture->doc), "await each other in a cycle");
}

TEST(runtime_async_calls_have_their_lines_and_no_values)
{
    if (fixture_runtime >= 11)
        assert_json_absent(find_frame(capture_waiting_calls("memory_async"), "Checkout", ""),
                           "locals");
}

static json_t *thread_named(json_t *report, const char *name)
{
    for (size_t i = 0; i < doc_length(report, "groups"); i++) {
        json_t *threads = doc_find(report, textf("groups[%zu].threads", i));
        for (size_t place = 0; place < json_array_size(threads); place++) {
            const char *own = json_string_value(doc_find(threads, textf("[%zu].name", place)));
            if (own && strcmp(own, name) == 0)
                return json_array_get(threads, place);
        }
    }
    failf("no thread is called %s", name);
}

static void check_wait(json_t *report, const char *name, const char *type, const char *owner)
{
    assert_json_has(thread_named(report, name), "waiting_for",
                    "{'type':'%s','owner':{'name':'%s'}}", type, owner);
}

TEST(a_deadlock_is_a_cycle_with_its_lines)
{
    struct app *app = app_start("memory");
    struct sidecar *sidecar = sidecar_start(app);
    const char *line = app_ask(app, "Deadlock monitor");
    if (fixture_runtime >= 9)
        app_ask(app, "Deadlock lock");
    struct capture *capture =
        heap_capture(sidecar, "{'kind':'stacks','samples':2,'interval':'10ms'}");
    json_t *report = capture_report(capture);
    check_wait(report, "teller 0", "Memory.Ledger", "teller 1");
    check_wait(report, "teller 1", "object", "teller 2");
    check_wait(report, "teller 2", "Memory.Account", "teller 0");
    check_wait(report, "behind", "Memory.Account", "teller 0");
    assert_int_equal(doc_length(report, "deadlocks"), 1 + (fixture_runtime >= 9));
    json_t *cycle =
        doc_find(report, doc_length(report, "deadlocks[0]") == 3 ? "deadlocks[0]" : "deadlocks[1]");
    assert_int_equal(json_array_size(cycle), 3);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(doc_integer(cycle, textf("[%zu].waiting_for.owner.id", i)),
                         doc_integer(cycle, textf("[%zu].id", (i + 1) % 3)));
    if (fixture_runtime >= 9)
        check_wait(report, "lock 0", "System.Threading.Lock", "lock 1");
    schema_check(sidecar_get(sidecar, "/v1/openapi.json"), "StacksReport", report);
    const char *text = capture_report_as(capture, "text");
    assert_contains(text, textf("(teller 0) in Memory.Locks.Transfer  Locks.cs:%s\n    waiting for "
                                "a lock on Memory.Ledger, held by",
                                line));
    assert_true(strstr(text, "DEADLOCK of 3 threads") < strstr(text, " unchanged"));
}

/* Before .NET 11 a Monitor needs none of the types of Lock, which this app has never loaded. */
TEST(a_deadlock_is_found_in_an_app_that_has_waited_for_nothing_else)
{
    struct app *app = app_start("memory");
    struct sidecar *sidecar = sidecar_start(app);
    assert_json(heap_capture(sidecar, "{'kind':'stacks'}")->doc, "warnings", "[]");
    app_ask(app, "Deadlock monitor");
    json_t *report = capture_report(heap_capture(sidecar, "{'kind':'stacks'}"));
    assert_int_equal(doc_length(report, "deadlocks[0]"), 3);
}

TEST(only_those_that_wait_for_a_lock_are_said_to)
{
    struct app *app = app_start("memory");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Queue", "ok");
    json_t *report = capture_report(heap_capture(sidecar, "{'kind':'stacks'}"));
    /* They may be in two groups, if Monitor.Enter was compiled again between two of them. */
    assert_json_has(report, "groups[0].waiting_for",
                    "{'type':'Memory.Ledger','owner':{'name':'sleeper'}}");
    for (int i = 0; i < 5; i++)
        check_wait(report, textf("queued %d", i), "Memory.Ledger", "sleeper");
    static const char *const others[] = {"former", "pulse", "sleeper"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_json_absent(thread_named(report, others[i]), "waiting_for");

    app_expect(app, "Contend", "ok");
    for (int i = 0; i < fixture_size(20, 1000); i++)
        assert_json(capture_report(heap_capture(sidecar, "{'kind':'stacks'}")), "deadlocks", "[]");
}

E2E_MAIN(e2e_test(waiting_calls_have_their_lines_and_values),
         e2e_test(so_do_those_of_a_debug_build),
         e2e_test(calls_that_await_each_other_are_one_stack),
         e2e_test(runtime_async_calls_have_their_lines_and_no_values),
         e2e_test(a_deadlock_is_a_cycle_with_its_lines),
         e2e_test(a_deadlock_is_found_in_an_app_that_has_waited_for_nothing_else),
         e2e_test(only_those_that_wait_for_a_lock_are_said_to))

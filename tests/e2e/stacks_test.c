/* Thread dumps, judged by the app's own StackTrace. */
#include "tests/support/e2e.h"

#include "tests/support/schema.h"
#include "tests/support/shell.h"

#include <stdio.h>

static struct capture *dump(struct sidecar *sidecar, const char *settings)
{
    struct capture *capture =
        capture_start(sidecar, "{'kind':'stacks'%s%s}", *settings ? "," : "", settings);
    assert_json_has(capture_await_end(capture), "",
                    "{'state':'done','end_reason':'complete','stats':{'dropped':0}}");
    return capture;
}

static json_t *stack_of(json_t *events, const char *thread_name)
{
    return capture_real_frames(
        doc_find(doc_select(events, "", "{'thread':{'name':'%s'}}", thread_name), "stack"));
}

/* The index after the innermost frame of this method. */
static size_t after_frame(json_t *stack, const char *method)
{
    for (size_t i = 0; i < json_array_size(stack); i++)
        if (strcmp(doc_text(json_array_get(stack, i), "method"), method) == 0)
            return i + 1;
    failf("no %s in %s", method, doc_dump(stack));
}

static json_t *caller_of_park(json_t *events, const char *thread_name, size_t distance)
{
    json_t *stack = stack_of(events, thread_name);
    return json_array_get(stack, after_frame(stack, "Stacks.Parking.Park") + distance);
}

/* For optimized code that is mapped to no IL, the app says 0, and we give the offset before it. */
static bool frame_agrees(json_t *ours, json_t *theirs)
{
    const char *key;
    json_t *value;
    json_object_foreach (theirs, key, value) {
        bool is_unmapped = strcmp(key, "il_offset") == 0 && json_integer_value(value) == 0;
        if (!is_unmapped && !json_equal(value, json_object_get(ours, key)))
            return false;
    }
    return true;
}

static void assert_frames_agree(const char *what, json_t *ours, size_t first, json_t *theirs)
{
    bool agree = json_array_size(ours) - first == json_array_size(theirs);
    for (size_t i = 0; agree && i < json_array_size(theirs); i++)
        agree = frame_agrees(json_array_get(ours, first + i), json_array_get(theirs, i));
    if (!agree)
        failf("%s\nours, from %zu: %s\nthe app's: %s", what, first, doc_dump(ours),
              doc_dump(theirs));
}

static void assert_threads_agree(json_t *events, json_t *parked)
{
    size_t index;
    json_t *thread;
    assert_int_equal(doc_length(parked, "threads"), 15);
    json_array_foreach (doc_find(parked, "threads"), index, thread) {
        const char *name = doc_text(thread, "name");
        json_t *event = doc_select(events, "", "{'thread':{'name':'%s'}}", name);
        assert_int_equal(doc_integer(event, "thread.id"), doc_integer(thread, "id"));
        json_t *stack = capture_real_frames(doc_find(event, "stack"));
        assert_frames_agree(name, stack, after_frame(stack, "Stacks.Parking.Park"),
                            doc_find(thread, "stack"));
    }
}

/* The compiler's own line numbers, which owe nothing to the runtime's maps. */
static void assert_lines_are_the_sources(json_t *events, json_t *parked, const char *round)
{
    static const char *const kinds[] = {"cold", "hot", "loop", "shared generic", "async"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *name = textf("%s: %s", round, kinds[i]);
        assert_int_equal(doc_integer(caller_of_park(events, name, 0), "line"),
                         doc_integer(doc_select(parked, "threads", "{'name':'%s'}", name), "line"));
    }
    json_t *filter = stack_of(events, textf("%s: filter", round));
    json_t *thrower = json_array_get(filter, after_frame(filter, "Stacks.Methods.Fail") - 1);
    assert_int_equal(doc_integer(thrower, "line"), doc_integer(parked, "thrown[0].line"));
}

static void assert_names_are_the_sources(json_t *events)
{
    assert_json_has(caller_of_park(events, "before: async", 0), "",
                    "{'method':'Stacks.Methods.Async','signature':'Async()','module':'stacks'}");
    assert_json(caller_of_park(events, "before: iterator", 0), "method",
                "'Stacks.Methods.Iterator'");
    assert_json(caller_of_park(events, "before: local function", 0), "method",
                "'Stacks.Methods.Local.Inner'");
    assert_json(caller_of_park(events, "before: shared generic", 0), "signature",
                "'Generic<T>(T value)'");
    assert_json(caller_of_park(events, "before: precompiled", 0), "method",
                "'Stacks.Methods.Precompiled.lambda-0'");
}

TEST(frames_agree_with_the_apps_own_before_during_and_after_a_capture)
{
    static const char *const rounds[] = {"before", "during", "after"};
    struct app *app = app_start("stacks");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "Warm", "ok");
    json_t *parked[COUNT_OF(rounds)], *events = NULL;
    struct capture *probes = NULL;
    for (size_t round = 0; round < COUNT_OF(rounds); round++) {
        if (round == 1)
            probes = capture_start(sidecar, "{'methods':'Stacks.Methods.*','when':'false'}");
        if (round == 2)
            assert_true(doc_integer(capture_stop(probes), "stats.calls") > 200000);
        parked[round] = doc_parse(app_ask(app, "ParkEveryKind %s", rounds[round]));
        events = capture_events(dump(sidecar, ""), "");
        for (size_t earlier = 0; earlier <= round; earlier++) {
            assert_threads_agree(events, parked[earlier]);
            assert_lines_are_the_sources(events, parked[earlier], rounds[earlier]);
        }
    }
    assert_names_are_the_sources(events);
}

static json_t *group_of(json_t *report, const char *thread_name)
{
    size_t g, t;
    json_t *group, *thread;
    json_array_foreach (doc_find(report, "groups"), g, group)
        json_array_foreach (doc_find(group, "threads"), t, thread)
            if (json_equal(doc_find(thread, "name"), doc_make("'%s'", thread_name)))
                return group;
    failf("no thread is called %s in %s", thread_name, doc_dump(report));
}

static const char *text_of(const struct capture *capture, const char *route)
{
    return sidecar_get_text(capture->sidecar, "%s/%s", capture->path, route);
}

static void assert_fits_the_api(struct capture *capture)
{
    json_t *openapi = sidecar_get(capture->sidecar, "/v1/openapi.json");
    schema_check(openapi, "Capture", capture->doc);
    schema_check(openapi, "StacksReport", capture_report(capture));
    size_t index;
    json_t *event, *events = capture_events(capture, "");
    json_array_foreach (events, index, event)
        schema_check(openapi, "StacksEvent", event);
}

static void assert_stuck_moving_and_idle_are_told_apart(json_t *report)
{
    assert_json_has(report, "groups[0]", "{'count':12,'unchanged':12,'samples':48,'idle':false}");
    assert_json_has(report, "groups[0]", "{'most_at_once':12,'seen_in':4}");
    assert_ptr_equal(group_of(report, "a thread of the crowd, number 11"),
                     doc_find(report, "groups[0]"));
    assert_json_has(group_of(report, "mover"), "", "{'unchanged':0,'idle':false}");
    assert_json_has(group_of(report, ".NET Finalizer"), "", "{'idle':true,'stack':[]}");
    assert_json_has(group_of(report, ".NET TP Gate"), "", "{'idle':true}");
    assert_json_has(group_of(report, ".NET Timer"), "", "{'idle':true}");
    assert_json_has(group_of(report, ".NET TP Worker"), "", "{'idle':true}");
    assert_lacks(doc_dump(doc_find(report, "groups")), "\"name\":\"clrprobe");
    assert_true(doc_integer(report, "pause_ns") > doc_integer(report, "max_pause_ns"));
}

/* go's own reading of the profile: each method's samples, in it and below it. */
static void assert_pprof_agrees(struct capture *capture, json_t *report)
{
    json_t *queue = doc_select(report, "groups[0].stack", "{'method':'Stacks.Crowds.Queue'}");
    const char *top = shell_with(
        capture->sidecar,
        "curl --cacert cert.pem -H \"Authorization: Bearer $token\" -o dump.pb.gz "
        "\"$url%s/report?format=pprof\" && gzip -t dump.pb.gz && "
        "for unit in functions lines; do go tool pprof -top -$unit dump.pb.gz; done 2>&1 | "
        "awk '{print $1, $4, $6, $7}'",
        capture->path);
    assert_contains(top, "\n0 48 Stacks.Crowds.Queue \n");
    assert_contains(top, textf("\n0 48 Stacks.Crowds.Queue %s:%d\n", doc_text(queue, "file"),
                               (int)doc_integer(queue, "line")));
    const char *first = strchr(strstr(top, "\nflat ") + 1, '\n');
    const char *innermost = textf("%s \n", doc_text(report, "groups[0].stack[0].method"));
    assert_memory_equal(strchr(strchr(first, ' ') + 1, ' ') + 1, innermost, strlen(innermost));
}

TEST(equal_stacks_are_grouped_in_every_format_also_once_the_app_is_gone)
{
    struct app *app = app_start("stacks");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "UsePool", "ok");
    app_expect(app, "ParkCrowd 12", "ok");
    app_expect(app, "StartMover", "ok");
    struct capture *capture = dump(sidecar, "'samples':4,'interval':'30ms'");
    assert_contains(capture_refused(sidecar, 400, "{'kind':'stacks','samples':0}"), "samples");
    app_stop(app);
    const char *data_dir = sidecar->data_dir;
    sidecar_stop(sidecar);
    capture->sidecar = sidecar_start(app, .data_dir = data_dir);

    json_t *report = capture_report(capture), *events = capture_events(capture, "");
    assert_stuck_moving_and_idle_are_told_apart(report);
    assert_fits_the_api(capture);
    assert_int_equal(json_array_size(events), doc_integer(capture->doc, "stats.recorded"));
    doc_select(events, "", "{'sample':4,'thread':{'name':'a thread of the crowd, number 0'}}");
    assert_true(json_equal(stack_of(events, "a thread of the crowd, number 0"),
                           doc_find(report, "groups[0].stack")));

    const char *text = capture_report_as(capture, "text");
    assert_contains(text, "\n12 threads at a time, in 4 of 4 samples, 12 unchanged: ");
    assert_contains(text, "\n    Stacks.Crowds.Queue  Crowds.cs:18\n");
    assert_contains(strstr(text, "Idle, waiting for work:"), "(.NET TP Gate)");
    assert_contains(text_of(capture, "events?format=text"),
                    "\n    Stacks.Crowds.Queue  Crowds.cs:18\n");
    assert_contains(capture_report_as(capture, "folded"),
                    "Stacks.Crowds.Queue;System.Threading.Thread.Sleep");
    assert_pprof_agrees(capture, report);
}

static int64_t count_busy_threads(json_t *report)
{
    int64_t count = 0;
    size_t index;
    json_t *group;
    json_array_foreach (doc_find(report, "groups"), index, group)
        count += json_is_true(doc_find(group, "idle")) ? 0 : doc_integer(group, "count");
    return count;
}

/* Each version of .NET waits in methods of its own. */
TEST(in_a_web_app_at_rest_all_threads_are_idle)
{
    struct shop *shop = shop_start();
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = shop->tmpdir);
    json_t *report;
    wait_until(count_busy_threads(report = capture_report(dump(sidecar, ""))) == 0);
    assert_json_has(group_of(report, "Kestrel Timer"), "", "{'idle':true}");
    assert_contains(doc_dump(report), "\"Program.Main\"");
}

static json_t *main_group(struct sidecar *sidecar, const struct app *app)
{
    size_t index;
    json_t *group, *report = capture_report(dump(sidecar, ""));
    json_array_foreach (doc_find(report, "groups"), index, group)
        if (doc_integer(group, "threads[0].id") == app->child->pid)
            return group;
    failf("no main thread in %s", doc_dump(report));
}

TEST(a_main_that_awaits_is_idle_and_one_that_blocks_on_a_task_is_not)
{
    struct app *awaiting = app_start("hosted");
    struct sidecar *sidecar = sidecar_start(awaiting);
    wait_until(json_is_true(doc_find(main_group(sidecar, awaiting), "idle")));

    struct app *blocking = app_start("hosted", .arguments = LIST("block"));
    sidecar = sidecar_start(blocking);
    json_t *group;
    wait_until(strstr(doc_dump(group = main_group(sidecar, blocking)), "SpinThenBlockingWait"));
    assert_json(group, "idle", "false");
}

/* Returns once a sample has been taken that began after the call. */
static void await_sample(struct capture *capture)
{
    int64_t before = doc_integer(capture_report(capture), "samples");
    wait_until(doc_integer(capture_report(capture), "samples") > before + 1);
}

static int64_t count_samples_with(json_t *events, json_t *stack)
{
    int64_t count = 0, last = 0;
    size_t index;
    json_t *event;
    json_array_foreach (events, index, event) {
        if (doc_integer(event, "sample") != last && json_equal(doc_find(event, "stack"), stack)) {
            last = doc_integer(event, "sample");
            count++;
        }
    }
    return count;
}

/* Before .NET 11, no thread of such an app has a managed object, in which its name would be. */
TEST(a_console_app_with_no_names_gets_no_warning)
{
    struct capture *dump = capture_start(sidecar_start(app_start("idle")), "{'kind':'stacks'}");
    assert_json(capture_await_end(dump), "warnings", "[]");
    assert_lacks(capture_report_as(dump, "text"), "(dotnet)");
}

TEST(threads_that_come_in_turns_are_not_counted_as_there_together)
{
    /* Else a wait may be recompiled between the turns, and have other frames. */
    struct app *app = app_start("stacks", .environment = LIST("DOTNET_TieredCompilation=0"));
    struct capture *capture =
        capture_start(sidecar_start(app), "{'kind':'stacks','samples':10000,'interval':'20ms'}");
    await_sample(capture);
    for (int size = 3; size > 0; size--) {
        app_ask(app, "NextTurn %d", size);
        await_sample(capture);
    }
    json_t *events = capture_finish(capture), *report = capture_report(capture);
    json_t *group = doc_select(report, "groups", "{'count':6,'most_at_once':3,'unchanged':0}");
    assert_contains(doc_dump(group), "Stacks.Turns.Wait");
    int64_t seen_in = count_samples_with(events, doc_find(group, "stack"));
    assert_int_equal(doc_integer(group, "seen_in"), seen_in);
    assert_contains(capture_report_as(capture, "text"),
                    textf("\nup to 3 threads at a time, in %d of ", (int)seen_in));
    for (size_t i = 1; i < doc_length(report, "groups"); i++)
        assert_true(doc_integer(report, textf("groups[%zu].samples", i - 1)) >=
                    doc_integer(report, textf("groups[%zu].samples", i)));
}

static size_t count_frames(json_t *stack, const char *method)
{
    size_t index, count = 0;
    json_t *frame;
    json_array_foreach (stack, index, frame)
        count += strcmp(json_string_value(json_object_get(frame, "method")), method) == 0;
    return count;
}

TEST(deep_stacks_and_5000_threads_are_whole_or_show_the_cut)
{
    /* Else Thread.Sleep is recompiled while the crowd gathers, and inlines other methods. */
    struct app *app = app_start("stacks", .environment = LIST("DOTNET_TieredCompilation=0"));
    struct sidecar *sidecar = sidecar_start(app);
    app_ask(app, "ParkDeep 10000");
    app_expect(app, "ParkCrowd 5000", "ok");
    struct capture *capture = dump(sidecar, "");
    json_t *report = capture_report(capture);
    assert_json(capture->doc, "warnings", "[]");
    assert_int_equal(doc_integer(report, "groups[0].count"), 5000);
    assert_int_equal(doc_length(report, "groups[0].threads"), 5000);
    json_t *stack = doc_find(group_of(report, "10000 deep"), "stack");
    assert_int_equal(count_frames(stack, "Stacks.Crowds.Recurse"), 10000);
    assert_int_equal(count_frames(stack, "[cut]"), 0);

    app_ask(app, "ParkDeep 20000");
    capture = dump(sidecar, "");
    const char *text = capture_report_as(capture, "text");
    assert_contains(text, "too deep");
    assert_contains(text, "... the frame above, 9,999 more times\n");
    assert_contains(text, " more times\n    [cut]\n");
}

TEST(a_call_has_the_callers_that_the_app_sees)
{
    static const char price[] = "{'methods':'Orders.Price','stack':true%s}";
    struct app *app = app_start("stacks");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *all = capture_start(sidecar, price, "");
    struct capture *by_outcome = capture_start(sidecar, price, ",'when':'$return == 6'");
    struct capture *plain = capture_start(sidecar, "{'methods':'Orders.Price'}");
    struct capture *awaited = capture_start(sidecar, "{'methods':'PriceLater','stack':true}");
    json_t *callers[4];
    for (int id = 0; id < 4; id++) {
        assert_string_equal(app_ask(app, "Order %d", id), textf("%d", id * 2 + 2));
        callers[id] = doc_parse(app_ask(app, "Callers"));
    }
    app_expect(app, "OrderDeep 10000", "10001");
    app_expect(app, "OrderLater 4", "9");

    json_t *events = capture_finish(all);
    for (int id = 0; id < 4; id++) {
        json_t *stack = doc_find(json_array_get(events, (size_t)id), "stack");
        assert_json(stack, "[0].method", "'Stacks.Orders.%s'", id % 2 ? "Odd" : "Even");
        assert_frames_agree("the callers", stack, 0, callers[id]);
    }
    assert_int_equal(count_frames(doc_find(events, "[4].stack"), "Stacks.Orders.PlaceDeep"), 510);
    assert_json(events, "[4].stack[510]", "{'method':'[cut]'}");
    schema_check(sidecar_get(sidecar, "/v1/openapi.json"), "ArgumentsEvent",
                 doc_find(events, "[0]"));
    assert_contains(text_of(all, "events?format=text"),
                    " => 2\n  called from\n    Stacks.Orders.Odd  Orders.cs:22\n");

    events = capture_finish(by_outcome);
    assert_int_equal(json_array_size(events), 1);
    assert_frames_agree("the parked callers", doc_find(events, "[0].stack"), 0, callers[3]);
    assert_json_absent(capture_finish(plain), "[0].stack");
    assert_json_has(capture_finish(awaited), "[0].stack[0]",
                    "{'method':'Stacks.Orders.PlaceLater','line':36}");
    assert_contains(
        doc_text(sidecar_call(sidecar, 400, "POST", "/v1/captures?wait=true&format=pprof",
                              "{'kind':'arguments','methods':'Orders.Price'}"),
                 "detail"),
        "has no format pprof");
    assert_int_equal(doc_length(sidecar_get(sidecar, "/v1/captures"), "captures"), 4);
}

/* Each dump holds addresses in code that is about to be freed. */
TEST(plug_ins_unload_while_they_are_dumped_and_captured)
{
    struct app *app = app_start("stacks");
    struct sidecar *sidecar = sidecar_start(app);
    struct capture *dumps = capture_start(
        sidecar, "{'kind':'stacks','samples':10000,'interval':'10ms','duration':600}");
    struct capture *visits = capture_start(
        sidecar, "{'methods':'Plugins.Visit','stack':true,'max_events':1000,'duration':600}");
    app_expect(app, "Unload 200", "200 collected");
    size_t index;
    json_t *visit, *events = capture_finish(visits);
    assert_int_equal(json_array_size(events), 200);
    json_array_foreach (events, index, visit)
        assert_json_has(visit, "stack[0]",
                        "{'method':'Plugin.Entry.Open','module':'stacks_plugin'}");
    capture_stop(dumps);
    const char *folded = capture_report_as(dumps, "folded");
    assert_contains(folded, ";System.Collections.Generic.List.ForEach;"
                            "Plugin.Entry.Open;Stacks.Plugins.Visit");
    assert_lacks(folded, ";[unknown]");

    app_expect(app, "EnterPlugin", "ok");
    json_t *frame = caller_of_park(capture_events(dump(sidecar, ""), ""), "plug-in", 1);
    assert_json_has(frame, "", "{'method':'Plugin.Entry.Open','module':'stacks_plugin','line':18}");
}

TEST(dumps_succeed_among_collections_and_short_lived_threads)
{
    struct app *app = app_start("stacks");
    struct sidecar *sidecar = sidecar_start(app);
    app_expect(app, "StartCollecting", "ok");
    struct capture *first = capture_start(sidecar, "{'kind':'stacks','samples':1000}");
    json_t *report = capture_report(dump(sidecar, "'samples':20,'interval':'10ms'"));
    assert_int_equal(doc_integer(report, "samples"), 20);
    group_of(report, "collector");
    app_stop(app);
    assert_json(capture_await_end(first), "end_reason", "'process_exited'");
}

E2E_MAIN(e2e_test(frames_agree_with_the_apps_own_before_during_and_after_a_capture),
         e2e_test(equal_stacks_are_grouped_in_every_format_also_once_the_app_is_gone),
         e2e_test(in_a_web_app_at_rest_all_threads_are_idle),
         e2e_test(a_main_that_awaits_is_idle_and_one_that_blocks_on_a_task_is_not),
         e2e_test(a_console_app_with_no_names_gets_no_warning),
         e2e_test(threads_that_come_in_turns_are_not_counted_as_there_together),
         e2e_test(deep_stacks_and_5000_threads_are_whole_or_show_the_cut),
         e2e_test(a_call_has_the_callers_that_the_app_sees),
         e2e_test(plug_ins_unload_while_they_are_dumped_and_captured),
         e2e_test(dumps_succeed_among_collections_and_short_lived_threads))

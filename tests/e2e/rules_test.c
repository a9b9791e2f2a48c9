#include "tests/support/command.h"
#include "tests/support/e2e.h"
#include "tests/support/rule.h"
#include "tests/support/schema.h"
#include "tests/support/shell.h"

#include <signal.h>
#include <stdio.h>

#define DUMP "'captures':[{'kind':'stacks','samples':1}]"
#define FILE_RULE(name)                                                                            \
    "{\"name\": \"" name "\", \"on\": \"start\", \"captures\": [{\"kind\": \"gc\"}]}"

static struct sidecar *start_alone(const char *data_dir, const char *const *flags)
{
    return sidecar_start(NULL, .socket_dir = fixture_folder("tmp"), .data_dir = data_dir,
                         .flags = flags);
}

static const char *refused(struct sidecar *sidecar, int status, const char *rule)
{
    return doc_text(sidecar_call(sidecar, status, "POST", "/v1/rules", rule), "detail");
}

static void check_schema(struct sidecar *sidecar, const char *name, json_t *value)
{
    schema_check(sidecar_get(sidecar, "/v1/openapi.json"), name, value);
}

static const char *metrics(struct sidecar *sidecar)
{
    return sidecar_get_text(sidecar, "/metrics");
}

TEST(rules_are_checked_saved_and_audited)
{
    struct sidecar *sidecar = start_alone(NULL, NULL);
    json_t *rule = rule_add(sidecar, "{'name':'a','on':'start','captures':[{'kind':'arguments',"
                                     "'methods':'Twice','when':'value == 4711'}]}");
    assert_json_has(rule, "",
                    "{'cooldown':'10m','keep':20,'fired':0,'last_fired':null,"
                    "'last_error':null,'source':'api'}");
    assert_contains(child_await_log(sidecar->child, "audit: "), "\"rule\":\"a\"");
    assert_lacks(child_log(sidecar->child), "4711");
    sidecar_call(sidecar, 200, "POST", "/v1/rules", "{'name':'a','on':'always'," DUMP "}");

    assert_contains(refused(sidecar, 400, "{'name':'a b','on':'start'," DUMP "}"), "letter");
    assert_contains(refused(sidecar, 400, "{'name':'@history','on':'start'," DUMP "}"), "letter");
    assert_contains(refused(sidecar, 400, "{'name':'b','on':'stop'," DUMP "}"), "\"always\"");
    assert_contains(refused(sidecar, 400, "{'name':'b','on':'start','cooldwn':1," DUMP "}"),
                    "did you mean \"cooldown\"");
    assert_contains(refused(sidecar, 400, "{'name':'b','on':'start','captures':[{'kind':'cpus'}]}"),
                    "\"captures\"[0]: unknown kind");
    assert_contains(refused(sidecar, 400, "{'name':'b','on':{'exception':'a b'}," DUMP "}"), "a b");
    assert_contains(
        refused(sidecar, 400, "{'name':'b','on':{'counter':'cpu','above':80}," DUMP "}"),
        "write 0.8");
    assert_contains(refused(sidecar, 400, "{'name':'b','on':{'counter':'rss','above':1}," DUMP "}"),
                    "did you mean \"rss_bytes\"");
    for (int i = 1; i < 100; i++)
        rule_add(sidecar, "{'name':'r%d','on':'start'," DUMP "}", i);
    assert_contains(refused(sidecar, 409, "{'name':'b','on':'start'," DUMP "}"), "100 rules");
    sidecar_call(sidecar, 204, "DELETE", "/v1/rules/r1", NULL);
    sidecar_call(sidecar, 404, "GET", "/v1/rules/r1", NULL);

    sidecar_kill(sidecar);
    sidecar = start_alone(sidecar->data_dir, NULL);
    json_t *list = sidecar_get(sidecar, "/v1/rules");
    check_schema(sidecar, "RuleList", list);
    assert_int_equal(doc_length(list, "rules"), 99);
    assert_json(rule_get(sidecar, "a"), "on", "'always'");
}

TEST(a_start_rule_fires_once_for_each_process_and_keeps_the_newest)
{
    struct app *first = app_start("incidents");
    struct sidecar *sidecar = sidecar_start(first);
    rule_add(sidecar, "{'name':'other','process':'Shop*','on':'start'," DUMP "}");
    rule_add(sidecar, "{'name':'boot','process':'inci*','on':'start','keep':2," DUMP "}");
    rule_await_fired(sidecar, "boot", 1);
    struct capture *capture = rule_capture(sidecar, "boot", "stacks");
    check_schema(sidecar, "Capture", capture_await_end(capture));
    assert_json_has(sidecar_get(sidecar, "/v1/captures"), "captures", "[{'rule':'boot'}]");
    assert_contains(capture_report_as(capture, "text"), "rule        boot");

    sidecar_stop(sidecar);
    sidecar = sidecar_start(first, .data_dir = sidecar->data_dir);
    app_start("incidents", .tmpdir = first->tmpdir);
    app_start("incidents", .tmpdir = first->tmpdir);
    rule_await_fired(sidecar, "boot", 3);
    wait_until(doc_length(rule_captures(sidecar, "boot"), "") == 2);
    assert_lacks(doc_dump(rule_captures(sidecar, "boot")), doc_text(capture->doc, "process.id"));
    assert_json(rule_get(sidecar, "boot"), "fired", "3");
    assert_json(rule_get(sidecar, "other"), "fired", "0");
    assert_contains(metrics(sidecar), "clrprobe_rule_firings_total{rule=\"boot\"} 3\n");
}

TEST(an_always_rule_misses_no_call_and_recompiles_nothing)
{
    struct app *app = app_start("incidents", .environment = LIST("DOTNET_TieredCompilation=0"));
    struct sidecar *sidecar = sidecar_start(app);
    rule_add(sidecar, "{'name':'calls','on':'always','keep':100,'captures':[{'kind':'arguments',"
                      "'methods':'Program.Twice','duration':1,'max_events':100000}]}");
    rule_await_fired(sidecar, "calls", 1);
    /* Reflection compiles a stub for a method's second call. */
    for (int i = 0; i < 3; i++) {
        app_ask(app, "Twice -1");
        app_ask(app, "Compiled");
    }
    const char *compiled = app_ask(app, "Compiled");
    int calls = 0;
    int64_t enough = doc_integer(rule_get(sidecar, "calls"), "fired") + 2;
    while (doc_integer(rule_get(sidecar, "calls"), "fired") < enough) {
        app_ask(app, "Twice %d", calls++);
        clock_nap(2 * NS_PER_MS); /* to stay within max_per_second */
    }
    assert_string_equal(app_ask(app, "Compiled"), compiled);

    sidecar_call(sidecar, 204, "DELETE", "/v1/rules/calls", NULL);
    assert_json(sidecar_get(sidecar, "/v1/processes/default/masks"), "rejit.used_by", "[]");
    json_t *captures = rule_captures(sidecar, "calls");
    assert_json(captures, "[0].end_reason", "'stopped'");
    assert_json(captures, "[1].end_reason", "'duration'");
    bool *is_seen = fixture_allocate((size_t)calls);
    for (size_t i = 0; i < json_array_size(captures); i++) {
        struct capture capture = {
            sidecar, .path = textf("/v1/captures/%s", doc_text(captures, textf("[%zu].id", i)))};
        json_t *events = capture_events(&capture, "");
        for (size_t e = 0; e < json_array_size(events); e++) {
            int64_t value = doc_integer(json_array_get(events, e), "arguments.value");
            is_seen[MAX_OF(value, 0)] |= value >= 0;
        }
    }
    assert_null(memchr(is_seen, false, (size_t)calls));
}

static void await_trigger(struct sidecar *sidecar)
{
    wait_until(strstr(metrics(sidecar), "clrprobe_captures_running 1\n"));
}

TEST(a_storm_of_exceptions_fires_once_and_a_fatal_one_is_kept)
{
    struct app *app = app_start("incidents");
    struct sidecar *sidecar = sidecar_start(app);
    rule_add(sidecar, "{'name':'format','on':{'exception':'FormatException'}," DUMP "}");
    await_trigger(sidecar);
    assert_json(sidecar_get(sidecar, "/v1/captures"), "captures", "[]");
    app_expect(app, "Mishap 99999999999", "-1");
    for (int i = 0; i < 200; i++)
        app_ask(app, "Mishap word%d", i);
    rule_await_fired(sidecar, "format", 1);
    json_t *capture = capture_await_end(rule_capture(sidecar, "format", "stacks"));
    check_schema(sidecar, "Capture", capture);
    assert_json(capture, "trigger.exception", "'System.FormatException'");
    assert_contains(doc_text(capture, "trigger.message"), "'word0'");
    assert_contains(metrics(sidecar), "clrprobe_captures_running 0\n");

    rule_add(sidecar, "{'name':'fatal','on':{'exception':'TimeoutException'}," DUMP "}");
    await_trigger(sidecar);
    app_expect(app, "Mishap again", "-1");
    child_write_line(app->child, "Crash");
    app_wait(app);
    rule_await_fired(sidecar, "fatal", 1);
    assert_json_has(capture_events(rule_capture(sidecar, "fatal", "exceptions"), ""), "",
                    "[{'message':'the database is gone','unhandled':true}]");
    assert_json(rule_get(sidecar, "format"), "fired", "1");
}

TEST(a_counter_fires_its_rule_once_it_has_been_high_for_long_enough)
{
    struct app *app = app_start("incidents");
    struct sidecar *sidecar = sidecar_start(app);
    const char *backlog = "'counter':'Incidents.Orders/backlog','above'";
    rule_add(sidecar, "{'name':'equal','on':{%s:70}," DUMP "}", backlog);
    rule_add(sidecar, "{'name':'long','on':{%s:50,'for':'1h'}," DUMP "}", backlog);
    rule_add(sidecar, "{'name':'at-once','on':{%s:50}," DUMP "}", backlog);
    rule_add(sidecar, "{'name':'held','on':{%s:50,'for':2}," DUMP "}", backlog);
    await_trigger(sidecar);
    assert_false(app_has_profiler(app));
    app_ask(app, "Backlog 70");
    rule_await_fired(sidecar, "held", 1);
    json_t *first = rule_capture(sidecar, "at-once", "stacks")->doc;
    json_t *held = rule_capture(sidecar, "held", "stacks")->doc;
    check_schema(sidecar, "Capture", held);
    assert_json_has(held, "trigger", "{'counter':'Incidents.Orders/backlog','value':70}");
    assert_true(strcmp(doc_text(first, "trigger.time"), doc_text(held, "trigger.time")) < 0);
    assert_json_has(sidecar_get(sidecar, "/v1/rules"), "rules",
                    "[{'fired':0},{'fired':0},{'fired':1,'last_error':null},{'fired':1}]");
}

TEST(rules_go_on_after_their_process_was_paused)
{
    struct app *app = app_start("incidents");
    struct sidecar *sidecar = sidecar_start(app);
    rule_add(sidecar, "{'name':'idle','on':{'counter':'threadpool_queue','above':1e9}," DUMP "}");
    await_trigger(sidecar);
    child_signal(app->child, SIGSTOP);
    rule_add(sidecar, "{'name':'boot','on':'start'," DUMP "}");
    rule_await_error(sidecar, "boot", "does not answer");
    child_signal(app->child, SIGCONT);
    rule_await_fired(sidecar, "boot", 1);
}

TEST(a_rule_that_fails_says_why_until_it_works)
{
    struct app *app = app_start("incidents");
    struct sidecar *sidecar = sidecar_start(app);
    sidecar_call(sidecar, 200, "PATCH", "/v1/processes/default/masks", "{'gc':'off'}");
    rule_add(sidecar, "{'name':'pauses','on':'start','captures':[{'kind':'gc'}]}");
    assert_contains(rule_await_error(sidecar, "pauses", "cannot start `gc`"), "in incidents");
    child_await_log(sidecar->child, "rule pauses failed");
    assert_contains(metrics(sidecar), "clrprobe_rule_failing{rule=\"pauses\"} 1\n");
    assert_lacks(metrics(sidecar), "clrprobe_rule_failures_total{rule=\"pauses\"} 0\n");

    sidecar_call(sidecar, 200, "PATCH", "/v1/processes/default/masks", "{'gc':'auto'}");
    wait_until(json_is_null(doc_find(rule_get(sidecar, "pauses"), "last_error")));
    assert_json(rule_get(sidecar, "pauses"), "fired", "1");
}

/* The allowance is used up by hand, as 5,000 compilations would take a while. */
TEST(rules_stop_recompiling_at_their_allowance)
{
    struct app *app = app_start("incidents");
    struct sidecar *sidecar = sidecar_start(app);
    rule_add(sidecar, "{'name':'churn','on':'always','cooldown':1,'captures':[{'kind':'arguments',"
                      "'methods':['Program.Twice','Program.Repeat'],'max_events':1}]}");
    rule_await_fired(sidecar, "churn", 1);
    app_ask(app, "Twice 1");
    rule_await_fired(sidecar, "churn", 2);
    sidecar_stop(sidecar);

    const char *path = textf("%s/rules.json", sidecar->data_dir);
    json_t *saved = doc_parse(fixture_read_file(path));
    json_t *record = json_object_iter_value(json_object_iter(doc_find(saved, "processes")));
    int64_t now_ms = clock_wall_ns() / NS_PER_MS, day_ms = INT64_C(24) * 3600 * 1000;
    assert_in_range(doc_integer(record, "repaid_ms") - now_ms, 1, 4 * day_ms / 5000);
    json_object_set_new(record, "repaid_ms", json_integer(now_ms + 2 * day_ms));
    assert_int_equal(json_dump_file(saved, path, 0), 0);
    sidecar = sidecar_start(app, .data_dir = sidecar->data_dir);
    rule_await_error(sidecar, "churn", "5000 recompiled methods");
    assert_json(rule_get(sidecar, "churn"), "fired", "2");
    capture_finish(capture_start(sidecar, "{'methods':'Program.Twice'}"));
}

/* As Kubernetes changes a ConfigMap's file. */
static void replace_file(const char *folder, const char *text)
{
    const char *version = textf("%s/rules.json", fixture_folder("version"));
    FILE *file = fopen(version, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
    shell_in(folder, 0, "ln -s %s next && mv -T next rules.json", version);
}

TEST(the_file_is_followed_and_a_mistake_leaves_the_old_rules)
{
    const char *folder = fixture_folder("config");
    const char *const *flags = LIST("--rules", textf("%s/rules.json", folder));
    const char *mistaken =
        "[\n" FILE_RULE("c") ",\n{\"name\": \"d\", \"on\": \"start\",\n"
                             " \"captures\": [{\"kind\": \"gc\"},\n {\"kind\": \"cpu\",\n"
                             " \"duraton\": 5}]}]";
    replace_file(folder, "[" FILE_RULE("a") "," FILE_RULE("b") "]");
    struct sidecar *sidecar = start_alone(NULL, flags);
    assert_json_has(sidecar_get(sidecar, "/v1/rules"), "rules",
                    "[{'name':'a','source':'file'},{'name':'b'}]");
    sidecar_call(sidecar, 409, "DELETE", "/v1/rules/a", NULL);
    assert_contains(refused(sidecar, 409, "{'name':'a','on':'start'," DUMP "}"), "--rules");
    rule_add(sidecar, "{'name':'mine','on':'start'," DUMP "}");

    replace_file(folder, mistaken);
    assert_contains(child_await_log(sidecar->child, "stay in force"), "rules.json: line 6");
    json_t *list = sidecar_get(sidecar, "/v1/rules");
    assert_contains(doc_text(list, "file_error"), "did you mean \"duration\"");
    assert_int_equal(doc_length(list, "rules"), 3);
    assert_contains(metrics(sidecar), "clrprobe_rules_file_valid 0\n");
    sidecar_stop(sidecar);
    sidecar = start_alone(sidecar->data_dir, flags);
    assert_int_equal(doc_length(sidecar_get(sidecar, "/v1/rules"), "rules"), 3);
    assert_contains(console_run(console_open(folder, NULL), 1, "serve --listen 127.0.0.1:0 %s %s",
                                flags[0], flags[1]),
                    "line 6");

    replace_file(folder, FILE_RULE("b"));
    child_await_log(sidecar->child, "\"action\":\"deleted\",\"rule\":\"a\"");
    wait_until(strstr(metrics(sidecar), "clrprobe_rules_file_valid 1\n"));
    assert_json_has(sidecar_get(sidecar, "/v1/rules"), "rules", "[{'name':'b'},{'name':'mine'}]");
    sidecar_stop(sidecar);
    sidecar = start_alone(sidecar->data_dir, NULL);
    assert_json_has(sidecar_get(sidecar, "/v1/rules"), "rules", "[{'name':'mine'}]");
}

TEST(the_command_changes_rules_and_runs_none)
{
    struct app *app = app_start("incidents");
    struct console *console = console_open(app->tmpdir, NULL);
    const char *added = console_run(console, 0, "rules --add '" FILE_RULE("boot") "'");
    assert_contains(added, "boot  *        start  gc");
    assert_contains(added, "only while `clrprobe serve`");
    assert_false(app_has_profiler(app));
    assert_contains(shell_in(SOURCE_DIR "/deploy/kubernetes/rules", 0,
                             "sed '1,/rules.json: |/d' configmap.yaml | clrprobe rules --check -"),
                    "cpu > 0.8 for 10s");

    struct sidecar *sidecar = sidecar_start(app, .data_dir = console->data_dir);
    rule_await_fired(sidecar, "boot", 1);
    assert_contains(console_run(console, 0, "captures --rule boot"), "(rule boot)");
    assert_contains(console_run(console, 1, "rules --delete bot"), "did you mean \"boot\"");
    assert_json(console_json(console, "rules --delete boot"), "rules", "[]");
}

E2E_MAIN(e2e_test(rules_are_checked_saved_and_audited),
         e2e_test(a_start_rule_fires_once_for_each_process_and_keeps_the_newest),
         e2e_test(an_always_rule_misses_no_call_and_recompiles_nothing),
         e2e_test(a_storm_of_exceptions_fires_once_and_a_fatal_one_is_kept),
         e2e_test(a_counter_fires_its_rule_once_it_has_been_high_for_long_enough),
         e2e_test(rules_go_on_after_their_process_was_paused),
         e2e_test(a_rule_that_fails_says_why_until_it_works),
         e2e_test(rules_stop_recompiling_at_their_allowance),
         e2e_test(the_file_is_followed_and_a_mistake_leaves_the_old_rules),
         e2e_test(the_command_changes_rules_and_runs_none))

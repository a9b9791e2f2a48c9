#include "tests/support/e2e.h"
#include "tests/support/prepared.h"
#include "tests/support/rig.h"

#include <stdlib.h>
#include <string.h>

#define ELT "'engine':'elt',"
#define MASKS "/v1/processes/default/masks"

enum {
    LEAST_SIGNATURES = 47
};

static struct rig start_prepared(const char *const *variables)
{
    return rig_for(
        app_start("hooks", .environment = list_join(prepared_variables(fixture_folder("prepared")),
                                                    variables)));
}

static int64_t ask_number(struct app *app, const char *command)
{
    return strtoll(app_ask(app, "%s", command), NULL, 10);
}

/* As the app's Leaves does. */
static const char *leaves_of(json_t *value)
{
    const char *text = "", *key;
    json_t *inner;
    size_t index;
    if (json_is_string(value))
        return textf(" %s", json_string_value(value));
    if (json_is_real(value))
        return textf(" %.15g", json_real_value(value));
    if (!json_is_object(value) && !json_is_array(value))
        return textf(" %s", doc_dump(value));
    json_array_foreach (value, index, inner)
        text = textf("%s%s", text, leaves_of(inner));
    json_object_foreach (value, key, inner)
        text = textf("%s%s", text, strcmp(key, "$type") == 0 ? "" : leaves_of(inner));
    return text;
}

/* Code that several types share learns each of them in a hook, so their first calls are left out.
 */
static void check_signatures(const char *const *variables)
{
    struct rig rig = start_prepared(variables);
    const char *request =
        "'methods':['Hooks.Signatures.*','Hooks.Signatures.*.*'],'max_events':10000";
    struct capture *hooked = capture_start(rig.sidecar, "{" ELT "%s}", request);
    app_ask(rig.app, "CallSignatures");
    capture_finish(hooked);
    struct capture *rewritten = capture_start(rig.sidecar, "{%s}", request);
    const char *expected = app_ask(rig.app, "CallSignatures");
    json_t *rewritten_events = capture_finish(rewritten);
    hooked = capture_start(rig.sidecar, "{" ELT "%s}", request);
    assert_string_equal(app_ask(rig.app, "CallSignatures"), expected);
    json_t *events = capture_finish(hooked), *event;

    char *calls = textf("%s", expected);
    size_t index, count = 0;
    assert_int_equal(json_array_size(events), json_array_size(rewritten_events));
    json_array_foreach (events, index, event) {
        json_t *other = json_array_get(rewritten_events, index);
        const char *name = strrchr(doc_text(event, "method"), '.') + 1;
        assert_string_equal(doc_dump(doc_find(event, "arguments")),
                            doc_dump(doc_find(other, "arguments")));
        if (strcmp(name, "ctor") == 0)
            continue;
        assert_string_equal(doc_dump(doc_find(event, "return")),
                            doc_dump(doc_find(other, "return")));
        assert_string_equal(textf("%.*s%s%s", (int)strcspn(name, "<"), name,
                                  leaves_of(doc_find(event, "arguments")),
                                  leaves_of(doc_find(event, "return"))),
                            strsep(&calls, "|"));
        assert_json_absent(event, "out");
        count++;
    }
    assert_null(calls);
    assert_true(count >= LEAST_SIGNATURES);
    assert_json(events, "[0].arguments", "{'a':170,'b':187,'c':204,'text':'bar'}");
}

TEST(signatures_give_the_apps_values_at_the_first_tier)
{
    check_signatures(LIST("DOTNET_TieredCompilation=1"));
}

TEST(signatures_give_the_apps_values_in_optimized_code)
{
    check_signatures(LIST("DOTNET_TieredCompilation=0"));
}

/* Each call as `method argument:outcome`, in the order of their ending. */
static const char *outcomes_of(json_t *events)
{
    const char *text = "";
    json_t *event;
    size_t index;
    json_array_foreach (events, index, event) {
        json_t *failure = doc_find(event, "exception");
        text = textf("%s%s%s ->%s; ", text, strrchr(doc_text(event, "method"), '.') + 1,
                     leaves_of(doc_find(event, "arguments")),
                     leaves_of(failure ? doc_find(failure, "message") : doc_find(event, "return")));
    }
    return text;
}

/* Each node must have had one call, which is over. */
static const char *shape_of(json_t *node)
{
    const char *text = textf("%s(", strrchr(doc_text(node, "method"), '.') + 1);
    json_t *child;
    size_t index;
    assert_json(node, "calls", "1");
    assert_json_absent(node, "running");
    json_array_foreach (doc_find(node, "children"), index, child)
        text = textf("%s%s", text, shape_of(child));
    return textf("%s)", text);
}

static void assert_all_calls_left(const struct capture *capture)
{
    json_t *report = capture_report(capture), *method;
    size_t index;
    assert_int_equal(doc_length(report, "methods"), doc_length(capture->doc, "methods"));
    json_array_foreach (doc_find(report, "methods"), index, method)
        assert_json_has(method, "", "{'in_flight':0,'stats':{'dropped':0}}");
}

static void check_outcomes(struct rig rig, const char *command, const char *answer,
                           const char *outcomes)
{
    struct capture *capture = capture_start(rig.sidecar, "{" ELT "'methods':'Hooks.Unwinding.*'}");
    app_expect(rig.app, command, answer);
    assert_string_equal(outcomes_of(capture_finish(capture)), outcomes);
}

static void check_exceptions(struct rig rig)
{
    check_outcomes(
        rig, "Descend 3 2", "101",
        "Descend 0 2 -> bottom; Descend 1 2 -> bottom; Descend 2 2 -> 100; Descend 3 2 -> 101; ");
    check_outcomes(rig, "Rethrow", "-1",
                   "Fail first -> first; Fine 0 -> 1; Rethrow 0 -> from 0; Fine 1 -> 2; "
                   "Rethrow 1 -> from 1; Rethrow 2 -> -1; ");
    check_outcomes(
        rig, "CleanUp false", "InvalidOperationException",
        "Fail outer -> outer; Fail inner -> inner; lambda-0 -> inner; CleanUp false -> outer; ");
    check_outcomes(
        rig, "CleanUp true", "TimeoutException",
        "Fail outer -> outer; Fail inner -> inner; lambda-0 -> inner; CleanUp true -> replaced; ");
    check_outcomes(rig, "Dereference", "NullReferenceException",
                   "Dereference null -> Object reference not set to an instance of an object.; ");
}

/* Without hooks the JIT makes Middle jump to Inner. */
static void check_calls_in_tail_position(struct rig rig)
{
    struct capture *capture = capture_start(rig.sidecar, "{" ELT "'methods':'Hooks.Tails.*'}");
    app_expect(rig.app, "CallTails 1", "8");
    assert_string_equal(outcomes_of(capture_finish(capture)),
                        "Inner 3 -> 4; Middle 2 -> 4; Outer 1 -> 8; ");
}

/* A million frames would overflow the stack. */
static void check_explicit_tail_calls(struct rig rig)
{
    const char *answer = app_ask(rig.app, "RunTailCalls 1000000");
    struct capture *capture =
        capture_start(rig.sidecar, "{" ELT "'methods':['IsEven','IsOdd','Code.Jump','RunTailCalls']"
                                   ",'when':'$duration >= 0ms','max_events':20}");
    app_ask(rig.app, "RunTailCalls 1");
    json_t *events = capture_finish(capture);
    assert_int_equal(json_array_size(events), 12);
    assert_contains(doc_text(events, "[0].return.$reason"), "tail call");
    assert_json_has(events, "[1]", "{'method':'Raw.Code.IsOdd','return':0}");
    assert_json(events, "[2].method", "'Raw.Code.Jump'");
    assert_json_has(events, "[11]", "{'method':'Shapes.Program.RunTailCalls','return':'0 1'}");

    capture = capture_start(
        rig.sidecar, "{" ELT "'methods':['IsEven','IsOdd'],'max_events':1,'keep_counting':true}");
    app_expect(rig.app, "RunTailCalls 1000000", answer);
    capture_finish(capture);
    assert_json(capture->doc, "stats.calls", "1000009");
    assert_all_calls_left(capture);
}

/* The tree of Rethrow is left three times by an exception, and once by a return. */
static void check_trees(struct rig rig)
{
    struct capture *capture =
        capture_start(rig.sidecar, "{" ELT "'kind':'trace','callees':4,'methods':['Program.Rethrow'"
                                   ",'Program.CallTails','Accounts.Later']}");
    app_expect(rig.app, "Rethrow", "-1");
    app_expect(rig.app, "CallTails 1", "8");
    app_expect(rig.app, "Later 4", "4");
    json_t *events = capture_finish(capture);
    assert_int_equal(json_array_size(events), 3);
    assert_string_equal(shape_of(doc_find(events, "[0].tree")),
                        "Rethrow(Rethrow(Rethrow(Rethrow(Fail()Fine())Fine())))");
    assert_string_equal(shape_of(doc_find(events, "[1].tree")),
                        "CallTails(Outer(Middle(Inner())))");
    assert_json_has(events, "[1]", "{'arguments':{'value':1},'return':8}");
    assert_string_equal(shape_of(doc_find(events, "[2].tree")), "Later()");
    assert_contains(
        doc_text(doc_select(capture->doc, "methods", "{'method':'Hooks.Accounts.Later'}"),
                 "reason"),
        "do not follow an await");
}

TEST(exceptions_and_tail_calls_end_the_right_calls)
{
    struct rig rig = start_prepared(LIST("DOTNET_TieredCompilation=1"));
    check_exceptions(rig);
    rig = start_prepared(LIST("DOTNET_TieredCompilation=0"));
    check_exceptions(rig);
    check_calls_in_tail_position(rig);
    check_trees(rig);
}

TEST(hooks_change_nothing_in_methods_of_any_shape)
{
    static const char *const commands[] = {"RunSignatures",   "RunReturns",    "RunLoops",
                                           "RunConstructors", "RunGenerics",   "RunRegions",
                                           "RunTraces",       "RunBranches",   "RunMissingType",
                                           "RunBuilders",     "RunOddAwaiters"};
    struct rig rig =
        rig_for(app_start("shapes", .environment = prepared_variables(fixture_folder("prepared"))));
    const char *answers[COUNT_OF(commands)];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        answers[i] = app_ask(rig.app, "%s", commands[i]);
    struct capture *capture = capture_start(
        rig.sidecar, "{" ELT "'methods':['Shapes.*','Raw.Code.*'],'this':true,'max_methods':1000,'"
                     "max_events':100000,'max_per_second':100000}");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        app_expect(rig.app, commands[i], answers[i]);
    json_t *events = capture_finish(capture);
    assert_all_calls_left(capture);
    assert_json_has(rig_call_of(events, "Walker.Walk"), "",
                    "{'this':{'Place':0,'Step':2},'arguments':{'count':3},'return':6}");
    assert_json(rig_call_of(events, "TakesMissing"), "return", "5");
    check_explicit_tail_calls(rig);
}

static void check_precompiled_method(struct rig rig)
{
    app_expect(rig.app, "ParseVersion 1.2", "1.2");
    struct capture *capture =
        capture_start(rig.sidecar, "{" ELT "'methods':'System.Version.Parse(string)'}");
    app_expect(rig.app, "ParseVersion 3.4", "3.4");
    assert_json(capture_finish(capture), "[0].arguments", "{'input':'3.4'}");
}

static void check_first_call_is_judged_and_redacted(struct rig rig)
{
    struct capture *capture =
        capture_start(rig.sidecar, "{" ELT "'methods':'Accounts.Enter','stack':true,'max_events':1,"
                                   "'when':'order.Buyer.Place.B == 2 && order.Id > 1'}");
    assert_contains(doc_text(capture->doc, "warnings[0]"), "trace_id");
    app_expect(rig.app, "Enter 3", "True");
    capture_await_end(capture);
    json_t *events = capture_finish(capture);
    assert_json_has(
        events, "[0]",
        "{'arguments':{'user':'ada','order':{'Id':3,'Buyer':{'Name':'Ada'}}},'return':true}");
    assert_lacks(doc_dump(events), "hunter2");
    assert_json(events, "[0].stack[0].method", "'Hooks.Program.Enter'");
    assert_contains(doc_dump(doc_find(events, "[0].stack")), "Harness.Commands.Serve");

    capture = capture_start(
        rig.sidecar, "{" ELT "'methods':'Accounts.Enter','when':'!$return','select':'order.Id'}");
    app_expect(rig.app, "Enter 3", "True");
    app_expect(rig.app, "Enter 30", "False");
    assert_json(capture_finish(capture), "[0].selected", "{'order.Id':30}");
    assert_json_has(capture->doc, "stats", "{'calls':2,'matched':1}");
}

static void check_what_hooks_cannot_show(struct rig rig)
{
    struct capture *capture = capture_start(rig.sidecar, "{" ELT "'methods':'Accounts.Later'}");
    rig_assert_all_methods_are(capture, "entry_only");
    app_expect(rig.app, "Later 4", "4");
    json_t *events = capture_finish(capture);
    assert_json(events, "[0].arguments", "{'value':4}");
    assert_json_absent(events, "[0].return");

    capture = capture_start(rig.sidecar, "{" ELT "'methods':'Accounts.Count','max_events':100000}");
    wait_until(app_ask(rig.app, "Count") && strstr(doc_dump(capture_events(capture, "")), "[1,2]"));
    assert_contains(doc_dump(doc_find(capture_finish(capture), "[0]")), "for the first time");
}

static void check_both_engines_at_once(struct rig rig)
{
    const char *const requests[] = {"{" ELT "'methods':'Accounts.Enter'}",
                                    "{'methods':'Accounts.Enter'}"};
    for (size_t first = 0; first < 2; first++) {
        struct capture *early = capture_start(rig.sidecar, "%s", requests[first]);
        app_expect(rig.app, "Enter 1", "True");
        struct capture *late = capture_start(rig.sidecar, "%s", requests[1 - first]);
        app_expect(rig.app, "Enter 2", "True");
        json_t *early_events = capture_finish(early);
        app_expect(rig.app, "Enter 30", "False");
        json_t *late_events = capture_finish(late);
        assert_int_equal(json_array_size(early_events), 2);
        assert_int_equal(json_array_size(late_events), 2);
        assert_json_has(early_events, "[1]", "{'arguments':{'order':{'Id':2}},'return':true}");
        assert_json_has(late_events, "[0]", "{'arguments':{'order':{'Id':2}},'return':true}");
        assert_json_has(late_events, "[1]", "{'arguments':{'order':{'Id':30}},'return':false}");
    }
}

TEST(hooks_share_conditions_values_and_methods_with_rejit)
{
    struct rig rig = start_prepared(LIST("DOTNET_TieredCompilation=1"));
    check_first_call_is_judged_and_redacted(rig);
    check_what_hooks_cannot_show(rig);
    check_both_engines_at_once(rig);
    check_precompiled_method(rig);
}

static void check_hooks_survive_recompiling(struct rig rig)
{
    struct capture *capture = capture_start(
        rig.sidecar,
        "{" ELT "'methods':['Tiers.Hot','Tiers.Loop'],'max_events':1,'keep_counting':true}");
    app_expect(rig.app, "Loop", "1");
    int64_t calls = 1 + ask_number(rig.app, "HeatUp");
    /* With its precompiled code the workload compiles a handful of methods, and without it 200. */
    assert_in_range(ask_number(rig.app, "UseXml"), 1, 50);
    assert_json_has(sidecar_get(rig.sidecar, MASKS), "",
                    "{'low':'0x1e040064','elt':{'enabled':true}}");
    assert_json_has(capture_finish(capture), "[0]", "{'method':'Hooks.Tiers.Loop','return':1}");
    assert_json_has(capture->doc, "stats", "{'calls':%lld,'dropped':0}", (long long)calls);
    assert_all_calls_left(capture);
}

/* The capture ends only when each call that it has seen enter has also left. */
static void cycle_hooks(struct rig rig)
{
    struct capture *capture =
        capture_start(rig.sidecar, "{" ELT "'methods':'Load.Work','max_events':30}");
    assert_json(capture_await_end(capture), "end_reason", "'max_events'");
    json_t *events = capture_finish(capture), *event;
    size_t index;
    assert_int_equal(json_array_size(events), 30);
    assert_all_calls_left(capture);
    json_array_foreach (events, index, event) {
        long long value = doc_integer(event, "arguments.value");
        const char *text = textf("%lld", value);
        assert_string_equal(doc_text(event, "arguments.text"), text);
        if (value % 7 == 0)
            assert_json(event, "exception.type", "'System.FormatException'");
        else
            assert_int_equal(doc_integer(event, "return"), 3 * value + (long long)strlen(text));
    }
}

TEST(hooks_come_and_go_under_load)
{
    struct rig rig = start_prepared(LIST("DOTNET_TieredCompilation=1"));
    sidecar_call(rig.sidecar, 200, "POST", "/v1/processes/default/attach", NULL);
    const char *idle_mask = doc_text(sidecar_get(rig.sidecar, MASKS), "low");
    app_expect(rig.app, "StartLoad", "ok");
    for (int cycle = 0; cycle < fixture_size(20, 100); cycle++)
        cycle_hooks(rig);
    app_expect(rig.app, "WrongResults", "0");
    check_hooks_survive_recompiling(rig);
    assert_string_equal(doc_text(sidecar_get(rig.sidecar, MASKS), "low"), idle_mask);
}

TEST(an_attached_process_says_how_to_get_hooks)
{
    const char *detail =
        capture_refused(sidecar_start(app_start("hooks")), 409, "{" ELT "'methods':'Load.Work'}");
    assert_contains(detail, "clrprobe prepare");
    assert_contains(detail, "`rejit`, which gives the same events");
}

E2E_MAIN(e2e_test(signatures_give_the_apps_values_at_the_first_tier),
         e2e_test(signatures_give_the_apps_values_in_optimized_code),
         e2e_test(exceptions_and_tail_calls_end_the_right_calls),
         e2e_test(hooks_change_nothing_in_methods_of_any_shape),
         e2e_test(hooks_share_conditions_values_and_methods_with_rejit),
         e2e_test(hooks_come_and_go_under_load),
         e2e_test(an_attached_process_says_how_to_get_hooks))

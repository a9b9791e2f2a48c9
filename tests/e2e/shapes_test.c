/* Methods of the shapes that break IL rewriters do under a probe what they do without one, and
 * their events are right. The C# is in tests/apps/shapes. */
#include "tests/support/e2e.h"
#include "tests/support/rig.h"

#include <errno.h>
#include <stdlib.h>

static void check_signatures(struct rig rig)
{
    json_t *events = rig_probe_unchanged(rig, "RunSignatures", "'Shapes.Signatures.*'");
    assert_json_has(rig_call_of(events, "Signatures.PinnedThenSpan"), "",
                    "{'arguments':{'numbers':[1,2,3]},'return':6}");
    assert_json_has(rig_call_of(events, "Signatures.Unusual"), "",
                    "{'arguments':{'point':{'X':3,'Y':4}},'return':-12}");
    assert_json_has(rig_call_of(events, "Signatures.Sum"), "",
                    "{'arguments':{'numbers':[1,2,3]},'return':6}");
    assert_json(rig_call_of(events, "Signatures.First"), "return", "1");
    assert_json(rig_call_of(events, "Signatures.OnStack"), "return", "25");
    assert_json(rig_call_of(events, "Signatures.Referred"), "return", "8");
}

static void check_returns(struct rig rig)
{
    json_t *events = rig_probe_unchanged(rig, "RunReturns", "'Shapes.Returns.*'");
    assert_json(rig_call_of(events, "Returns.Slot"), "return", "2");
    assert_json(rig_call_of(events, "Returns.Tail"), "return", "[20,3]");
    assert_json(doc_select(events, "", "{'arguments':{'first':true}}"), "return", "5");
    assert_json(doc_select(events, "", "{'arguments':{'first':false}}"), "return", "6");
    assert_json(rig_call_of(events, "Returns.Narrow"), "return", "255");
    assert_json_has(rig_call_of(events, "Returns.Wide"), "return",
                    "{'A':7,'B':3.5,'C':'text','D':-7}");
    /* The caller's variables, although the method points `first` elsewhere. */
    assert_json(rig_call_of(events, "Returns.Reseat"), "out", "{'first':11,'second':102}");
}

static void check_loops(struct rig rig)
{
    json_t *events = rig_probe_unchanged(rig, "RunLoops", "'Shapes.Loops.*'");
    assert_json_has(rig_call_of(events, "Loops.Add"), "",
                    "{'this':{'scale':10},'return':2,'out':{'total':34},'arguments':"
                    "{'numbers':[1,2,3],'text':'ab','weight':0.5,'origin':{'Y':2},'total':1}}");
    assert_json_has(rig_call_of(events, "Walker.Walk"), "",
                    "{'this':{'Place':0,'Step':2},'arguments':{'count':3},'return':6}");
}

static void check_constructors(struct rig rig)
{
    json_t *events = rig_probe_unchanged(rig, "RunConstructors", "'Shapes.Construction.*'");
    assert_json(rig_call_of(events, "Construction.Base..ctor"), "arguments", "{'seed':8}");
    assert_json(rig_call_of(events, "Construction.Pair..ctor"), "arguments",
                "{'left':1,'right':2}");
    doc_select(events, "", "{'arguments':{'seed':4,'more':10}}");

    struct capture *capture = capture_start(rig.sidecar, "{'methods':'Construction.Lazy..cctor'}");
    app_expect(rig.app, "RunStaticConstructor", "42");
    assert_int_equal(doc_length(capture_finish(capture), ""), 1);
    app_expect(rig.app, "RunStaticConstructor", "42");
}

static void check_generics(struct rig rig)
{
    json_t *events =
        rig_probe_unchanged(rig, "RunGenerics", "['Shapes.Outer.*','Shapes.Constrained.*']");
    assert_json_has(doc_select(events, "", "{'arguments':{'t':1,'u':'two','v':3.5}}"), "return",
                    "{'Item1':1,'Item2':'two','Item3':3.5}");
    assert_json_has(doc_select(events, "", "{'arguments':{'t':'one','u':2,'v':'three'}}"), "return",
                    "{'Item1':'one','Item2':2,'Item3':'three'}");
    assert_json_has(doc_select(events, "", "{'arguments':{'u':{'X':1}}}"), "return",
                    "{'X':1,'Y':2}");
    doc_select(events, "", "{'return':'held'}");
    assert_json_has(rig_call_of(events, "Constrained.Bump"), "",
                    "{'arguments':{'counter':{'count':0}},'return':3}");
}

static void check_regions(struct rig rig)
{
    json_t *events = rig_probe_unchanged(rig, "RunRegions", "'Shapes.Regions.*'");
    assert_json_has(events, "",
                    "[{'arguments':{'failure':'none'},'return':1},"
                    " {'arguments':{'failure':'inner'},'return':2},"
                    " {'exception':{'type':'System.InvalidOperationException','message':'passes'}},"
                    " {'exception':{'type':'System.FormatException','message':'replacement'}},"
                    " {'arguments':{'failure':'swallowed'},'return':3},"
                    " {'return':true},"
                    " {'arguments':{'attempts':3},'return':0}]");
    assert_json_absent(events, "[2].return");
    assert_json_absent(events, "[4].exception");
}

static void check_branches(struct rig rig)
{
    json_t *events = rig_probe_unchanged(rig, "RunBranches", "['Raw.Code.Far*','Raw.Code.Switch']");
    assert_int_equal(doc_length(events, ""), 3 + 302);
    assert_json(events, "[0].return", "7");
    assert_json(events, "[1].return", "8");
    assert_json(events, "[2].return", "6");
    for (int value = -1; value <= 300; value++)
        assert_json(events, textf("[%d].return", 4 + value), "%d",
                    value >= 0 && value < 300 ? value * 3 : -1);
}

static void check_stack_traces(struct rig rig)
{
    assert_contains(app_ask(rig.app, "RunTraces"), "Regions.cs:line");
    json_t *events = rig_probe_unchanged(rig, "RunTraces", "'Shapes.Traces.*'");
    assert_json(rig_call_of(events, "Traces.Later"), "exception.type",
                "'System.InvalidOperationException'");
    assert_contains(doc_text(rig_call_of(events, "Traces.Here"), "return"), "here on line");
}

static void check_surroundings(struct rig rig)
{
    assert_contains(app_ask(rig.app, "RunSurroundings"), textf("-1 %d ", EBADF));
    json_t *events = rig_probe_unchanged(rig, "RunSurroundings", "'Shapes.Surroundings.*'");
    assert_json(rig_call_of(events, "CloseNothing"), "return.Result", "-1");
    assert_json(rig_call_of(events, "FromNative"), "return", "5");
    assert_json(rig_call_of(events, "LongLoop"), "return", "4999950000");
    assert_json_has(rig_call_of(events, "Square.Area"), "", "{'this':{'side':3},'return':9}");
    assert_json_has(rig_call_of(events, "IShape.Doubled"), "", "{'this':{'side':3},'return':18}");
    assert_json(rig_call_of(events, "Square.Pair"), "return.Item2", "'generic'");
    assert_json(rig_call_of(events, "FailsInFilter"), "exception.type", "'System.FormatException'");
    assert_json(rig_call_of(events, "SeenInFilter"), "return", "false");
}

/* Larger frames bring a deep recursion nearer to overflowing its stack. */
static void check_frame_size(struct rig rig)
{
    enum {
        MAX_ADDED_BYTES = 128
    };
    long bare = strtol(app_ask(rig.app, "FrameBytes"), NULL, 10);
    struct capture *capture =
        capture_start(rig.sidecar, "{'methods':'Recursion.Descend','max_events':1000}");
    long probed = strtol(app_ask(rig.app, "FrameBytes"), NULL, 10);
    assert_int_equal(doc_length(capture_finish(capture), ""), 102);
    print_message("a frame of %ld bytes has %ld under a probe\n", bare, probed);
    assert_in_range(probed, bare, bare + MAX_ADDED_BYTES);
}

static void check_tail_calls(struct rig rig)
{
    const char *command = "RunTailCalls 10000000";
    app_expect(rig.app, command, "1 1");
    struct capture *capture =
        capture_start(rig.sidecar, "{'methods':['Raw.Code.Is*','Raw.Code.Jump'],'max_events':10,"
                                   "'keep_counting':true,'max_overhead':1}");
    rig_assert_all_methods_are(capture, "entry_only");
    assert_contains(
        doc_text(doc_select(capture->doc, "methods", "{'method':'Raw.Code.IsOdd'}"), "reason"),
        "tail calls");
    assert_contains(
        doc_text(doc_select(capture->doc, "methods", "{'method':'Raw.Code.Jump'}"), "reason"),
        "jump");
    app_expect(rig.app, command, "1 1");
    assert_json(capture_finish(capture), "[1].arguments", "{'arg0':9999999}");
    /* IsEven from 10,000,000 to 0, then Jump, then IsOdd from 7 to 0. */
    assert_json(capture->doc, "stats.calls", "%d", 10000001 + 1 + 8);
    app_expect(rig.app, command, "1 1");
}

static void check_all_shapes(struct app *app)
{
    struct rig rig = rig_for(app);
    check_signatures(rig);
    check_returns(rig);
    check_loops(rig);
    check_constructors(rig);
    check_generics(rig);
    check_regions(rig);
    check_branches(rig);
    check_stack_traces(rig);
    check_surroundings(rig);
    check_frame_size(rig);
    check_tail_calls(rig);
}

/* A rewritten method starts at the JIT's first tier, whatever the original had reached. */
TEST(shapes_behave_alike_at_the_first_tier)
{
    check_all_shapes(app_start("shapes"));
}

TEST(shapes_behave_alike_when_optimized)
{
    check_all_shapes(app_start("shapes", .environment = LIST("DOTNET_TieredCompilation=0")));
}

TEST(shapes_behave_alike_in_a_debug_build)
{
    check_all_shapes(app_start("shapes_debug"));
}

TEST(what_cannot_be_rewritten_is_refused_with_the_reason)
{
    struct rig rig = rig_for(app_start("shapes"));
    assert_contains(capture_refused(rig.sidecar, 409, "{'methods':'VariableArguments.Count'}"),
                    "variable argument list");
    assert_contains(capture_refused(rig.sidecar, 409, "{'methods':'NeverLoaded.Suspends'}"),
                    "runtime-async");
}

TEST(a_probe_needs_no_type_that_the_method_did_not)
{
    struct rig rig = rig_for(app_start("shapes"));
    app_expect(rig.app, "RunMissingType", "5 0");
    assert_json(rig_probe_unchanged(rig, "RunMissingType", "'Raw.Code.TakesMissing'"), "[0].return",
                "5");
}

static const char *death_of(struct app *app)
{
    child_write_line(app->child, "DieUnhandled");
    int status = app_wait(app);
    return textf("%d %s", status, child_log(app->child));
}

TEST(an_unhandled_exception_ends_the_app_alike)
{
    const char *expected = death_of(app_start("shapes"));
    assert_contains(expected, "Unhandled exception. System.InvalidOperationException: unhandled");
    struct rig rig = rig_for(app_start("shapes"));
    struct capture *capture = capture_start(rig.sidecar, "{'methods':'Regions.Nested'}");
    assert_string_equal(death_of(rig.app), expected);
    capture_await_end(capture);
    assert_json(capture_events(capture, ""), "[0].arguments", "{'failure':'unhandled'}");
}

TEST(ref_structs_of_newer_runtimes_pass_through)
{
    struct rig rig = rig_for(app_start("shapes_10", .runtime = 10));
    json_t *events = rig_probe_unchanged(rig, "RunRefStructs", "'Shapes.RefStructs.*'");
    assert_json_has(events, "",
                    "[{'arguments':{'value':20},'return':21},"
                    " {'method':'Shapes.RefStructs.Enter'},"
                    " {'arguments':{'value':[1,2,3]},'return':[1,2,3]},"
                    " {'arguments':{'value':'text'},'return':'text'}]");
}

E2E_MAIN(e2e_test(shapes_behave_alike_at_the_first_tier),
         e2e_test(shapes_behave_alike_when_optimized),
         e2e_test(shapes_behave_alike_in_a_debug_build),
         e2e_test(what_cannot_be_rewritten_is_refused_with_the_reason),
         e2e_test(a_probe_needs_no_type_that_the_method_did_not),
         e2e_test(an_unhandled_exception_ends_the_app_alike),
         e2e_test(ref_structs_of_newer_runtimes_pass_through))

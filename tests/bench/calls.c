/* What one call costs the thread that makes it. Each contender has a process of its own. */
#include "tests/bench/bench.h"
#include "tests/support/marks.h"
#include "tests/support/prepared.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    CHEAP_CALLS = 2 * 1000 * 1000,
    TASKS = 500 * 1000,
    HOOKED_CALLS = 100 * 1000,
    LOOPS = 10 * 1000,
    /* A burst fits in the ring, so that no call is made cheaper by being dropped. */
    RECORDED_CALLS = 500,
    BURSTS = 5,
    ESTIMATE_LAG_US = 400 * 1000, /* the profiler publishes it four times a second */
};

enum stage {
    BARE,
    ATTACHED,
    FILTERED, /* a capture counts the calls, and records next to none */
    RECORDED,
    AFTER_CAPTURE,
    IN_TREE,      /* the calls are callees in a trace */
    OUTSIDE_TREE, /* they are probed for a trace whose root is not running */
    BESIDE_TASKS, /* the calls are not probed, but a capture is watching other tasks */
    AFTER_TASKS,  /* that capture has ended */
    HARMONY,      /* no profiler: the app of tests/bench/harmony logs its own calls */
    COLLECTING,   /* a `gc` capture runs */
};

enum launch {
    PLAIN,
    PREPARED,
    WITH_BARE_HOOKS,
    WITH_RELEASE, /* the agent and the profiler are those of the last release */
};

struct calls {
    const char *workload; /* a method of Workloads.cs */
    enum stage stage;
    const char *request; /* fields of the capture */
    int count;           /* in a burst */
    bool two_threads;
    enum launch launch;
    const char *mark; /* of the line in Workloads.cs, for a `locals` capture */
};

struct caller {
    struct calls calls;
    struct app *app;
    struct capture *capture;
    int64_t calls_before_capture, dropped_in_warm_up;
};

static int64_t calls_so_far(struct caller *caller)
{
    return strtoll(app_ask(caller->app, "CallsSoFar"), NULL, 10) - caller->calls_before_capture;
}

static int64_t calls_accounted_for(struct caller *caller)
{
    json_t *capture = capture_get(caller->capture);
    assert_json_has(capture, "", "{'state':'running','stats':{'undecided':0}}");
    if (caller->calls.stage == FILTERED)
        return doc_integer(capture, "stats.calls");
    if (caller->calls.stage == IN_TREE) {
        json_t *report = capture_report(caller->capture);
        return json_integer_value(doc_find(report, "tree.children[0].children[0].calls"));
    }
    if (caller->calls.stage == OUTSIDE_TREE) {
        assert_json(capture, "callees[0].state", "'armed'");
        return calls_so_far(caller);
    }
    return doc_integer(capture, "stats.recorded") + doc_integer(capture, "stats.dropped");
}

/* Also proves that the probe did the work that the row claims. Returns the calls dropped so far. */
static int64_t await_agent(struct caller *caller)
{
    if (!caller->capture)
        return 0;
    int64_t expected = calls_so_far(caller);
    wait_until(calls_accounted_for(caller) == expected);
    return doc_integer(caller->capture->doc, "stats.dropped");
}

static void warm_up(struct caller *caller)
{
    app_expect(caller->app, textf("WarmUp %s", caller->calls.workload), "ok");
    caller->dropped_in_warm_up = await_agent(caller);
}

static void start_capture(struct caller *caller)
{
    const char *rate = caller->calls.stage == FILTERED ? "1" : "10000000";
    caller->calls_before_capture = calls_so_far(caller);
    const char *place = caller->calls.mark
                            ? textf("'kind':'locals','at':'%s',",
                                    marks_place("bench/Workloads.cs", caller->calls.mark))
                            : "";
    bool is_release = caller->calls.launch == WITH_RELEASE;
    caller->capture =
        capture_start(sidecar_start(caller->app, .program = is_release ? RELEASED_AGENT : NULL),
                      "{%s%s,%s'duration':'1h','max_events':10000000,'max_per_second':%s}", place,
                      caller->calls.request, is_release ? "" : "'max_overhead':1,", rate);
    warm_up(caller);
}

/* A task's result in an event proves that the capture sees tasks complete. */
static void watch_tasks(struct caller *caller)
{
    struct capture *capture = capture_start(
        sidecar_start(caller->app), "{%s,'duration':'1h','max_overhead':1}", caller->calls.request);
    app_expect(caller->app, "WatchTasks 42", "42");
    wait_until(doc_integer(capture_get(capture), "stats.recorded") == 1);
    assert_json(capture_events(capture, ""), "[0].return", "42");
    warm_up(caller);
    assert_json(capture_get(capture), "state", "'running'");
    if (caller->calls.stage == AFTER_TASKS)
        capture_stop(capture);
}

static const char *const *variables_for(enum launch launch)
{
    if (launch == WITH_BARE_HOOKS)
        return list_join(LIST("CORECLR_ENABLE_PROFILING=1",
                              "CORECLR_PROFILER={11111111-2222-3333-4444-555555555555}"),
                         LIST(textf("CORECLR_PROFILER_PATH=%s", BARE_HOOKS)));
    return launch == PREPARED ? prepared_variables(fixture_folder("prepared")) : NULL;
}

static void check_collections_were_seen(void *capture)
{
    assert_true(json_array_size(capture_finish(capture)) > 0);
}

static void *prepare_harmony(struct caller *caller)
{
    caller->app = app_start("harmony");
    warm_up(caller);
    /* Only the patch allocates. */
    assert_true(strtod(app_ask(caller->app, "Weigh %s 1", caller->calls.workload), NULL) > 100);
    return caller;
}

static void *prepare(const void *settings)
{
    struct caller *caller = fixture_allocate(sizeof *caller);
    caller->calls = *(const struct calls *)settings;
    if (caller->calls.stage == HARMONY)
        return prepare_harmony(caller);
    caller->app = app_start("bench", .environment = variables_for(caller->calls.launch));
    warm_up(caller);

    if (caller->calls.stage == ATTACHED)
        sidecar_call(sidecar_start(caller->app), 200, "POST", "/v1/processes/default/attach", NULL);
    else if (caller->calls.stage == COLLECTING)
        fixture_at_end(check_collections_were_seen,
                       capture_start(sidecar_start(caller->app), "{'kind':'gc','duration':'1h'}"));
    else if (caller->calls.stage == BESIDE_TASKS || caller->calls.stage == AFTER_TASKS)
        watch_tasks(caller);
    else if (caller->calls.stage != BARE)
        start_capture(caller);
    if (caller->calls.stage == AFTER_CAPTURE) {
        capture_stop(caller->capture);
        caller->capture = NULL;
    }
    return caller;
}

static double mean_of_bursts(struct caller *caller, const char *command)
{
    double sum = 0;
    for (int i = 0; i < BURSTS; i++) {
        sum += strtod(app_ask(caller->app, "%s %s %d %d", command, caller->calls.workload,
                              caller->calls.count, caller->calls.two_threads ? 2 : 1),
                      NULL);
        assert_int_equal(await_agent(caller), caller->dropped_in_warm_up);
    }
    return sum / BURSTS;
}

static double cpu_time(void *caller)
{
    return mean_of_bursts(caller, "Time");
}

static double allocation(void *caller)
{
    return mean_of_bursts(caller, "Weigh");
}

/* What a capture says that it costs, against what it does cost. */
struct estimate {
    struct pair pair;
    struct caller *captured, *bare;
};

static int64_t overhead_so_far_ns(struct capture *capture)
{
    usleep(ESTIMATE_LAG_US);
    return doc_integer(capture_get(capture), "stats.overhead_ns");
}

static void measure_estimate(struct pair *pair)
{
    struct estimate *estimate = (struct estimate *)pair;
    struct caller *caller = estimate->captured;
    int64_t before_ns = overhead_so_far_ns(caller->capture);
    pair->baseline = cpu_time(caller) - cpu_time(estimate->bare);
    pair->subject =
        (double)(overhead_so_far_ns(caller->capture) - before_ns) / (BURSTS * caller->calls.count);
}

static void *prepare_estimate(const void *settings)
{
    const struct calls *calls = settings;
    struct estimate *estimate = fixture_allocate(sizeof *estimate);
    estimate->pair.measure = measure_estimate;
    estimate->captured = prepare(calls);
    estimate->bare = prepare(&(struct calls){calls->workload, BARE, .count = calls->count});
    return estimate;
}

#define CONTENDER(name, measure, ...)                                                              \
    {                                                                                              \
        name, prepare, measure, &(const struct calls){__VA_ARGS__},                                \
    }
#define TIMED(name, ...) CONTENDER(name, cpu_time, __VA_ARGS__)
#define NO_PROFILER(workload) TIMED("no profiler", workload, BARE, .count = CHEAP_CALLS)
#define CHEAP(name, workload, stage, request)                                                      \
    TIMED(name, workload, stage, request, .count = CHEAP_CALLS)
#define RECORDING(name, workload, request)                                                         \
    TIMED(name, workload, RECORDED, request, .count = RECORDED_CALLS)
#define HOOKED(name, stage, request, calls)                                                        \
    TIMED(name, "AddFour", stage, "'engine':'elt'," request, calls, .launch = PREPARED)
#define EMPTY_HOOKS(calls)                                                                         \
    TIMED("empty hooks", "AddFour", BARE, .count = (calls), .launch = WITH_BARE_HOOKS)
#define BARE_LOOP TIMED("no profiler", "Sum", BARE, .count = LOOPS)
#define UNWATCHED(name, stage, request) TIMED(name, "CompleteTask", stage, request, .count = TASKS)

#define THEN_AND_NOW(request, calls)                                                               \
    TIMED("this commit", "Add", FILTERED, request, .count = (calls)),                              \
        TIMED("the last release", "Add", FILTERED, request, .count = (calls),                      \
              .launch = WITH_RELEASE)
#define ESTIMATE(...)                                                                              \
    PAIRED_SUBJECT("overhead_ns", prepare_estimate, (&(const struct calls){__VA_ARGS__})),         \
        PAIRED_BASELINE("measured"), GOAL_RATIO_WITHIN, 1.5

#define ADD "'methods':'Targets.Add'"
#define ADD_INLINE "'methods':'Targets.AddInline'"
#define ADD_FOUR "'methods':'Targets.AddFour'"
#define PLACE "'methods':'Targets.Place'"
#define FORWARD "'methods':'Targets.Forward'"
#define RELAY "'kind':'trace','methods':'Targets.RelayAsync'"
#define SUM_LOCALS "'methods':'Targets.Sum','locals':true,'when':"
#define NEVER ",'when':'a == -1'"
#define COUNTED ",'keep_counting':true"
#define SLOW ",'when':'$duration > 1s'"

/* The first row shows how far from 1 a ratio strays by chance. */
#define WITHIN_NOISE GOAL_RATIO_AT_MOST, 1.1

const struct row call_rows[] = {
    {"noise", "ns", NO_PROFILER("Add"), NO_PROFILER("Add"), GOAL_NONE, 0},
    {"idle", "ns", CHEAP("attached", "Add", ATTACHED, NULL), NO_PROFILER("Add"), WITHIN_NOISE},
    {"after", "ns", CHEAP("after a capture", "Add", AFTER_CAPTURE, ADD), NO_PROFILER("Add"),
     WITHIN_NOISE},
    {"after.inlined", "ns", CHEAP("after a capture", "AddInline", AFTER_CAPTURE, ADD_INLINE),
     NO_PROFILER("AddInline"), WITHIN_NOISE},

    {"condition.integer", "ns", CHEAP("condition fails", "Add", FILTERED, ADD NEVER),
     NO_PROFILER("Add"), GOAL_ADDED_AT_MOST, 15},
    {"condition.inlined", "ns", CHEAP("condition fails", "AddInline", FILTERED, ADD_INLINE NEVER),
     NO_PROFILER("AddInline"), GOAL_ADDED_AT_MOST, 15},
    {"condition.string", "ns",
     CHEAP("condition fails", "Place", FILTERED,
           PLACE ",'when':'order.Tenant == \\u0027acme\\u0027'"),
     NO_PROFILER("Place"), GOAL_ADDED_AT_MOST, 15},
    {"condition.two-threads", "ns",
     TIMED("condition fails", "Add", FILTERED, ADD NEVER, CHEAP_CALLS, .two_threads = true),
     TIMED("no profiler", "Add", BARE, NULL, CHEAP_CALLS, .two_threads = true), GOAL_ADDED_AT_MOST,
     15},
    {"skipped", "ns", CHEAP("over the rate", "Add", FILTERED, ADD), NO_PROFILER("Add"), GOAL_NONE,
     0},

    {"locals.condition", "ns",
     TIMED("fails at a line", "Square", FILTERED, "'when':'half == -1'", CHEAP_CALLS,
           .mark = "square"),
     CHEAP("fails on entry", "Square", FILTERED, "'methods':'Targets.Square'" NEVER), WITHIN_NOISE},
    {"locals.loop", "ns",
     TIMED("a point after it", "Sum", FILTERED, "'when':'sum == -1'", LOOPS, .mark = "sum"),
     BARE_LOOP, GOAL_RATIO_AT_MOST, 3},
    {"locals.loop.exits", "ns",
     TIMED("locals at its end", "Sum", FILTERED, SUM_LOCALS "'numbers == null'", .count = LOOPS),
     BARE_LOOP, GOAL_RATIO_AT_MOST, 3},
    {"locals.loop.outcome", "ns",
     TIMED("copied at its end", "Sum", FILTERED, SUM_LOCALS "'$return == -1','items':1",
           .count = LOOPS),
     BARE_LOOP, GOAL_NONE, 0},

    {"release.condition", "ns", THEN_AND_NOW(ADD NEVER, CHEAP_CALLS), WITHIN_NOISE},
    {"release.timed", "ns", THEN_AND_NOW(ADD COUNTED, HOOKED_CALLS), GOAL_RATIO_AT_MOST, 0.5},
    {"release.duration", "ns", THEN_AND_NOW(ADD SLOW, HOOKED_CALLS), GOAL_RATIO_AT_MOST, 0.5},

    {"overhead.condition", "ns", ESTIMATE("Add", FILTERED, ADD NEVER, .count = CHEAP_CALLS)},
    {"overhead.timed", "ns", ESTIMATE("Add", FILTERED, ADD COUNTED, .count = HOOKED_CALLS)},
    {"overhead.duration", "ns", ESTIMATE("Add", FILTERED, ADD SLOW, .count = HOOKED_CALLS)},
    {"overhead.record", "ns", ESTIMATE("Place", RECORDED, PLACE, .count = RECORDED_CALLS)},
    {"overhead.callee", "ns",
     ESTIMATE("Add", IN_TREE, "'kind':'trace','methods':'Workloads.Add'", .count = HOOKED_CALLS)},

    {"trace.callee", "ns",
     CHEAP("in a tree", "Add", IN_TREE, "'kind':'trace','methods':'Workloads.Add'"),
     NO_PROFILER("Add"), GOAL_ADDED_AT_MOST, 100},
    {"trace.elsewhere", "ns",
     CHEAP("in no tree", "Add", OUTSIDE_TREE,
           "'kind':'trace','methods':'Targets.Read','include':'Targets.Add'"),
     NO_PROFILER("Add"), GOAL_NONE, 0},

    {"task.capture", "ns", UNWATCHED("in a capture", BESIDE_TASKS, FORWARD),
     UNWATCHED("no profiler", BARE, NULL), GOAL_ADDED_AT_MOST, 15},
    {"task.trace", "ns", UNWATCHED("in a trace", BESIDE_TASKS, RELAY),
     UNWATCHED("no profiler", BARE, NULL), GOAL_ADDED_AT_MOST, 15},
    {"task.after", "ns", UNWATCHED("after a trace", AFTER_TASKS, RELAY),
     UNWATCHED("no profiler", BARE, NULL), WITHIN_NOISE},

    {"startup.idle", "ns",
     TIMED("start-up mode", "Add", BARE, .count = CHEAP_CALLS, .launch = PREPARED),
     NO_PROFILER("Add"), WITHIN_NOISE},
    {"startup.generic", "ns",
     TIMED("start-up mode", "Serialize", BARE, .count = HOOKED_CALLS, .launch = PREPARED),
     TIMED("no profiler", "Serialize", BARE, .count = HOOKED_CALLS), WITHIN_NOISE},
    {"gc", "ns", CHEAP("a gc capture", "Allocate", COLLECTING, NULL), NO_PROFILER("Allocate"),
     WITHIN_NOISE},
    {"elt.condition", "ns", HOOKED("condition fails", FILTERED, ADD_FOUR NEVER, HOOKED_CALLS),
     EMPTY_HOOKS(HOOKED_CALLS), GOAL_RATIO_AT_MOST, 1.5},
    {"elt.record", "ns", HOOKED("recorded", RECORDED, ADD_FOUR, RECORDED_CALLS),
     EMPTY_HOOKS(RECORDED_CALLS), GOAL_RATIO_AT_MOST, 1.5},
    {"elt.callee", "ns",
     HOOKED("in a tree", IN_TREE, "'kind':'trace','methods':'Workloads.AddFour'", HOOKED_CALLS),
     NO_PROFILER("AddFour"), GOAL_ADDED_AT_MOST, 100},

    {"record.integers", "ns", RECORDING("recorded", "Add", ADD), NO_PROFILER("Add"), GOAL_NONE, 0},
    {"record.inlined", "ns", RECORDING("recorded", "AddInline", ADD_INLINE),
     NO_PROFILER("AddInline"), GOAL_NONE, 0},
    {"record.object", "ns", RECORDING("recorded", "Place", PLACE),
     TIMED("JsonSerializer", "Serialize", BARE, .count = RECORDED_CALLS), GOAL_RATIO_AT_MOST, 1},
    {"record.harmony", "ns", RECORDING("recorded", "Place", PLACE),
     TIMED("Harmony", "Place", HARMONY, .count = RECORDED_CALLS), GOAL_RATIO_AT_MOST, 0.5},
    {"record.stack", "ns", RECORDING("with its stack", "Add", ADD ",'stack':true"),
     RECORDING("without", "Add", ADD), GOAL_NONE, 0},
    {"record.allocation", "B",
     CONTENDER("recorded", allocation, "Place", RECORDED, PLACE, .count = RECORDED_CALLS),
     CONTENDER("no profiler", allocation, "Place", BARE, .count = RECORDED_CALLS),
     GOAL_ADDED_AT_MOST, 0},
    {"record.huge-array", "ns",
     RECORDING("1,000,000 items", "HugeArray", "'methods':'Targets.Measure'"),
     RECORDING("the 100 kept", "KeptArray", "'methods':'Targets.Measure'"), WITHIN_NOISE},
    /* Copying it and looking for secrets in it may take 2 ns for each character. */
    {"record.text", "ns", RECORDING("1,000 chars of JSON", "MixedText", "'methods':'Targets.Read'"),
     RECORDING("none", "NoText", "'methods':'Targets.Read'"), GOAL_ADDED_AT_MOST, 2000},
    {"record.text.plain", "ns", RECORDING("1,000 letters", "KeptText", "'methods':'Targets.Read'"),
     RECORDING("none", "NoText", "'methods':'Targets.Read'"), GOAL_ADDED_AT_MOST, 2000},
    {"record.huge-string", "ns", RECORDING("100 MB", "HugeText", "'methods':'Targets.Read'"),
     RECORDING("the 1,000 kept", "KeptText", "'methods':'Targets.Read'"), WITHIN_NOISE},
    {0},
};

/* One assembly with many classes, each with a dozen methods and a type of argument of its own. */
#include "tests/bench/scale/scale.h"

#define UNLIMITED "'max_methods':10000,'max_events':1e7,'max_per_second':1e7,'duration':'1h'"
#define THREE_OF_EACH "['Service*.Handle','Service*.Total','Service*.LoadAsync']"

enum {
    TICKS = 10000, /* they fit in the ring */
    TICK_BURSTS = 10,
};

static void *prepare(const void *size)
{
    struct sized *self = sized_start(size);
    app_ask(self->app, "LoadLibrary %s Classes%d", SCALE_LIBRARIES, self->size);
    sized_attach(self);
    return self;
}

/* Compiling the methods is the app's work, and is done beforehand. */
static void *prepare_called(const void *size)
{
    struct sized *self = prepare(size);
    app_ask(self->app, "CallAll Refuse");
    return self;
}

static double search_ms(const struct sized *self, const char *query, int expected)
{
    double begin_ms = sized_cpu_ms(self);
    json_t *found = sidecar_get(self->sidecar, "/v1/processes/default/methods?%s", query);
    assert_int_equal(doc_length(found, "methods"), expected);
    return sized_cpu_ms(self) - begin_ms;
}

static double find_one_ms(void *state)
{
    const struct sized *self = state;
    return search_ms(self, textf("q=ervice%d.LoadAs", self->size - 1), 1);
}

static double find_many_ms(void *state)
{
    const struct sized *self = state;
    int limit = self->size / 3;
    return search_ms(self, textf("q=Service*.LoadAsync&limit=%d", limit), limit);
}

static double arm_ms(void *state)
{
    const struct sized *self = state;
    return sized_arm_ms(self, "{'methods':" THREE_OF_EACH "," UNLIMITED "}", 3 * self->size);
}

static double arm_peak_mb(void *self)
{
    sized_forget_peak(self);
    arm_ms(self);
    return sized_peak_mb(self);
}

static double arm_implementations_ms(void *state)
{
    const struct sized *self = state;
    return sized_arm_ms(self, "{'methods':'IHandler.Handle'," UNLIMITED "}", self->size);
}

static double arm_with_condition_ms(void *state)
{
    const struct sized *self = state;
    return sized_arm_ms(self, "{'methods':'Service*.Total','when':'order.Id > 5'," UNLIMITED "}",
                        self->size);
}

/* As a script would, with the patterns from a search. */
static double arm_by_names_ms(void *state)
{
    const struct sized *self = state;
    int count = self->size / 3;
    json_t *request = doc_make("{'methods':[]," UNLIMITED "}");
    for (int i = 0; i < count; i++)
        json_array_append_new(doc_find(request, "methods"), json_sprintf("Service%d.Total", i));
    return sized_arm_ms(self, doc_dump(request), count);
}

static void *prepare_armed(const void *size)
{
    struct sized *self = prepare(size);
    self->capture =
        capture_start(self->sidecar, "{'max_overhead':1,'methods':['Tick','Service*.Handle',"
                                     "'Service*.Total','Service*.Refuse']," UNLIMITED "}");
    return self;
}

/* Of the agent alone. It is not asked for the capture, which lists every method. */
static double event_ns(void *state)
{
    const struct sized *self = state;
    int64_t begin_ns = command_cpu_ns(self->sidecar->child);
    for (int burst = 0; burst < TICK_BURSTS; burst++) {
        app_ask(self->app, "Ticks %d", TICKS);
        assert_int_equal(json_array_size(capture_events(self->capture, "?limit=1")), 1);
    }
    int64_t used_ns = command_cpu_ns(self->sidecar->child) - begin_ns;
    assert_json(capture_get(self->capture), "stats.dropped", "0");
    return (double)used_ns / (TICK_BURSTS * TICKS);
}

static double record_all_ms(const struct sized *self, const char *request, const char *method)
{
    double begin_ms = sized_cpu_ms(self);
    struct capture *capture = capture_start(self->sidecar, "%s", request);
    app_ask(self->app, "CallAll %s", method);
    capture_stop(capture);
    assert_int_equal(command_count_lines(self->sidecar, textf("%s/events", capture->path)),
                     self->size);
    capture_report_as(capture, "text");
    return sized_cpu_ms(self) - begin_ms;
}

static double types_ms(void *self)
{
    return record_all_ms(self, "{'methods':'Service*.Total'," UNLIMITED "}", "Total");
}

static double stacks_ms(void *self)
{
    return record_all_ms(self, "{'kind':'exceptions','max_events':1e7,'max_per_second':1e7}",
                         "Refuse");
}

static double stacks_peak_mb(void *self)
{
    sized_forget_peak(self);
    stacks_ms(self);
    return sized_peak_mb(self);
}

#define ROW(name, unit, ...) SCALE_ROW(name, unit, 300, "classes", __VA_ARGS__)

const struct row scale_method_rows[] = {
    ROW("methods.find", "ms", prepare, find_one_ms, LINEAR),
    ROW("methods.list", "ms", prepare, find_many_ms, LINEAR),
    ROW("methods.arm", "ms", prepare, arm_ms, LINEAR),
    ROW("methods.memory", "MB", prepare, arm_peak_mb, LINEAR),
    ROW("methods.virtual", "ms", prepare, arm_implementations_ms, LINEAR),
    ROW("methods.when", "ms", prepare, arm_with_condition_ms, LINEAR),
    ROW("methods.named", "ms", prepare, arm_by_names_ms, LINEAR),
    ROW("methods.event", "ns", prepare_armed, event_ns, FLAT),
    ROW("types.record", "ms", prepare, types_ms, LINEAR),
    ROW("stacks.record", "ms", prepare_called, stacks_ms, LINEAR),
    ROW("stacks.memory", "MB", prepare_called, stacks_peak_mb, LINEAR),
    {0},
};

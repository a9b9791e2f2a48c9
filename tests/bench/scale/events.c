/* Reading back a finished capture with many events. */
#include "tests/bench/scale/scale.h"

enum {
    BURST_CALLS = 20000, /* it fits in the ring, so that none is dropped */
    PAGE_EVENTS = 100,
    REQUESTS = 500,
};

/* The agent that reads is a new one, whose memory owes nothing to the recording. */
static void *prepare(const void *size)
{
    struct sized *self = sized_start(size);
    self->capture =
        capture_start(self->sidecar, "{'methods':'Tick','max_overhead':1,'duration':'1h',"
                                     "'max_events':1e7,'max_per_second':1e7}");
    for (int calls = BURST_CALLS; calls <= self->size; calls += BURST_CALLS) {
        app_ask(self->app, "Ticks %d", BURST_CALLS);
        assert_json(capture_get(self->capture), "stats.recorded", "%d", calls);
    }
    capture_stop(self->capture);
    sidecar_stop(self->sidecar);
    self->sidecar = self->capture->sidecar = sidecar_start(
        self->app, .data_dir = self->sidecar->data_dir, .flags = LIST("--max-store", "2G"));
    return self;
}

/* Each event takes at least a line. */
static double read_all_ms(const struct sized *self, const char *route)
{
    double begin_ms = sized_cpu_ms(self);
    assert_true(command_count_lines(self->sidecar, textf("%s/%s", self->capture->path, route)) >=
                self->size);
    return sized_cpu_ms(self) - begin_ms;
}

static double json_ms(void *self)
{
    return read_all_ms(self, "events");
}

static double text_ms(void *self)
{
    return read_all_ms(self, "events?format=text");
}

static double export_ms(void *self)
{
    return read_all_ms(self, "export");
}

static double peak_mb(void *self)
{
    sized_forget_peak(self);
    json_ms(self);
    text_ms(self);
    export_ms(self);
    return sized_peak_mb(self);
}

static double last_page_ms(void *state)
{
    const struct sized *self = state;
    const char *query = textf("?after=%d&limit=%d", self->size - PAGE_EVENTS, PAGE_EVENTS);
    double begin_ms = sized_cpu_ms(self);
    for (int i = 0; i < REQUESTS; i++)
        assert_int_equal(json_array_size(capture_events(self->capture, query)), PAGE_EVENTS);
    return (sized_cpu_ms(self) - begin_ms) / REQUESTS;
}

static double report_ms(void *state)
{
    const struct sized *self = state;
    double begin_ms = sized_cpu_ms(self);
    for (int i = 0; i < REQUESTS; i++)
        assert_json(capture_report(self->capture), "methods[0].stats.recorded", "%d", self->size);
    return (sized_cpu_ms(self) - begin_ms) / REQUESTS;
}

#define ROW(name, unit, ...) SCALE_ROW(name, unit, 100000, "events", prepare, __VA_ARGS__)

const struct row scale_event_rows[] = {
    ROW("events.json", "ms", json_ms, LINEAR),
    ROW("events.text", "ms", text_ms, LINEAR),
    ROW("events.export", "ms", export_ms, LINEAR),
    ROW("events.memory", "MB", peak_mb, 1.1),
    ROW("events.page", "ms", last_page_ms, FLAT),
    ROW("events.report", "ms", report_ms, FLAT),
    {0},
};

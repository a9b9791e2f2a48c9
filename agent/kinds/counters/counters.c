/* `counters`: one event for each interval, with the runtime's counters and the app's Meters. */
#include "agent/kinds/counters/counter_report.h"
#include "agent/kinds/counters/meters.h"
#include "agent/kinds/counters/runtime_counters.h"
#include "agent/sources/eventpipe/session.h"
#include "profiler/shared/base/clock.h"

enum {
    MS_PER_S = 1000,
    MAX_INTERVAL_S = 60,
    /* Meters have a timer of their own, which fires at about the same moment as the runtime's. */
    METERS_WAIT_MS = 400,
    SILENCE_MARGIN_S = 5,
};

static const struct field fields[] = {
    {"interval", FIELD_DURATION, .fallback = MS_PER_S, .least = MS_PER_S,
     .most = MAX_INTERVAL_S * MS_PER_S, .about = "Between events: whole seconds, up to a minute.",
     .label = "Interval", .is_main = true},
    {"meters", FIELD_TEXTS, .most = METERS_MAX_NAMES, .example = "\"System.Net.Http\"",
     .about = "The names of the app's Meters to read too. This runs their gauges' callbacks.",
     .label = "Meters", .placeholder = "none",
     .hint = "Names, one to a line, such as Microsoft.AspNetCore.Hosting.", .is_main = true},
    {"max_histograms", FIELD_NUMBER, .fallback = 10, .least = 1, .most = 1000,
     .about = "How many sets of tags the runtime follows in the Meters' histograms. With another "
              "number, `dotnet-counters monitor` cannot read Meters at the same time.",
     .label = "Histograms at most"},
    {0},
};

struct counter_capture {
    struct series series;
    struct runtime_counters runtime;
    struct meters meters;
    struct counter_report report;
    struct nettrace trace;
    struct writer event;
    int64_t interval_s, started_ns;
    /* The rounds that the next event will cover. Another tool may have made them shorter. */
    double covered_s;
    int64_t wall_ns, due_ns;
    bool has_heard, has_failed;
    struct error error;
};

static bool check(const json_t *values, struct error *err)
{
    int64_t interval_ms = fields_number(values, "interval");
    if (interval_ms % MS_PER_S != 0)
        return error_set(err, ERR_INVALID, "`interval` must be whole seconds, such as \"5s\"");
    const char *names[METERS_MAX_NAMES];
    size_t count = fields_texts(values, "meters", names, METERS_MAX_NAMES);
    for (size_t i = 0; i < count; i++)
        if (!meters_check_name(names[i], err))
            return false;
    return true;
}

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    struct counter_capture *self = state;
    self->series.recording = recording;
    self->runtime.series = self->meters.series = &self->series;
    self->interval_s = fields_number(values, "interval") / MS_PER_S;
    self->meters.count = fields_texts(values, "meters", self->meters.names, METERS_MAX_NAMES);
    self->meters.max_histograms = (int)fields_number(values, "max_histograms");
    runtime_counters_write_provider(request, self->interval_s);
    return self->meters.count == 0 || meters_prepare(&self->meters, self->interval_s, request, err);
}

static void release(void *state)
{
    struct counter_capture *self = state;
    series_free(&self->series);
    meters_free(&self->meters);
    counter_report_free(&self->report);
    nettrace_free(&self->trace);
    writer_free(&self->event);
}

static bool armed(void *state, struct reader reply, struct error *err)
{
    (void)reply, (void)err;
    struct counter_capture *self = state;
    self->started_ns = clock_monotonic_ns();
    runtime_counters_begin(&self->runtime);
    return true;
}

static void add_event(struct counter_capture *self)
{
    struct recording *recording = self->series.recording;
    writer_rewind(&self->event, 0);
    writer_u64(&self->event, (uint64_t)self->wall_ns);
    writer_u64(&self->event, (uint64_t)(self->covered_s * 1e9));
    series_flush(&self->series, &self->event);
    struct reader event = writer_contents(&self->event);
    recording_add_event(recording, 0, event);
    counter_report_add(&self->report, counter_event_open(event, &recording->stored));
    self->covered_s = 0;
    self->due_ns = 0;
}

static void take_event(void *state, const struct nettrace_event *event)
{
    struct counter_capture *self = state;
    bool is_runtimes = strcmp(event->provider, RUNTIME_PROVIDER) == 0;
    if (self->due_ns && event->wall_ns > self->wall_ns + METERS_WAIT_MS * NS_PER_MS)
        add_event(self);
    if (self->meters.count > 0 && strcmp(event->provider, METERS_PROVIDER) == 0)
        meters_take(&self->meters, event);
    double seconds =
        is_runtimes ? runtime_counters_take(&self->runtime, event, self->trace.processors) : 0;
    if (seconds == 0)
        return;
    self->has_heard = true;
    self->covered_s += seconds;
    self->wall_ns = event->wall_ns;
    if (self->covered_s + seconds / 2 < (double)self->interval_s)
        return;
    if (self->meters.count > 0)
        self->due_ns = clock_deadline_ns(METERS_WAIT_MS);
    else
        add_event(self);
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct counter_capture *self = state;
    self->has_failed =
        self->has_failed || !nettrace_read(&self->trace, payload, take_event, self, &self->error);
    return type == SESSION_RECORD_BYTES;
}

static enum end_reason progress(void *state, struct error *err)
{
    struct counter_capture *self = state;
    int64_t now_ns = clock_monotonic_ns();
    if (self->due_ns && now_ns >= self->due_ns)
        add_event(self);
    if (!self->has_heard &&
        now_ns > self->started_ns + (self->interval_s + SILENCE_MARGIN_S) * NS_PER_S)
        recording_warn(self->series.recording,
                       "The runtime's first counters did not come in time. It sends none while it "
                       "is paused, or if the app was built with EventSourceSupport=false.");
    if (!self->has_failed)
        return END_NONE;
    *err = self->error;
    return END_ERROR;
}

static void finish(void *state, int64_t end_ns)
{
    (void)end_ns;
    struct counter_capture *self = state;
    if (self->due_ns)
        add_event(self);
    if (self->has_heard)
        meters_warn_of_missing(&self->meters);
}

static json_t *stats(void *state)
{
    const struct counter_capture *self = state;
    const struct stats total = tally_total(&self->series.recording->tally);
    return json_pack("{s:I, s:I}", "recorded", (json_int_t)total.recorded, "dropped",
                     (json_int_t)total.dropped);
}

static json_t *report(void *state)
{
    return counter_report_json(&((struct counter_capture *)state)->report);
}

const struct kind counters_kind = {
    .name = "counters",
    .about = "Records CPU, memory, GC, exceptions and the thread pool, and the app's own Meters.",
    .example = "{\"kind\": \"counters\", \"meters\": \"System.Net.Http\"}",
    .source = &eventpipe_source,
    .default_duration_s = 60,
    .is_unhurried = true,
    .leads_with_events = true,
    .fields = {fields},
    .check = check,
    .state_bytes = sizeof(struct counter_capture),
    .prepare = prepare,
    .release = release,
    .armed = armed,
    .record = record,
    .progress = progress,
    .finish = finish,
    .stats = stats,
    .report = report,
    .write_event = counter_event_write,
    .write_report = counter_report_write_text,
    .merger = &counter_merger,
};

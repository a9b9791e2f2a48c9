/* Many threads that sleep. */
#include "tests/bench/scale/scale.h"

#include <stdlib.h>

enum {
    SHORT_THREADS = 500,
    SHORT_THREADS_TOGETHER = 50,
};

static void *prepare(const void *size)
{
    struct sized *self = sized_start(size);
    app_ask(self->app, "Park %d", self->size);
    sized_attach(self);
    return self;
}

static void dump(const struct sized *self)
{
    json_t *report =
        sidecar_call(self->sidecar, 200, "POST", "/v1/captures?wait=true", "{'kind':'stacks'}");
    assert_true(doc_integer(report, "thread_count") > self->size);
}

static double dump_ms(void *self)
{
    double begin_ms = sized_cpu_ms(self);
    dump(self);
    return sized_cpu_ms(self) - begin_ms;
}

static double dump_peak_mb(void *self)
{
    sized_forget_peak(self);
    dump(self);
    return sized_peak_mb(self);
}

static double profile_ms(void *state)
{
    const struct sized *self = state;
    double begin_ms = sized_cpu_ms(self);
    json_t *report = sidecar_call(self->sidecar, 200, "POST", "/v1/captures?wait=true",
                                  "{'kind':'cpu','duration':1}");
    assert_json(report, "capture.end_reason", "'duration'");
    return sized_cpu_ms(self) - begin_ms;
}

/* Each of the sleeping threads has run a probe. */
static void *prepare_probed(const void *size)
{
    struct sized *self = sized_start(size);
    self->capture =
        capture_start(self->sidecar, "{'methods':'Tick','max_overhead':1,'duration':'1h',"
                                     "'max_events':1e7,'max_per_second':1e7}");
    app_ask(self->app, "Park %d", self->size);
    return self;
}

/* On a new thread, which has to register. */
static double first_call_ns(void *state)
{
    const struct sized *self = state;
    int64_t before = doc_integer(capture_get(self->capture), "stats.recorded");
    const char *ns = app_ask(self->app, "Churn %d %d", SHORT_THREADS, SHORT_THREADS_TOGETHER);
    assert_int_equal(doc_integer(capture_get(self->capture), "stats.recorded") - before,
                     SHORT_THREADS);
    return strtod(ns, NULL);
}

static void *prepare_bare(const void *size)
{
    return sized_start(size);
}

/* Here the size is the number of threads that come and go, under a probe and a CPU profile. */
static double churn_ms(void *state)
{
    const struct sized *self = state;
    double begin_ms = sized_cpu_ms(self);
    struct capture *profile = capture_start(self->sidecar, "{'kind':'cpu','duration':'1h'}");
    struct capture *calls = capture_start(
        self->sidecar, "{'methods':'Tick','max_overhead':1,'max_events':1e7,'max_per_second':1e7}");
    app_ask(self->app, "Churn %d 1", self->size);
    assert_json(capture_stop(calls), "stats.recorded", "%d", self->size);
    capture_stop(profile);
    return sized_cpu_ms(self) - begin_ms;
}

#define ROW(name, unit, ...) SCALE_ROW(name, unit, 500, "threads", __VA_ARGS__)

const struct row scale_thread_rows[] = {
    ROW("threads.dump", "ms", prepare, dump_ms, LINEAR),
    ROW("threads.memory", "MB", prepare, dump_peak_mb, LINEAR),
    ROW("threads.cpu", "ms", prepare, profile_ms, LINEAR),
    ROW("threads.probe", "ns", prepare_probed, first_call_ns, FLAT),
    ROW("threads.churn", "ms", prepare_bare, churn_ms, LINEAR),
    {0},
};

/* Many small assemblies, each in a file of its own. */
#include "tests/bench/scale/scale.h"

enum {
    PLUGIN_CYCLES = 20,
    ATTACHES = 5,
};

static void *prepare_unattached(const void *size)
{
    struct sized *self = sized_start(size);
    app_ask(self->app, "LoadLibrary %s Part0000", SCALE_LIBRARIES);
    app_ask(self->app, "LoadParts %d", self->size - 1);
    return self;
}

static void *prepare(const void *size)
{
    struct sized *self = prepare_unattached(size);
    sized_attach(self);
    return self;
}

static double attach_ms(void *state)
{
    const struct sized *self = state;
    double begin_ms = sized_cpu_ms(self);
    for (int i = 0; i < ATTACHES; i++) {
        sized_attach(self);
        sidecar_call(self->sidecar, 200, "POST", "/v1/processes/default/detach", NULL);
    }
    return (sized_cpu_ms(self) - begin_ms) / ATTACHES;
}

static double list_ms(void *state)
{
    const struct sized *self = state;
    double begin_ms = sized_cpu_ms(self);
    json_t *list = sidecar_get(self->sidecar, "/v1/processes/default/modules");
    assert_true(doc_length(list, "modules") > (size_t)self->size);
    return sized_cpu_ms(self) - begin_ms;
}

static double find_ms(void *state)
{
    const struct sized *self = state;
    double begin_ms = sized_cpu_ms(self);
    json_t *found =
        sidecar_get(self->sidecar, "/v1/processes/default/methods?q=Part0100.Service0.Total");
    assert_int_equal(doc_length(found, "methods"), 1);
    return sized_cpu_ms(self) - begin_ms;
}

static double arm_one_ms(void *self)
{
    return sized_arm_ms(self, "{'methods':'Part0100!Service0.Total'}", 1);
}

static double arm_all_ms(void *state)
{
    const struct sized *self = state;
    return sized_arm_ms(self, "{'methods':'IHandler.Handle','max_methods':10000}", self->size);
}

/* A struct from another assembly has the profiler look for that assembly. */
static double record_all_ms(void *state)
{
    const struct sized *self = state;
    struct capture *capture =
        capture_start(self->sidecar, "{'methods':'Service0.Total','max_methods':10000,"
                                     "'max_events':1e7,'max_per_second':1e7}");
    double begin_ms = sized_cpu_ms(self);
    app_ask(self->app, "CallAll Total");
    assert_json(capture_get(capture), "stats.recorded", "%d", self->size);
    double used_ms = sized_cpu_ms(self) - begin_ms;
    capture_stop(capture);
    return used_ms;
}

/* Each plug-in throws once, so that its frame has to be named. */
static double unload_ms(void *state)
{
    const struct sized *self = state;
    struct capture *capture = capture_start(self->sidecar, "{'kind':'exceptions'}");
    double begin_ms = sized_cpu_ms(self);
    app_ask(self->app, "CyclePlugins %d", PLUGIN_CYCLES);
    assert_json(capture_stop(capture), "stats.recorded", "%d", PLUGIN_CYCLES);
    return (sized_cpu_ms(self) - begin_ms) / PLUGIN_CYCLES;
}

#define ROW(name, ...) SCALE_ROW(name, "ms", 200, "modules", __VA_ARGS__, LINEAR)

const struct row scale_module_rows[] = {
    ROW("modules.attach", prepare_unattached, attach_ms),
    ROW("modules.list", prepare, list_ms),
    ROW("modules.find", prepare, find_ms),
    ROW("modules.arm_one", prepare, arm_one_ms),
    ROW("modules.arm_all", prepare, arm_all_ms),
    ROW("modules.record", prepare, record_all_ms),
    ROW("modules.unload", prepare, unload_ms),
    {0},
};

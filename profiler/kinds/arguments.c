#include "profiler/kinds/arguments.h"

#include "profiler/base/clock.h"
#include "profiler/control/features.h"
#include "profiler/probes/probed_method.h"
#include "profiler/probes/rejit.h"
#include "profiler/probes/watch.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/outbox.h"

#include <stdlib.h>

enum {
    SUMS_INTERVAL_MS = 250,
    FORESIGHT_LIMIT_MS = 1000,
    /* Page faults in the ring would be a quarter of what a recorded call costs the app. */
    USUAL_EVENT_BYTES = 512,
};

struct arguments_capture {
    struct watch *watch;
    bool has_trees;
    enum engine engine;
    uint32_t method_count, root_count; /* the rest are callees in trees */
    struct probed_method *methods[];   /* NULL where refused */
};

/* A collectible module can go at any time, so it is refused before the lock is given up. */
static struct probed_method *acquire(struct method_ref ref, enum engine engine, struct error *err)
{
    modules_lock();
    struct module *module = modules_from_id(ref.module_id);
    bool permanent = module && !module->collectible;
    modules_unlock();
    if (permanent)
        return probed_method_acquire(module, ref.token, engine, err);
    error_set(err, ERR_UNSUPPORTED, "%s",
              module ? "its assembly is collectible, and the runtime cannot recompile such code; "
                       "capture a method that it calls instead"
                     : "its assembly has been unloaded");
    return NULL;
}

/* `refusals` gets one string for each method that is refused. */
static void acquire_all(struct arguments_capture *state, struct reader refs,
                        struct writer *refusals)
{
    for (uint32_t row = 0; row < state->method_count; row++) {
        struct method_ref ref;
        struct error refusal;
        reader_copy(&refs, &ref, sizeof ref);
        state->methods[row] = acquire(ref, state->engine, &refusal);
        if (!state->methods[row])
            writer_string(refusals, refusal.detail);
    }
}

static bool create_watch(struct capture *capture, const struct arguments_request *request,
                         const struct trace_request *trace, struct error *err)
{
    struct arguments_capture *state = capture->state;
    state->watch = watch_create(capture, request, state->root_count, err);
    return state->watch && (!trace || watch_add_trees(state->watch, trace, err));
}

static struct method_status status_of(const struct arguments_capture *state,
                                      const struct probed_method *method)
{
    static const char *const task_reasons[] = {
        [ENGINE_REJIT] = "it hands on a task that it does not await, so its result cannot be "
                         "shown, and it is timed until the async callees behind that task end",
        [ENGINE_ELT] = "hooks do not follow an await, so its result cannot be shown, and it is "
                       "timed only until it returns its task; use the engine `rejit` for the rest",
    };
    struct method_status status = probed_method_status(method);
    if (state->has_trees && status.state == METHOD_ENTRY_ONLY &&
        probed_method_point(method)->hands_task)
        return (struct method_status){METHOD_ARMED, task_reasons[state->engine]};
    return status;
}

/* A hook cannot wait for layouts, and a busy method may be compiled before it is armed. */
static void foresee_layouts(const struct arguments_capture *state)
{
    int64_t deadline_ns = clock_deadline_ns(FORESIGHT_LIMIT_MS);
    for (uint32_t row = 0; row < state->root_count && clock_monotonic_ns() < deadline_ns; row++)
        if (state->methods[row] && !values_foresee(&(struct frame){
                                       .shape = probed_method_point(state->methods[row])->shape}))
            values_wait(FORESIGHT_LIMIT_MS);
}

static enum tree_role role_of(const struct arguments_capture *state, uint32_t row)
{
    if (!state->has_trees)
        return IN_NO_TREE;
    return row < state->root_count ? IN_TREES_AS_ROOT : IN_TREES_AS_CALLEE;
}

static void arm_and_report(struct capture *capture, struct reader refusals, struct writer *reply)
{
    const struct arguments_capture *state = capture->state;
    watch_publish(state->watch);
    for (uint32_t row = 0; row < state->method_count; row++) {
        struct probed_method *method = state->methods[row];
        if (method)
            probed_method_arm(method, capture->slot, (uint16_t)row, role_of(state, row));
        const struct method_status status =
            method ? status_of(state, method)
                   : (struct method_status){METHOD_REFUSED, reader_string(&refusals)};
        method_status_write(reply, &status);
    }
}

static void stop(struct capture *capture)
{
    struct arguments_capture *state = capture->state;
    for (uint32_t row = 0; row < state->method_count; row++)
        if (state->methods[row])
            probed_method_disarm(state->methods[row], capture->slot);
    watch_end(state->watch);
    for (uint32_t row = 0; row < state->method_count; row++)
        if (state->methods[row])
            probed_method_release(state->methods[row]);
    /* If this fails, disarmed probes stay in the code, where they cost a load and a branch. */
    struct error ignored;
    rejit_reconcile(&ignored);
    free(state);
}

/* `trace` is NULL, or is filled from what follows the request. */
static bool start(struct capture *capture, struct reader payload, struct trace_request *trace,
                  struct writer *reply, struct error *err)
{
    struct arguments_request request;
    bool is_whole = arguments_request_read(&payload, &request) &&
                    (!trace || trace_request_read(&payload, trace));
    uint32_t count = is_whole ? (uint32_t)(request.methods.left / sizeof(struct method_ref)) : 0;
    uint32_t root_count = trace ? trace->root_count : count;
    if (!is_whole || root_count > count || count > capture->counters.rows)
        return error_set(err, ERR_INVALID, "the request for arguments is malformed");
    if (!features_use(capture, request.engine == ENGINE_ELT ? FEATURE_ELT : FEATURE_REJIT, err))
        return false;
    struct arguments_capture *state = calloc(1, sizeof *state + count * sizeof state->methods[0]);
    if (!state)
        return error_out_of_memory(err);
    state->engine = request.engine;
    state->method_count = count;
    state->root_count = root_count;
    state->has_trees = trace;
    capture->state = state;

    struct writer refusals = {0};
    acquire_all(state, request.methods, &refusals);
    if (state->engine == ENGINE_ELT)
        foresee_layouts(state);
    ring_map_ahead(outbox_ring, (size_t)request.max_events * USUAL_EVENT_BYTES);
    bool started = create_watch(capture, &request, trace, err) && rejit_reconcile(err);
    if (started)
        arm_and_report(capture, writer_contents(&refusals), reply);
    else
        stop(capture);
    writer_free(&refusals);
    return started;
}

static bool start_arguments(struct capture *capture, struct reader payload, struct writer *reply,
                            struct error *err)
{
    return start(capture, payload, NULL, reply, err);
}

static bool start_trace(struct capture *capture, struct reader payload, struct writer *reply,
                        struct error *err)
{
    return start(capture, payload, &(struct trace_request){0}, reply, err);
}

static int64_t tick_trace(struct capture *capture)
{
    const struct arguments_capture *state = capture->state;
    watch_send_sums(state->watch);
    return clock_deadline_ns(SUMS_INTERVAL_MS);
}

const struct kind arguments_capture_kind = {.start = start_arguments, .stop = stop};
const struct kind trace_capture_kind = {.start = start_trace, .stop = stop, .tick = tick_trace};

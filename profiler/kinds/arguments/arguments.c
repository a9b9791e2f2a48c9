/* `arguments`: one event for each call of the chosen methods. `trace` adds each call's tree. In
 * `locals`, watches take the place of methods. */
#include "profiler/kinds/arguments/arguments.h"

#include "profiler/calls/call_capture.h"
#include "profiler/calls/method_rules.h"
#include "profiler/calls/overhead.h"
#include "profiler/capture/capture.h"
#include "profiler/capture/features.h"
#include "profiler/capture/outbox.h"
#include "profiler/engines/rejit/binding/assemblies.h"
#include "profiler/engines/rejit/coverage/coverage.h"
#include "profiler/engines/rejit/coverage/reasons.h"
#include "profiler/engines/rejit/inliners/inliner_requests.h"
#include "profiler/engines/rejit/probes/probed_method.h"
#include "profiler/engines/rejit/probes/task_hooks.h"
#include "profiler/engines/rejit/probes/watched_bodies.h"
#include "profiler/engines/rejit/reconciler/patches.h"
#include "profiler/engines/rejit/reconciler/rejit.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/image/watch.h"

#include <stdlib.h>

enum {
    TICK_INTERVAL_MS = 250,
    RESEND_INTERVAL_MS = 5,
    PREFETCH_LIMIT_MS = 1000,
    /* Page faults in the ring would be a quarter of what a recorded call costs the app. */
    USUAL_EVENT_BYTES = 512,
};

struct arguments_capture {
    struct call_capture *calls;
    struct method_rules *rules; /* or NULL */
    struct coverage *coverage;
    struct overhead_budget budget;
    int64_t published_ns; /* of overhead, in counters that another slot may share */
    struct writer unsent; /* records that the ring had no room for, each a u8 type and a block */
    size_t sent_bytes;
    bool has_trees, has_task_hooks, is_armed;
    enum engine engine;
    uint32_t method_count, root_count; /* the rest are callees in trees, or watches of exits */
    uint32_t first_watch;
    struct probed_method *methods[]; /* NULL where refused */
};

/* A collectible module can go at any time, so it is refused before the lock is given up. */
static struct probed_method *acquire(struct method_ref ref, enum engine engine,
                                     const struct reader *watch, struct patches *patches,
                                     struct error *err)
{
    modules_lock();
    struct module *module = modules_from_id(ref.module_id);
    bool permanent = module && !module->collectible;
    modules_unlock();
    if (permanent && !reasons_allow_probing(patches, module, ref.token, err))
        return NULL;
    if (permanent)
        return watch ? watched_bodies_acquire(module, ref.token, *watch, err)
                     : probed_method_acquire(module, ref.token, engine, err);
    error_set(err, ERR_UNSUPPORTED, "%s",
              module ? "its assembly is collectible, and the runtime cannot recompile such code; "
                       "capture a method that it calls instead"
                     : "its assembly has been unloaded");
    return NULL;
}

static bool tags(const struct arguments_capture *state, uint32_t row)
{
    return state->rules && state->rules->at[row].flags & RULE_TAGS;
}

/* `refusals` gets one string for each method that is refused. */
static void acquire_all(struct arguments_capture *state, struct reader refs, struct reader watches,
                        struct writer *refusals)
{
    struct patches patches = {0};
    for (uint32_t row = 0; row < state->method_count; row++) {
        struct method_ref ref;
        struct error refusal;
        reader_copy(&refs, &ref, sizeof ref);
        bool is_watch = row >= state->first_watch;
        struct reader watch = is_watch ? reader_block(&watches) : (struct reader){0};
        state->methods[row] =
            acquire(ref, state->engine, is_watch ? &watch : NULL, &patches, &refusal);
        if (state->methods[row] && tags(state, row) &&
            !probed_method_add_tag_point(state->methods[row], &refusal)) {
            probed_method_release(state->methods[row]);
            state->methods[row] = NULL;
        }
        if (!state->methods[row])
            writer_string(refusals, refusal.detail);
    }
    patches_free(&patches);
    watched_bodies_commit();
}

static bool create_call_capture(struct capture *capture, const struct arguments_request *request,
                                const struct trace_request *trace, struct error *err)
{
    struct arguments_capture *state = capture->state;
    state->calls = call_capture_create(capture, request, state->root_count, err);
    if (state->calls && state->rules)
        return call_capture_add_rules(state->calls, state->rules, err);
    if (state->calls && !trace && state->root_count < state->method_count)
        return call_capture_add_exit_locals(state->calls, err);
    if (!state->calls || !trace)
        return state->calls;
    state->has_task_hooks = task_hooks_acquire(TASK_HOOKS_FOR_TREES, err);
    return state->has_task_hooks
               ? call_capture_add_trees(state->calls, trace, err)
               : error_wrap(err, "the trees of different requests could not be kept apart");
}

static struct method_status status_of(const struct arguments_capture *state,
                                      const struct probed_method *method)
{
    static const char hooked_task_reason[] =
        "hooks do not follow an await, so its result cannot be shown, and it is timed only until "
        "it returns its task; use the engine `rejit` for the rest";
    struct method_status status = probed_method_status(method);
    if (state->has_trees && status.state == METHOD_ENTRY_ONLY &&
        probed_method_context(method)->hands_task)
        return (struct method_status){METHOD_ARMED, hooked_task_reason};
    return status;
}

/* A hook cannot wait for layouts, and a busy method may be compiled before it is armed. */
static void prefetch_for_hooks(const struct arguments_capture *state)
{
    int64_t deadline_ns = clock_deadline_ns(PREFETCH_LIMIT_MS);
    for (uint32_t row = 0; row < state->root_count && clock_monotonic_ns() < deadline_ns; row++)
        if (state->methods[row] && !values_prefetch(&(struct frame){
                                       .shape = probed_method_context(state->methods[row])->shape}))
            values_wait(PREFETCH_LIMIT_MS);
}

static enum tree_role role_of(const struct arguments_capture *state, uint32_t row)
{
    if (!state->has_trees)
        return IN_NO_TREE;
    return row < state->root_count ? IN_TREES_AS_ROOT : IN_TREES_AS_CALLEE;
}

static void write_statuses(const struct arguments_capture *state, struct reader refusals,
                           struct writer *reply)
{
    for (uint32_t row = 0; row < state->method_count; row++) {
        const struct probed_method *method = state->methods[row];
        const struct method_status status =
            method ? status_of(state, method)
                   : (struct method_status){METHOD_REFUSED, reader_string(&refusals)};
        method_status_write(reply, &status);
    }
}

/* An older agent knows of no change but a late refusal, and takes the reply to mean armed. */
static bool agent_awaits_arming(void)
{
    return outbox_capabilities & CAPABILITY_COVERAGE;
}

static void queue_status(struct arguments_capture *state, uint32_t row, struct method_status status)
{
    if (!agent_awaits_arming())
        return;
    writer_u8(&state->unsent, RECORD_METHOD_STATE);
    size_t block = writer_block_begin(&state->unsent);
    writer_u32(&state->unsent, row);
    method_status_write(&state->unsent, &status);
    writer_block_end(&state->unsent, block);
}

static void on_partial(void *context, uint32_t row, const char *reason)
{
    struct arguments_capture *state = context;
    call_capture_note_partial(state->calls, row);
    queue_status(state, row, (struct method_status){METHOD_PARTIAL, reason});
}

/* False if some are left. */
static bool send_queued(const struct capture *capture)
{
    struct arguments_capture *state = capture->state;
    while (state->sent_bytes < state->unsent.size) {
        struct reader rest = reader_of(state->unsent.data + state->sent_bytes,
                                       state->unsent.size - state->sent_bytes);
        uint8_t type = reader_u8(&rest);
        struct reader payload = reader_block(&rest);
        if (rest.failed || !outbox_write(RING_LOSS, type, capture->slot, payload))
            return false;
        state->sent_bytes = state->unsent.size - rest.left;
    }
    return true;
}

static void arm(struct capture *capture)
{
    struct arguments_capture *state = capture->state;
    overhead_start(&state->budget, capture->slot, state->budget.max_share);
    call_capture_publish(state->calls);
    for (uint32_t row = 0; row < state->method_count; row++) {
        struct probed_method *method = state->methods[row];
        if (!method)
            continue;
        if (tags(state, row))
            probed_method_start_tagging(method, capture->slot);
        probed_method_arm(method, capture->slot, (uint16_t)row, role_of(state, row));
        /* The runtime may have rejected it since the reply. */
        if (probed_method_status(method).state == METHOD_REFUSED)
            queue_status(state, row, probed_method_status(method));
    }
    call_capture_note_armed(state->calls);
    if (agent_awaits_arming()) {
        writer_u8(&state->unsent, RECORD_ARMED);
        writer_block(&state->unsent, reader_of(NULL, 0));
    }
    state->is_armed = true;
    capture_restart_clock(capture);
}

static int64_t publish_overhead(const struct capture *capture)
{
    struct arguments_capture *state = capture->state;
    int64_t total_ns =
        overhead_total_ns(&state->budget, call_capture_count_fast_rejects(state->calls));
    *capture->counters.overhead_ns += (uint64_t)(total_ns - state->published_ns);
    state->published_ns = total_ns;
    return total_ns;
}

static void enforce_budget(struct capture *capture)
{
    struct arguments_capture *state = capture->state;
    if (!overhead_is_over_budget(&state->budget, publish_overhead(capture)))
        return;
    outbox_write(RING_CONTROL, RECORD_OVER_BUDGET, capture->slot,
                 reader_of(&state->budget.share, sizeof state->budget.share));
    capture_end_soon(capture);
}

/* Arming waits for the search, so that no count or tree begins with some calls left out. */
int64_t arguments_tick(struct capture *capture)
{
    struct arguments_capture *state = capture->state;
    int64_t next_ns = coverage_tick(state->coverage);
    if (!state->is_armed && coverage_is_settled(state->coverage))
        arm(capture);
    if (!send_queued(capture))
        next_ns = MIN_OF(next_ns, clock_deadline_ns(RESEND_INTERVAL_MS));
    if (!state->is_armed)
        return next_ns;
    enforce_budget(capture);
    if (state->has_trees)
        call_capture_send_sums(state->calls);
    return MIN_OF(next_ns, clock_deadline_ns(TICK_INTERVAL_MS));
}

void arguments_stop(struct capture *capture)
{
    struct arguments_capture *state = capture->state;
    for (uint32_t row = 0; row < state->method_count; row++)
        if (state->methods[row])
            probed_method_disarm(state->methods[row], capture->slot);
    if (state->is_armed)
        publish_overhead(capture);
    coverage_destroy(state->coverage);
    call_capture_end(state->calls);
    method_rules_free(state->rules);
    if (state->has_task_hooks)
        task_hooks_release(TASK_HOOKS_FOR_TREES);
    send_queued(capture);
    writer_free(&state->unsent);
    for (uint32_t row = 0; row < state->method_count; row++)
        if (state->methods[row])
            probed_method_release(state->methods[row]);
    /* If this fails, disarmed probes stay in the code, where they cost a few nanoseconds. */
    struct error ignored;
    watched_bodies_commit();
    rejit_reconcile(&ignored);
    free(state);
}

/* Takes what follows the share of CPU time. All of a capture's watches have one purpose. */
static bool count_watches(struct arguments_capture *state, struct reader *payload,
                          uint32_t *expected_events)
{
    uint32_t count = payload->left > 0 ? reader_u32(payload) : 0;
    state->first_watch = state->method_count - count;
    if (count == 0)
        return true;
    struct reader rest = *payload, first = reader_block(&rest);
    uint8_t purpose = reader_u8(&first);
    for (uint32_t i = 1; i < count && !rest.failed; i++) {
        struct reader other = reader_block(&rest);
        rest.failed |= reader_u8(&other) != purpose;
    }
    if (purpose == WATCH_EXITS)
        state->root_count = state->first_watch;
    if (purpose == WATCH_THROWS)
        *expected_events = 0;
    return count <= state->method_count && !rest.failed && state->engine == ENGINE_REJIT &&
           !state->has_trees && !state->rules;
}

/* `trace` is NULL, or is filled from what follows the request. */
static bool start(struct capture *capture, struct reader payload, struct trace_request *trace,
                  bool has_rules, struct writer *reply, struct error *err)
{
    struct arguments_request request;
    bool is_whole = arguments_request_read(&payload, &request) &&
                    (!trace || trace_request_read(&payload, trace));
    uint32_t count = is_whole ? (uint32_t)(request.methods.left / sizeof(struct method_ref)) : 0;
    uint32_t root_count = trace ? trace->root_count : count;
    if (!is_whole || root_count > count || count + has_rules > capture->counters.rows ||
        (has_rules && request.condition.left > 0))
        return error_set(err, ERR_INVALID, "the request for arguments is malformed");
    if (!features_use(capture, request.engine == ENGINE_ELT ? FEATURE_ELT : FEATURE_REJIT, err))
        return false;
    struct arguments_capture *state = calloc(1, sizeof *state + count * sizeof state->methods[0]);
    if (!state)
        return error_out_of_memory(err);
    if (has_rules && !(state->rules = method_rules_read(&payload, count, err))) {
        free(state);
        return false;
    }
    state->engine = request.engine;
    state->method_count = count;
    state->root_count = root_count;
    state->has_trees = trace;
    state->budget.max_share = payload.left > 0 ? reader_u32(&payload) : OVERHEAD_WHOLE;
    uint32_t expected_events = request.max_events;
    if (!count_watches(state, &payload, &expected_events)) {
        method_rules_free(state->rules);
        free(state);
        return error_set(err, ERR_INVALID, "the request's watches are malformed");
    }
    capture->state = state;

    struct writer refusals = {0};
    const uint32_t inliners_before = inliner_requests_count;
    assemblies_begin();
    acquire_all(state, request.methods, payload, &refusals);
    if (state->engine == ENGINE_ELT)
        prefetch_for_hooks(state);
    ring_map_ahead(outbox_ring, (size_t)expected_events * USUAL_EVENT_BYTES);
    state->coverage = coverage_create(state->methods, count, on_partial, state);
    bool started = (state->coverage || error_out_of_memory(err)) &&
                   create_call_capture(capture, &request, trace, err) && rejit_reconcile(err);
    assemblies_end();
    if (started) {
        coverage_start(state->coverage);
        write_statuses(state, writer_contents(&refusals), reply);
        writer_u32(reply, inliner_requests_count - inliners_before);
        if (agent_awaits_arming())
            capture_hold_clock(capture);
        else
            arm(capture);
    } else {
        arguments_stop(capture);
    }
    writer_free(&refusals);
    return started;
}

static bool start_arguments(struct capture *capture, struct reader payload, struct writer *reply,
                            struct error *err)
{
    return start(capture, payload, NULL, false, reply, err);
}

static bool start_trace(struct capture *capture, struct reader payload, struct writer *reply,
                        struct error *err)
{
    return start(capture, payload, &(struct trace_request){0}, false, reply, err);
}

bool arguments_start_with_rules(struct capture *capture, struct reader payload,
                                struct writer *reply, struct error *err)
{
    return start(capture, payload, NULL, true, reply, err);
}

const struct kind arguments_capture_kind = {
    .start = start_arguments, .stop = arguments_stop, .tick = arguments_tick};
const struct kind trace_capture_kind = {
    .start = start_trace, .stop = arguments_stop, .tick = arguments_tick};

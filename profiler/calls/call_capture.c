#include "profiler/calls/call_capture.h"

#include "profiler/calls/call_capture_state.h"
#include "profiler/calls/callers.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/fast_reject.h"
#include "profiler/calls/pending_entries.h"
#include "profiler/calls/workspaces.h"
#include "profiler/os/pages.h"
#include "profiler/os/quick_clock.h"
#include "profiler/runtime/event_mask.h"

#include <stdlib.h>

struct watch *_Atomic watches[CAPTURE_SLOT_COUNT];
_Atomic uint32_t watches_with_trees;

bool visit_has_invocation(struct visit *visit)
{
    if (!visit->invocation && (visit->invocation = invocation_open(visit->point)))
        delays_start_call(visit->thread, visit->invocation);
    return visit->invocation;
}

/* Without memory for them, calls only take the longer way. */
static void create_gates(struct watch *watch, uint32_t row_count)
{
    watch->gates = calloc(row_count + 1, sizeof *watch->gates);
    for (uint32_t row = 0; watch->gates && row < row_count; row++)
        watch->gates[row] = (struct gate){sieve_opening(watch->sieve, row), row, watch->counters};
}

static bool load_parts(struct watch *watch, const struct arguments_request *request,
                       uint32_t method_count, struct error *err)
{
    /* It has the runtime report the compilations that are to be left out of durations. */
    watch->has_jit_mask = masks_acquire(MASK_JIT_COMPILATION, err);
    if (!watch->has_jit_mask)
        return false;
    watch->has_workspaces = workspaces_acquire();
    if (!watch->has_workspaces)
        return error_out_of_memory(err);
    if (request->selection.left > 0) {
        watch->selection = selection_load(request->selection, method_count, err);
        if (!watch->selection)
            return false;
    }
    if (request->condition.left == 0)
        return true;
    watch->parking = parking_create();
    if (!watch->parking)
        return error_out_of_memory(err);
    watch->condition = condition_load(request->condition, method_count, err);
    if (!watch->condition)
        return false;
    watch->least_wanted_ns = condition_least_duration_ns(watch->condition);
    watch->parks_every_call = condition_tests_only_duration(watch->condition);
    watch->sieve = condition_sieve(watch->condition);
    if (watch->sieve)
        create_gates(watch, method_count);
    return true;
}

struct watch *watch_create(struct capture *capture, const struct arguments_request *request,
                           uint32_t method_count, struct error *err)
{
    static uint16_t last_serial;
    struct watch *watch = pages_map(sizeof *watch);
    if (!watch) {
        error_out_of_memory(err);
        return NULL;
    }
    quick_clock_start();
    last_serial = last_serial == UINT16_MAX ? 1 : last_serial + 1;
    watch->serial = last_serial;
    watch->slot = capture->slot;
    watch->counters = capture->counters;
    watch->limits = request->limits;
    watch->with_this = request->with_this;
    watch->keep_counting = request->keep_counting;
    admission_init(&watch->admission, request->max_events, request->max_per_second);
    if (load_parts(watch, request, method_count, err) &&
        (!request->with_stack || callers_start(capture, watch->serial, err))) {
        watch->callers_of = request->with_stack ? capture : NULL;
        return watch;
    }
    watch_end(watch);
    return NULL;
}

bool watch_add_trees(struct watch *watch, const struct trace_request *request, struct error *err)
{
    watch->root_count = request->root_count;
    watch->tracer = tracer_create(watch->slot, watch->serial, request, err);
    return watch->tracer;
}

void watch_send_sums(struct watch *watch)
{
    tracer_send_sums(watch->tracer);
}

uint64_t watch_count_gated_calls(const struct watch *watch)
{
    uint64_t calls = 0;
    for (uint32_t row = 0; watch->gates && !watch->tracer && row < watch->counters.rows; row++)
        calls += counters_sum(&watch->counters, row, COUNTER_CALLS);
    return calls;
}

void watch_note_partial(struct watch *watch, uint32_t row)
{
    if (watch->tracer)
        tracer_mark_partial(watch->tracer, row);
}

void watch_publish(struct watch *watch)
{
    watches[watch->slot] = watch;
    watches_with_trees |= (uint32_t)(watch->tracer != NULL) << watch->slot;
}

/* In a tree a call that fails the condition may yet be a callee. */
const struct gate *watches_gate(const struct point *point)
{
    uint32_t armed = point->armed;
    if (armed == 0 || (armed & (armed - 1)) != 0 || point->may_reenter)
        return NULL;
    const struct watch *watch = watches[lowest_slot(armed)];
    if (!watch || !watch->gates || watch->tracer)
        return NULL;
    const struct gate *gate = &watch->gates[point->rows[watch->slot]];
    return gate->test.route ? gate : NULL;
}

void watch_end(struct watch *watch)
{
    if (!watch)
        return;
    if (watches[watch->slot] == watch) {
        watches_with_trees &= ~(UINT32_C(1) << watch->slot);
        watches[watch->slot] = NULL;
        app_threads_wait_for_probes();
        watch_judge_open_calls(watch);
        invocations_forget_slot(watch->slot);
    }
    if (watch->callers_of)
        callers_stop(watch->callers_of);
    free(watch->gates);
    condition_free(watch->condition);
    selection_free(watch->selection);
    parking_free(watch->parking);
    tracer_free(watch->tracer);
    if (watch->has_jit_mask)
        masks_release(MASK_JIT_COMPILATION);
    if (watch->has_workspaces)
        workspaces_release();
    pages_unmap(watch, sizeof *watch);
}

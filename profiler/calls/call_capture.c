#include "profiler/calls/call_capture.h"

#include "profiler/calls/call_capture_state.h"
#include "profiler/calls/callers.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/exit_locals.h"
#include "profiler/calls/fast_reject.h"
#include "profiler/calls/pending_entries.h"
#include "profiler/calls/workspaces.h"
#include "profiler/os/pages.h"
#include "profiler/os/quick_clock.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/shared/base/clock.h"

#include <stdlib.h>

struct call_capture *_Atomic call_captures[CAPTURE_SLOT_COUNT];
_Atomic uint32_t call_captures_with_trees;

bool hit_has_invocation(struct probe_hit *hit)
{
    if (!hit->invocation && (hit->invocation = invocation_open(hit->method)))
        delays_start_call(hit->thread, hit->invocation);
    return hit->invocation;
}

/* Without memory for them, calls only take the longer way. */
static void create_fast_rejects(struct call_capture *capture, uint32_t row_count)
{
    capture->fast_rejects = calloc(row_count + 1, sizeof *capture->fast_rejects);
    for (uint32_t row = 0; capture->fast_rejects && row < row_count; row++)
        capture->fast_rejects[row] = (struct fast_reject){
            prefilter_first_test(capture->prefilter, row), row, capture->counters};
}

static bool load_parts(struct call_capture *capture, const struct arguments_request *request,
                       uint32_t method_count, struct error *err)
{
    /* It has the runtime report the compilations that are to be left out of durations. */
    capture->has_jit_mask = event_mask_acquire(MASK_JIT_COMPILATION, err);
    if (!capture->has_jit_mask)
        return false;
    capture->has_workspaces = workspaces_acquire();
    if (!capture->has_workspaces)
        return error_out_of_memory(err);
    if (request->selection.left > 0) {
        capture->selection = selection_load(request->selection, method_count, err);
        if (!capture->selection)
            return false;
    }
    if (request->condition.left == 0)
        return true;
    capture->pending_entries = pending_entries_create();
    if (!capture->pending_entries)
        return error_out_of_memory(err);
    capture->condition = condition_load(request->condition, method_count, err);
    if (!capture->condition)
        return false;
    capture->least_wanted_ns = condition_least_duration_ns(capture->condition);
    capture->defers_every_call = condition_tests_only_duration(capture->condition);
    capture->prefilter = condition_prefilter(capture->condition);
    if (capture->prefilter)
        create_fast_rejects(capture, method_count);
    return true;
}

struct call_capture *call_capture_create(struct capture *owner,
                                         const struct arguments_request *request,
                                         uint32_t method_count, struct error *err)
{
    static uint16_t last_serial;
    struct call_capture *capture = pages_map(sizeof *capture);
    if (!capture) {
        error_out_of_memory(err);
        return NULL;
    }
    quick_clock_start();
    last_serial = last_serial == UINT16_MAX ? 1 : last_serial + 1;
    capture->serial = last_serial;
    capture->slot = owner->slot;
    capture->root_count = method_count;
    capture->counters = owner->counters;
    capture->limits = request->limits;
    capture->max_events = request->max_events;
    capture->with_this = request->with_this;
    capture->keep_counting = request->keep_counting;
    admission_init(&capture->admission, request->max_events, request->max_per_second);
    if (load_parts(capture, request, method_count, err) &&
        (!request->with_stack || callers_start(owner, capture->serial, err))) {
        capture->callers_of = request->with_stack ? owner : NULL;
        return capture;
    }
    call_capture_end(capture);
    return NULL;
}

bool call_capture_add_trees(struct call_capture *capture, const struct trace_request *request,
                            struct error *err)
{
    capture->tracer = tracer_create(capture->slot, capture->serial, request, err);
    return capture->tracer;
}

bool call_capture_add_rules(struct call_capture *capture, const struct method_rules *rules,
                            struct error *err)
{
    capture->rules = rules;
    capture->first_tag = UINT64_MAX;
    capture->pending_entries = pending_entries_create();
    return capture->pending_entries || error_out_of_memory(err);
}

bool call_capture_add_exit_locals(struct call_capture *capture, struct error *err)
{
    capture->exit_locals = exit_locals_create();
    return capture->exit_locals || error_out_of_memory(err);
}

void call_capture_send_sums(struct call_capture *capture)
{
    tracer_send_sums(capture->tracer);
}

uint64_t call_capture_count_fast_rejects(const struct call_capture *capture)
{
    uint64_t calls = 0;
    for (uint32_t row = 0;
         capture->fast_rejects && !capture->tracer && row < capture->counters.rows; row++)
        calls += counters_sum(&capture->counters, row, COUNTER_CALLS);
    return calls;
}

void call_capture_note_partial(struct call_capture *capture, uint32_t row)
{
    if (capture->tracer)
        tracer_mark_partial(capture->tracer, row);
}

void call_capture_publish(struct call_capture *capture)
{
    call_captures[capture->slot] = capture;
    call_captures_with_trees |= (uint32_t)(capture->tracer != NULL) << capture->slot;
}

uint64_t call_captures_new_tag(void)
{
    static _Atomic uint64_t count;
    return REQUEST_TAG_BASE + ++count;
}

void call_capture_note_armed(struct call_capture *capture)
{
    capture->first_tag = call_captures_new_tag();
    capture->armed_ns = clock_monotonic_ns();
}

/* In a tree a call that fails the condition may yet be a callee. */
const struct fast_reject *call_captures_fast_reject(const struct method_context *method)
{
    uint32_t armed = method->armed;
    if (armed == 0 || (armed & (armed - 1)) != 0 || method->may_reenter)
        return NULL;
    const struct call_capture *capture = call_captures[lowest_slot(armed)];
    if (!capture || !capture->fast_rejects || capture->tracer ||
        method->rows[capture->slot] >= capture->root_count)
        return NULL;
    const struct fast_reject *fast_reject = &capture->fast_rejects[method->rows[capture->slot]];
    return fast_reject->test.bound ? fast_reject : NULL;
}

void call_capture_end(struct call_capture *capture)
{
    if (!capture)
        return;
    if (call_captures[capture->slot] == capture) {
        call_captures_with_trees &= ~(UINT32_C(1) << capture->slot);
        call_captures[capture->slot] = NULL;
        app_threads_wait_for_probes();
        call_capture_judge_open_calls(capture);
        invocations_forget_slot(capture->slot);
    }
    if (capture->callers_of)
        callers_stop(capture->callers_of);
    free(capture->fast_rejects);
    condition_free(capture->condition);
    selection_free(capture->selection);
    pending_entries_free(capture->pending_entries);
    exit_locals_free(capture->exit_locals);
    tracer_free(capture->tracer);
    if (capture->has_jit_mask)
        event_mask_release(MASK_JIT_COMPILATION);
    if (capture->has_workspaces)
        workspaces_release();
    pages_unmap(capture, sizeof *capture);
}

/* What a watch does when a call ends, is lost, or outlasts its capture. */
#include "profiler/calls/call_capture_state.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/overhead.h"
#include "profiler/calls/pending_entries.h"
#include "profiler/calls/workspaces.h"
#include "profiler/capture/outbox.h"
#include "profiler/os/quick_clock.h"

static bool send_parked_entry(struct task task, const struct open_call *call)
{
    struct workspace *workspace = workspace_take(task.visit->thread);
    if (!workspace)
        return false;
    struct writer out = writer_fixed(workspace->bytes, sizeof workspace->bytes);
    parking_fetch(task.watch->parking, call->ticket, SIZE_MAX, &out);
    struct reader parked = writer_contents(&out);
    reader_block(&parked);
    int64_t start_ns = clock_monotonic_ns() - (quick_clock_ns() - call->start.most_ns);
    if (parked.left >= sizeof(struct call_entry))
        memcpy(out.data + out.size - parked.left + offsetof(struct call_entry, start_ns), &start_ns,
               sizeof start_ns);
    bool sent = outbox_write(RING_OPENING, RECORD_CALL_ENTRY, task.watch->slot, parked);
    workspace_give(workspace);
    return sent;
}

static enum call_state admit_parked(struct task task, const struct open_call *call)
{
    count(task, COUNTER_MATCHED, 1);
    if (!admission_admit(&task.watch->admission))
        count(task, COUNTER_SKIPPED, 1);
    else if (send_parked_entry(task, call))
        return CALL_RECORDED;
    else
        drop(task);
    return CALL_TIMED;
}

/* Where our delays may account for the verdict, there is none. */
static enum verdict judge_exit(struct task task, const struct frame *frame,
                               struct call_time duration, struct reader memo)
{
    const struct condition *condition = task.watch->condition;
    enum verdict verdict = condition_judge_exit(condition, task.row, frame, duration.own_ns, memo);
    const int64_t bounds_ns[] = {duration.least_ns, duration.most_ns};
    for (size_t i = 0; i < COUNT_OF(bounds_ns) && verdict != VERDICT_WAIT; i++) {
        enum verdict other =
            bounds_ns[i] == duration.own_ns
                ? verdict
                : condition_judge_exit(condition, task.row, frame, bounds_ns[i], memo);
        verdict = other == verdict || other == VERDICT_WAIT ? other : VERDICT_UNDECIDED;
    }
    return verdict;
}

/* Moves the call on from CALL_PARKED. False if layouts are lacking. */
static bool judge_parked(struct task task, struct open_call *call, const struct frame *frame,
                         struct call_time duration)
{
    uint8_t storage[sizeof(uint32_t) + CONDITION_MEMO_MAX_BYTES];
    struct writer fetched = writer_fixed(storage, sizeof storage);
    parking_fetch(task.watch->parking, call->ticket, sizeof storage, &fetched);
    struct reader parked = writer_contents(&fetched);
    enum verdict verdict = task.visit->end_is_unseen
                               ? VERDICT_UNDECIDED
                               : judge_exit(task, frame, duration, reader_block(&parked));
    if (verdict == VERDICT_WAIT)
        return false;
    if (verdict == VERDICT_UNDECIDED)
        count(task, COUNTER_UNDECIDED, 1);
    call->state = verdict == VERDICT_YES ? admit_parked(task, call) : CALL_NONE;
    if (call->state == CALL_NONE)
        count(task, COUNTER_IN_FLIGHT, -1);
    parking_release(task.watch->parking, call->ticket);
    return true;
}

static void lose_exit(struct task task)
{
    uint64_t id = task.visit->invocation->id;
    /* If even this is lost, the agent shows the call as unfinished and counts it as recorded. */
    if (outbox_write(RING_LOSS, RECORD_CALL_LOST, task.watch->slot, reader_of(&id, sizeof id)))
        count(task, COUNTER_DROPPED, 1);
    settle(task);
}

static void write_timing(const struct visit *visit, struct call_time duration, struct writer *out)
{
    uint8_t flags = visit->end_is_unseen                                ? TIMING_END_UNSEEN
                    : visit->frame.outcome_place == OUTCOME_FROM_SOURCE ? TIMING_UNTIL_AWAITED
                                                                        : 0;
    if (flags == 0 && duration.least_ns == duration.most_ns)
        return;
    size_t part = part_begin(out, PART_TIMING, 0);
    writer_u8(out, flags);
    writer_u64(out, (uint64_t)duration.least_ns);
    writer_u64(out, (uint64_t)duration.most_ns);
    writer_block_end(out, part);
}

/* Hooks that see a method return its task have not seen its outcome. */
static bool has_outcome(const struct visit *visit)
{
    return !visit->end_is_unseen && (!visit->point->hands_task || visit->frame.exception);
}

static bool write_exit(struct task task, const struct value_sink *sink, struct call_time duration)
{
    const struct call_exit exit = {task.visit->invocation->id,
                                   task.visit->end_is_unseen ? -1 : duration.own_ns};
    struct frame *frame = &task.visit->frame;
    writer_bytes(sink->out, &exit, sizeof exit);
    write_timing(task.visit, duration, sink->out);
    if (!has_outcome(task.visit))
        return true;
    return task.watch->selection
               ? selection_write_exit(task.watch->selection, task.row, frame, duration.own_ns, sink)
               : values_write_exit(frame, sink);
}

/* The tree has room of its own, after the values. */
static void write_tree(struct task task, uint32_t root, int64_t end_ns, struct writer *out)
{
    _Static_assert(CALL_EXIT_MAX_BYTES + 2 * TREE_MAX_BYTES <= CALL_ENTRY_MAX_BYTES, "it fits");
    struct writer record = writer_fixed(out->data + out->size, CALL_ENTRY_MAX_BYTES - out->size);
    size_t part = part_begin(&record, PART_TREE, 0);
    tracer_write(task.watch->tracer, root, end_ns, &record);
    writer_block_end(&record, part);
    out->size += record.size;
}

/* False if layouts are lacking. */
static bool record_exit(struct task task, const struct open_call *call, struct call_time duration)
{
    struct workspace *workspace = workspace_take(task.visit->thread);
    bool sent = false;
    if (workspace) {
        struct writer out = writer_fixed(workspace->bytes, CALL_EXIT_MAX_BYTES);
        bool written = write_exit(
            task, &(struct value_sink){&out, task.watch->limits, workspace->scratch}, duration);
        if (written && call->node != NO_NODE)
            write_tree(task, call->node, call->start.own_ns + duration.own_ns, &out);
        sent = written && outbox_write(RING_CLOSING, RECORD_CALL_EXIT, task.watch->slot,
                                       writer_contents(&out));
        workspace_give(workspace);
        if (!written && !task.visit->frame.last_try)
            return false;
    }
    if (sent)
        settle(task);
    else
        lose_exit(task);
    return true;
}

static void close_call(struct task task, struct open_call *call)
{
    uint32_t root = call->node;
    call->state = CALL_NONE;
    if (root == NO_NODE)
        return;
    call->node = NO_NODE;
    tracer_close(task.watch->tracer, &task.visit->thread->trail, root);
}

static void count_end(struct task task, int64_t duration_ns)
{
    count(task, COUNTER_IN_FLIGHT, -1);
    if (task.visit->end_is_unseen)
        return;
    if (task.visit->frame.exception)
        count(task, COUNTER_FAILURES, 1);
    counters_add_duration(&task.watch->counters, task.visit->thread->number, task.row,
                          (uint64_t)duration_ns);
}

static enum probe_reply end_call(struct watch *watch, struct visit *visit, struct open_call *call)
{
    struct task task = {watch, visit, call->row};
    struct call_time duration = delays_duration(call->start, visit->invocation->end);
    if (call->state == CALL_PARKED &&
        !judge_parked(task, call, has_outcome(visit) ? &visit->frame : NULL, duration))
        return PROBE_WAIT;
    if (call->state == CALL_RECORDED && !record_exit(task, call, duration))
        return PROBE_WAIT;
    if (call->state == CALL_TIMED && call->node != NO_NODE)
        tracer_add_to_sums(watch->tracer, call->node, call->start.own_ns + duration.own_ns);
    if (call->state != CALL_NONE)
        count_end(task, duration.own_ns);
    close_call(task, call);
    return PROBE_DONE;
}

static void end_callee(struct watch *watch, struct app_thread *thread, struct open_call *call,
                       struct call_time end)
{
    call->state = CALL_NONE;
    tracer_end_awaited(watch->tracer, &thread->trail, atomic_exchange(&call->node, NO_NODE),
                       call->start.own_ns + delays_duration(call->start, end).own_ns);
}

static enum probe_reply call_ends(struct watch *watch, struct visit *visit)
{
    struct open_call *call = call_of(watch, visit);
    if (visit->end_is_unseen && call->node != NO_NODE)
        tracer_mark_incomplete(watch->tracer, call->node);
    if (call->state != CALL_CALLEE)
        return end_call(watch, visit, call);
    end_callee(watch, visit->thread, call, visit->invocation->end);
    return PROBE_DONE;
}

enum probe_reply watches_call_ends(struct visit *visit)
{
    visit->frame.naming = visit->invocation->naming;
    for (uint32_t todo = visit->invocation->slots; todo; todo &= todo - 1) {
        struct watch *watch = watches[lowest_slot(todo)];
        visit->frame.time_limit = overhead_begin_watch(visit->thread);
        enum probe_reply reply = watch ? call_ends(watch, visit) : PROBE_DONE;
        bool was_long = overhead_end_watch(visit->thread, (uint8_t)lowest_slot(todo));
        if (reply != PROBE_DONE || (was_long && lets_collector_in(visit, todo)))
            return PROBE_WAIT;
    }
    return PROBE_DONE;
}

static void call_lost(struct watch *watch, const struct visit *visit)
{
    struct open_call *call = call_of(watch, visit);
    struct task task = {watch, (struct visit *)visit, call->row};
    if (call->state == CALL_PLACE) {
        call->state = CALL_NONE;
        tracer_drop_place(watch->tracer, atomic_exchange(&call->node, NO_NODE));
    }
    if (call->state == CALL_CALLEE) {
        tracer_mark_incomplete(watch->tracer, call->node);
        end_callee(watch, visit->thread, call, delays_time_of(visit->invocation, quick_clock_ns()));
    }
    if (call->state == CALL_RECORDED)
        lose_exit(task);
    if (call->state == CALL_PARKED) {
        count(task, COUNTER_UNDECIDED, 1);
        parking_release(watch->parking, call->ticket);
    }
    if (call->state != CALL_NONE)
        count(task, COUNTER_IN_FLIGHT, -1);
    close_call(task, call);
}

void watches_call_lost(const struct visit *visit)
{
    for (uint32_t todo = visit->invocation->slots; todo; todo &= todo - 1) {
        struct watch *watch = watches[lowest_slot(todo)];
        if (watch)
            call_lost(watch, visit);
    }
}

/* A call that hangs is judged on its time so far. One that matches stays in flight: unfinished. */
static void judge_open_call(struct task task, struct open_call *call, int64_t now_ns)
{
    const struct invocation *invocation = invocation_from_id(call->id);
    if (call->state != CALL_PARKED && call->state != CALL_RECORDED)
        return;
    /* A call that has ended since the watch was taken away has left no record of its delays. */
    struct call_time duration = delays_duration(
        call->start, invocation ? delays_time_of(invocation, now_ns)
                                : (struct call_time){now_ns, now_ns - delays_longest_ns, now_ns});
    task.row = call->row;
    if (call->state == CALL_PARKED)
        judge_parked(task, call, NULL, duration);
    if (call->state == CALL_RECORDED && call->node != NO_NODE)
        tracer_send_unfinished(task.watch->tracer, call->node, call->id,
                               call->start.own_ns + duration.own_ns);
}

void watch_judge_open_calls(struct watch *watch)
{
    struct app_thread control_thread = {0};
    struct task task = {watch, &(struct visit){.thread = &control_thread}, 0};
    int64_t now_ns = quick_clock_ns();
    for (uint32_t i = 0, end = invocations_used_count(); i < end; i++)
        judge_open_call(task, &watch->calls[i], now_ns);
    if (watch->tracer)
        watch_send_sums(watch);
}

/* What a watch does when a call ends, is lost, or outlasts its capture. */
#include "profiler/base/clock.h"
#include "profiler/probes/parking.h"
#include "profiler/probes/watch_state.h"
#include "profiler/probes/workspaces.h"
#include "profiler/runtime/outbox.h"

static bool send_parked_entry(struct task task, const struct open_call *call)
{
    struct workspace *workspace = workspace_take(task.visit->thread);
    if (!workspace)
        return false;
    struct writer out = writer_fixed(workspace->bytes, sizeof workspace->bytes);
    parking_fetch(task.watch->parking, call->ticket, SIZE_MAX, &out);
    struct reader parked = writer_contents(&out);
    reader_block(&parked);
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

/* Moves the call on from CALL_PARKED. False if layouts are lacking. */
static bool judge_parked(struct task task, struct open_call *call, const struct frame *frame,
                         int64_t duration_ns)
{
    uint8_t storage[sizeof(uint32_t) + CONDITION_MEMO_MAX_BYTES];
    struct writer fetched = writer_fixed(storage, sizeof storage);
    parking_fetch(task.watch->parking, call->ticket, sizeof storage, &fetched);
    struct reader parked = writer_contents(&fetched);
    enum verdict verdict = condition_judge_exit(task.watch->condition, task.row, frame, duration_ns,
                                                reader_block(&parked));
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

static bool write_exit(struct task task, const struct value_sink *sink, int64_t duration_ns)
{
    const struct call_exit exit = {task.visit->invocation->id, duration_ns};
    struct frame *frame = &task.visit->frame;
    frame->labels_were_harmless = task.visit->invocation->labels_are_harmless;
    writer_bytes(sink->out, &exit, sizeof exit);
    if (!frame->shape)
        return true;
    return task.watch->selection
               ? selection_write_exit(task.watch->selection, task.row, frame, duration_ns, sink)
               : values_write_exit(frame, sink);
}

/* The tree has room of its own, after the values. */
static void write_tree(struct task task, uint32_t root, struct writer *out)
{
    _Static_assert(CALL_EXIT_MAX_BYTES + 2 * TREE_MAX_BYTES <= CALL_ENTRY_MAX_BYTES, "it fits");
    struct writer record = writer_fixed(out->data + out->size, CALL_ENTRY_MAX_BYTES - out->size);
    size_t part = part_begin(&record, PART_TREE, 0);
    tracer_write(task.watch->tracer, root, task.visit->invocation->end_ns, &record);
    writer_block_end(&record, part);
    out->size += record.size;
}

/* False if layouts are lacking. */
static bool record_exit(struct task task, uint32_t root, int64_t duration_ns)
{
    struct workspace *workspace = workspace_take(task.visit->thread);
    bool sent = false;
    if (workspace) {
        struct writer out = writer_fixed(workspace->bytes, CALL_EXIT_MAX_BYTES);
        bool written = write_exit(
            task, &(struct value_sink){&out, task.watch->limits, workspace->scratch}, duration_ns);
        if (written && root != NO_NODE)
            write_tree(task, root, &out);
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

/* A frame with no shape has no values to show. */
static enum probe_reply end_call(struct watch *watch, struct visit *visit, struct open_call *call)
{
    struct task task = {watch, visit, call->row};
    int64_t end_ns = visit->invocation->end_ns, duration_ns = end_ns - call->start_ns;
    if (call->state == CALL_PARKED &&
        !judge_parked(task, call, visit->frame.shape ? &visit->frame : NULL, duration_ns))
        return PROBE_WAIT;
    if (call->state == CALL_RECORDED && !record_exit(task, call->node, duration_ns))
        return PROBE_WAIT;
    if (call->state == CALL_TIMED && call->node != NO_NODE)
        tracer_add_to_sums(watch->tracer, call->node, end_ns);
    if (call->state != CALL_NONE) {
        count(task, COUNTER_IN_FLIGHT, -1);
        if (visit->frame.exception)
            count(task, COUNTER_FAILURES, 1);
        counters_add_duration(&watch->counters, visit->thread->number, task.row,
                              (uint64_t)duration_ns);
    }
    close_call(task, call);
    return PROBE_DONE;
}

static void end_handed_call(struct watch *watch, struct app_thread *thread, uint32_t root,
                            int64_t end_ns)
{
    struct open_call *handed = &watch->handed[root];
    struct invocation stand_in = {.id = handed->id, .end_ns = end_ns};
    end_call(watch,
             &(struct visit){.thread = thread, .frame.last_try = true, .invocation = &stand_in},
             handed);
}

static void hand_call_over(struct watch *watch, const struct visit *visit, struct open_call *call)
{
    uint32_t root = call->node;
    watch->handed[root] = *call;
    *call = (struct open_call){.state = CALL_NONE};
    if (tracer_finish_part(watch->tracer, root))
        end_handed_call(watch, visit->thread, root, clock_monotonic_ns());
}

static void end_callee(struct watch *watch, struct app_thread *thread, struct open_call *call,
                       int64_t end_ns)
{
    call->state = CALL_NONE;
    uint32_t finished = tracer_end_awaited(watch->tracer, &thread->trail,
                                           atomic_exchange(&call->node, NO_NODE), end_ns);
    if (finished != NO_NODE)
        end_handed_call(watch, thread, finished, clock_monotonic_ns());
}

static enum probe_reply call_ends(struct watch *watch, struct visit *visit)
{
    struct open_call *call = call_of(watch, visit);
    if (call->state == CALL_CALLEE)
        end_callee(watch, visit->thread, call, visit->invocation->end_ns);
    else if (visit->point->hands_task && call->node != NO_NODE && !visit->frame.exception)
        hand_call_over(watch, visit, call);
    else
        return end_call(watch, visit, call);
    return PROBE_DONE;
}

enum probe_reply watches_call_ends(struct visit *visit)
{
    for (uint32_t todo = visit->invocation->slots; todo; todo &= todo - 1) {
        struct watch *watch = watches[lowest_slot(todo)];
        if (watch && call_ends(watch, visit) != PROBE_DONE)
            return PROBE_WAIT;
    }
    return PROBE_DONE;
}

static void call_lost(struct watch *watch, const struct visit *visit)
{
    struct open_call *call = call_of(watch, visit);
    struct task task = {watch, (struct visit *)visit, call->row};
    if (call->state == CALL_CALLEE)
        end_callee(watch, visit->thread, call, clock_monotonic_ns());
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
    task.row = call->row;
    if (call->state == CALL_PARKED)
        judge_parked(task, call, NULL, now_ns - call->start_ns);
    if (call->state == CALL_RECORDED && call->node != NO_NODE)
        tracer_send_unfinished(task.watch->tracer, call->node, call->id, now_ns);
}

void watch_judge_open_calls(struct watch *watch)
{
    struct app_thread control_thread = {0};
    struct task task = {watch, &(struct visit){.thread = &control_thread}, 0};
    int64_t now_ns = clock_monotonic_ns();
    for (uint32_t i = 0, end = invocations_used_count(); i < end; i++)
        judge_open_call(task, &watch->calls[i], now_ns);
    if (!watch->tracer)
        return;
    for (uint32_t i = 0, end = tracer_used_count(watch->tracer); i < end; i++)
        judge_open_call(task, &watch->handed[i], now_ns);
    watch_send_sums(watch);
}

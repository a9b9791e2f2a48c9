/* What a watch does when a call begins. */
#include "profiler/calls/call_capture_state.h"
#include "profiler/calls/callers.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/overhead.h"
#include "profiler/calls/pending_entries.h"
#include "profiler/calls/workspaces.h"
#include "profiler/capture/outbox.h"
#include "profiler/os/quick_clock.h"

static bool sees_end(struct task task)
{
    return task.visit->point->sees_end || (task.watch->tracer && task.visit->point->hands_task);
}

/* The clock is read last, so that a duration leaves our work out. */
static void follow(struct task task, enum call_state state, uint32_t ticket)
{
    struct tracer *tracer = task.watch->tracer;
    struct call_time start = delays_time_of(task.visit->invocation, quick_clock_ns());
    uint32_t root = tracer
                        ? tracer_begin_root(tracer, &task.visit->thread->trail, (uint16_t)task.row,
                                            node_flags(task.visit->point), start.own_ns)
                        : NO_NODE;
    *call_of(task.watch, task.visit) = (struct open_call){
        task.visit->invocation->id, start, ticket, (uint16_t)task.row, (uint8_t)state, root};
    invocation_add_slot(task.visit->invocation, task.watch->slot);
    count(task, COUNTER_IN_FLIGHT, 1);
}

/* False if layouts are lacking. Most parked calls are never sent, so they get their start_ns then.
 */
static bool write_entry(struct task task, bool is_parked, struct workspace *workspace,
                        struct writer *out)
{
    const struct watch *watch = task.watch;
    const struct visit *visit = task.visit;
    struct writer record = writer_fixed(out->data + out->size, CALL_ENTRY_MAX_BYTES);
    const struct value_sink sink = {&record, watch->limits, workspace->scratch};
    writer_extend(&record, sizeof(struct call_entry));
    if (watch->callers_of) {
        size_t part = part_begin(&record, PART_CALLERS, 0);
        writer_u64(&record, visit->thread->callers.key);
        writer_block_end(&record, part);
    }
    if (!values_write_context(&visit->frame, &sink))
        return false;
    if (watch->selection ? !selection_write_entry(watch->selection, task.row, &visit->frame,
                                                  watch->with_this, &sink)
                         : !values_write_entry(&visit->frame, watch->with_this, &sink))
        return false;
    if (visit->invocation)
        visit->invocation->naming = (uint8_t)values_naming(&visit->frame);

    const struct call_entry entry = {.call_id = sees_end(task) ? visit->invocation->id : 0,
                                     .start_ns = is_parked ? 0 : clock_monotonic_ns(),
                                     .method_index = task.row,
                                     .thread_id = visit->thread->os_id};
    memcpy(record.data, &entry, sizeof entry);
    out->size += record.size;
    return true;
}

static void skip(struct task task)
{
    count(task, COUNTER_MATCHED, 1);
    count(task, COUNTER_SKIPPED, 1);
    if (task.watch->keep_counting && sees_end(task) && visit_has_invocation(task.visit))
        follow(task, CALL_TIMED, POOL_NONE);
}

/* The IL fetches the managed Thread only for a second round, which most calls never need. */
static bool lacks_managed_thread(const struct visit *visit)
{
    return visit->progress.round == 0;
}

/* A walk of the stack never blocks for long, so it is done even on the last try. */
static bool lacks_callers(struct task task)
{
    const struct watch *watch = task.watch;
    task.visit->wants_callers =
        watch->callers_of && !callers_are_taken(task.visit->thread, watch->slot, watch->serial);
    return task.visit->wants_callers;
}

static enum probe_reply record_entry(struct task task)
{
    struct visit *visit = task.visit;
    if (lacks_callers(task))
        return PROBE_WAIT;
    if (lacks_managed_thread(visit))
        return PROBE_AGAIN;
    bool has_end = sees_end(task);
    struct workspace *workspace =
        outbox_has_room(RING_OPENING) && (!has_end || visit_has_invocation(visit))
            ? workspace_take(visit->thread)
            : NULL;
    bool sent = false;
    if (workspace) {
        struct writer out = writer_fixed(workspace->bytes, sizeof workspace->bytes);
        bool written = write_entry(task, false, workspace, &out);
        sent = written && outbox_write(RING_OPENING, RECORD_CALL_ENTRY, task.watch->slot,
                                       writer_contents(&out));
        workspace_give(workspace);
        if (!written && !visit->frame.last_try)
            return PROBE_WAIT;
    }

    count(task, COUNTER_MATCHED, 1);
    if (!sent)
        drop(task);
    else if (has_end)
        follow(task, CALL_RECORDED, POOL_NONE);
    else
        settle(task);
    return PROBE_DONE;
}

static enum probe_reply park(struct task task, struct reader memo)
{
    struct visit *visit = task.visit;
    bool needs_values = !admission_is_over(&task.watch->admission);
    if (needs_values && lacks_callers(task))
        return PROBE_WAIT;
    if (needs_values && lacks_managed_thread(visit))
        return PROBE_AGAIN;
    struct workspace *workspace =
        sees_end(task) && visit_has_invocation(visit) ? workspace_take(visit->thread) : NULL;
    uint32_t ticket = POOL_NONE;
    if (workspace) {
        struct writer out = writer_fixed(workspace->bytes, sizeof workspace->bytes);
        writer_block(&out, memo);
        if (!needs_values) /* The rest of the condition may still read the result. */
            visit->invocation->naming = (uint8_t)values_naming(&visit->frame);
        bool written = !needs_values || write_entry(task, true, workspace, &out);
        if (written)
            ticket = parking_store(task.watch->parking, writer_contents(&out));
        workspace_give(workspace);
        if (!written && !visit->frame.last_try)
            return PROBE_WAIT;
    }

    if (ticket == POOL_NONE)
        count(task, COUNTER_UNDECIDED, 1);
    else
        follow(task, CALL_PARKED, ticket);
    return PROBE_DONE;
}

static enum probe_reply admit_or_skip(struct task task)
{
    if (!admission_admit(&task.watch->admission)) {
        skip(task);
        return PROBE_DONE;
    }
    task.visit->progress.admitted_serial = task.watch->serial;
    return record_entry(task);
}

static enum probe_reply judge_entry(struct task task)
{
    if (task.watch->parks_every_call)
        return park(task, reader_of("", 0));
    uint8_t storage[CONDITION_MEMO_MAX_BYTES];
    struct writer memo = writer_fixed(storage, sizeof storage);
    switch (condition_judge_entry(task.watch->condition, task.row, &task.visit->frame, &memo)) {
    case VERDICT_NO:
        return PROBE_DONE;
    case VERDICT_YES:
        return admit_or_skip(task);
    case VERDICT_LATER:
        return park(task, writer_contents(&memo));
    case VERDICT_WAIT:
        return PROBE_WAIT;
    default:
        count(task, COUNTER_UNDECIDED, 1);
        return PROBE_DONE;
    }
}

static enum probe_reply call_begins(struct watch *watch, uint32_t row, struct visit *visit)
{
    struct task task = {watch, visit, row};
    if (watch->tracer && watch_place_callee(task))
        return PROBE_DONE;
    enum probe_reply reply = visit->progress.admitted_serial == watch->serial ? record_entry(task)
                             : watch->condition                               ? judge_entry(task)
                                                                              : admit_or_skip(task);
    if (reply != PROBE_DONE)
        return reply;
    count(task, COUNTER_CALLS, 1);
    if (watch->callers_of)
        callers_forget(visit->thread);
    return PROBE_DONE;
}

enum probe_reply watches_call_begins(struct visit *visit)
{
    const struct point *point = visit->point;
    for (uint32_t todo = point->armed & ~visit->progress.done_slots; todo; todo &= todo - 1) {
        uint32_t slot = lowest_slot(todo);
        struct watch *watch = watches[slot];
        visit->frame.time_limit = overhead_begin_watch(visit->thread);
        enum probe_reply reply = watch ? call_begins(watch, point->rows[slot], visit) : PROBE_DONE;
        bool was_long = overhead_end_watch(visit->thread, (uint8_t)slot);
        if (reply != PROBE_DONE)
            return reply;
        visit->progress.done_slots |= UINT32_C(1) << slot;
        if (was_long && lets_collector_in(visit, todo))
            return PROBE_WAIT;
    }
    return PROBE_DONE;
}

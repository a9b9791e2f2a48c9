/* What a capture does when a call ends, is lost, or outlasts its capture. */
#include "profiler/calls/call_capture_state.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/exit_locals.h"
#include "profiler/calls/overhead.h"
#include "profiler/calls/pending_entries.h"
#include "profiler/calls/workspaces.h"
#include "profiler/capture/outbox.h"
#include "profiler/os/quick_clock.h"

static bool send_pending_entry(struct capture_turn turn, const struct open_call *call)
{
    struct workspace *workspace = workspace_take(turn.hit->thread);
    if (!workspace)
        return false;
    struct writer out = writer_fixed(workspace->bytes, sizeof workspace->bytes);
    pending_entries_fetch(turn.capture->pending_entries, call->ticket, SIZE_MAX, &out);
    struct reader pending = writer_contents(&out);
    reader_block(&pending);
    int64_t start_ns = clock_monotonic_ns() - (quick_clock_ns() - call->start.most_ns);
    if (pending.left >= sizeof(struct call_entry))
        memcpy(out.data + out.size - pending.left + offsetof(struct call_entry, start_ns),
               &start_ns, sizeof start_ns);
    bool sent = outbox_write(RING_OPENING, RECORD_CALL_ENTRY, turn.capture->slot, pending);
    workspace_give(workspace);
    return sent;
}

static enum call_state admit_pending(struct capture_turn turn, const struct open_call *call)
{
    count_match(turn);
    if (!admits(turn))
        count(turn, COUNTER_SKIPPED, 1);
    else if (send_pending_entry(turn, call))
        return CALL_RECORDED;
    else
        drop(turn);
    return CALL_TIMED;
}

/* Where our delays may account for the verdict, there is none. */
static enum verdict judge_exit(struct capture_turn turn, const struct frame *frame,
                               struct call_time duration, struct reader memo)
{
    const struct condition *condition = condition_of(turn);
    enum verdict verdict =
        condition_judge_exit(condition, index_of(turn), frame, duration.own_ns, memo);
    const int64_t bounds_ns[] = {duration.least_ns, duration.most_ns};
    for (size_t i = 0; i < COUNT_OF(bounds_ns) && verdict != VERDICT_WAIT; i++) {
        enum verdict other =
            bounds_ns[i] == duration.own_ns
                ? verdict
                : condition_judge_exit(condition, index_of(turn), frame, bounds_ns[i], memo);
        verdict = other == verdict || other == VERDICT_WAIT ? other : VERDICT_UNDECIDED;
    }
    return verdict;
}

/* Moves the call on from CALL_PENDING. False if layouts are lacking. */
static bool judge_pending(struct capture_turn turn, struct open_call *call,
                          const struct frame *frame, struct call_time duration)
{
    uint8_t storage[sizeof(uint32_t) + CONDITION_MEMO_MAX_BYTES];
    struct writer fetched = writer_fixed(storage, sizeof storage);
    pending_entries_fetch(turn.capture->pending_entries, call->ticket, sizeof storage, &fetched);
    struct reader pending = writer_contents(&fetched);
    enum verdict verdict = turn.hit->end_is_unseen
                               ? VERDICT_UNDECIDED
                               : judge_exit(turn, frame, duration, reader_block(&pending));
    if (verdict == VERDICT_WAIT)
        return false;
    if (verdict == VERDICT_UNDECIDED)
        count(turn, COUNTER_UNDECIDED, 1);
    call->state = verdict == VERDICT_YES ? admit_pending(turn, call) : CALL_NONE;
    if (call->state == CALL_NONE)
        count(turn, COUNTER_IN_FLIGHT, -1);
    pending_entries_release(turn.capture->pending_entries, call->ticket);
    return true;
}

static void lose_exit(struct capture_turn turn)
{
    uint64_t id = turn.hit->invocation->id;
    /* If even this is lost, the agent shows the call as unfinished and counts it as recorded. */
    if (outbox_write(RING_LOSS, RECORD_CALL_LOST, turn.capture->slot, reader_of(&id, sizeof id)))
        count(turn, COUNTER_DROPPED, 1);
    settle(turn);
}

static void write_timing(const struct probe_hit *hit, struct call_time duration, struct writer *out)
{
    uint8_t flags = hit->end_is_unseen                                ? TIMING_END_UNSEEN
                    : hit->frame.outcome_place == OUTCOME_FROM_SOURCE ? TIMING_UNTIL_AWAITED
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
static bool has_outcome(const struct probe_hit *hit)
{
    return !hit->end_is_unseen && (!hit->method->hands_task || hit->frame.exception);
}

static bool write_exit(struct capture_turn turn, const struct value_sink *sink,
                       struct call_time duration)
{
    const struct call_exit exit = {turn.hit->invocation->id,
                                   turn.hit->end_is_unseen ? -1 : duration.own_ns};
    struct frame *frame = &turn.hit->frame;
    writer_bytes(sink->out, &exit, sizeof exit);
    write_timing(turn.hit, duration, sink->out);
    if (!has_outcome(turn.hit))
        return true;
    return selection_of(turn) ? selection_write_exit(selection_of(turn), index_of(turn), frame,
                                                     duration.own_ns, sink)
                              : values_write_exit(frame, sink);
}

/* The tree has room of its own, after the values. */
static void write_tree(struct capture_turn turn, uint32_t root, int64_t end_ns, struct writer *out)
{
    _Static_assert(CALL_EXIT_MAX_BYTES + 2 * TREE_MAX_BYTES <= CALL_ENTRY_MAX_BYTES, "it fits");
    struct writer record = writer_fixed(out->data + out->size, CALL_ENTRY_MAX_BYTES - out->size);
    size_t part = part_begin(&record, PART_TREE, 0);
    tracer_write(turn.capture->tracer, root, end_ns, &record);
    writer_block_end(&record, part);
    out->size += record.size;
}

/* False if layouts are lacking. */
static bool record_exit(struct capture_turn turn, const struct open_call *call,
                        struct call_time duration)
{
    struct workspace *workspace = workspace_take(turn.hit->thread);
    bool sent = false;
    if (workspace) {
        struct writer out = writer_fixed(workspace->bytes, CALL_EXIT_MAX_BYTES);
        struct writer fingerprints;
        if (turn.capture->rules)
            workspace_begin_fingerprints(workspace, &fingerprints, &turn.hit->frame, &out);
        bool written = write_exit(
            turn, &(struct value_sink){&out, turn.capture->limits, .scratch = workspace->scratch},
            duration);
        if (turn.capture->rules)
            workspace_end_fingerprints(&turn.hit->frame, &out);
        if (written && call->node != NO_NODE)
            write_tree(turn, call->node, call->start.own_ns + duration.own_ns, &out);
        else if (written && turn.capture->exit_locals)
            exit_locals_write(turn, &out);
        sent = written && outbox_write(RING_CLOSING, RECORD_CALL_EXIT, turn.capture->slot,
                                       writer_contents(&out));
        workspace_give(workspace);
        if (!written && !turn.hit->frame.last_try)
            return false;
    }
    if (sent)
        settle(turn);
    else
        lose_exit(turn);
    return true;
}

static void close_call(struct capture_turn turn, struct open_call *call)
{
    uint32_t root = call->node;
    call->state = CALL_NONE;
    if (root == NO_NODE)
        return;
    call->node = NO_NODE;
    tracer_close(turn.capture->tracer, &turn.hit->thread->trace_stack, root);
}

static void count_end(struct capture_turn turn, int64_t duration_ns)
{
    count(turn, COUNTER_IN_FLIGHT, -1);
    if (turn.hit->end_is_unseen)
        return;
    if (turn.hit->frame.exception)
        count(turn, COUNTER_FAILURES, 1);
    counters_add_duration(&turn.capture->counters, turn.hit->thread->number, turn.row,
                          (uint64_t)duration_ns);
}

static enum probe_reply end_call(struct call_capture *capture, struct probe_hit *hit,
                                 struct open_call *call)
{
    struct capture_turn turn = {capture, hit, call->row};
    struct call_time duration = delays_duration(call->start, hit->invocation->end);
    if (call->state == CALL_PENDING &&
        !judge_pending(turn, call, has_outcome(hit) ? &hit->frame : NULL, duration))
        return PROBE_WAIT;
    if (call->state == CALL_RECORDED && !record_exit(turn, call, duration))
        return PROBE_WAIT;
    if (call->state == CALL_TIMED && call->node != NO_NODE)
        tracer_add_to_sums(capture->tracer, call->node, call->start.own_ns + duration.own_ns);
    if (call->state != CALL_NONE)
        count_end(turn, duration.own_ns);
    if (capture->exit_locals)
        exit_locals_forget(turn);
    close_call(turn, call);
    return PROBE_DONE;
}

static void end_callee(struct call_capture *capture, struct app_thread *thread,
                       struct open_call *call, struct call_time end)
{
    call->state = CALL_NONE;
    tracer_end_awaited(capture->tracer, &thread->trace_stack, atomic_exchange(&call->node, NO_NODE),
                       call->start.own_ns + delays_duration(call->start, end).own_ns);
}

static enum probe_reply call_ends(struct call_capture *capture, struct probe_hit *hit)
{
    struct open_call *call = call_of(capture, hit);
    if (hit->end_is_unseen && call->node != NO_NODE)
        tracer_mark_incomplete(capture->tracer, call->node);
    if (call->state != CALL_CALLEE)
        return end_call(capture, hit, call);
    end_callee(capture, hit->thread, call, hit->invocation->end);
    return PROBE_DONE;
}

enum probe_reply call_captures_call_ends(struct probe_hit *hit)
{
    hit->frame.naming = hit->invocation->naming;
    for (uint32_t todo = hit->invocation->slots; todo; todo &= todo - 1) {
        struct call_capture *capture = call_captures[lowest_slot(todo)];
        hit->frame.time_limit = overhead_begin_capture(hit->thread);
        enum probe_reply reply = capture ? call_ends(capture, hit) : PROBE_DONE;
        bool was_long = overhead_end_capture(hit->thread, (uint8_t)lowest_slot(todo));
        if (reply != PROBE_DONE || (was_long && lets_collector_in(hit, todo)))
            return PROBE_WAIT;
    }
    return PROBE_DONE;
}

static void call_lost(struct call_capture *capture, const struct probe_hit *hit)
{
    struct open_call *call = call_of(capture, hit);
    struct capture_turn turn = {capture, (struct probe_hit *)hit, call->row};
    if (call->state == CALL_PLACE) {
        call->state = CALL_NONE;
        tracer_drop_place(capture->tracer, atomic_exchange(&call->node, NO_NODE));
    }
    if (call->state == CALL_CALLEE) {
        tracer_mark_incomplete(capture->tracer, call->node);
        end_callee(capture, hit->thread, call, delays_time_of(hit->invocation, quick_clock_ns()));
    }
    if (call->state == CALL_RECORDED)
        lose_exit(turn);
    if (call->state == CALL_PENDING) {
        count(turn, COUNTER_UNDECIDED, 1);
        pending_entries_release(capture->pending_entries, call->ticket);
    }
    if (call->state != CALL_NONE)
        count(turn, COUNTER_IN_FLIGHT, -1);
    close_call(turn, call);
}

void call_captures_call_lost(const struct probe_hit *hit)
{
    for (uint32_t todo = hit->invocation->slots; todo; todo &= todo - 1) {
        struct call_capture *capture = call_captures[lowest_slot(todo)];
        if (capture)
            call_lost(capture, hit);
    }
}

/* A call that hangs is judged on its time so far. One that matches stays in flight: unfinished. */
static void judge_open_call(struct capture_turn turn, struct open_call *call, int64_t now_ns)
{
    const struct invocation *invocation = invocation_from_id(call->id);
    if (call->state != CALL_PENDING && call->state != CALL_RECORDED)
        return;
    /* A call that has ended since the capture was taken away has left no record of its delays. */
    struct call_time duration = delays_duration(
        call->start, invocation ? delays_time_of(invocation, now_ns)
                                : (struct call_time){now_ns, now_ns - delays_longest_ns, now_ns});
    turn.row = call->row;
    if (call->state == CALL_PENDING)
        judge_pending(turn, call, NULL, duration);
    if (call->state == CALL_RECORDED && call->node != NO_NODE)
        tracer_send_unfinished(turn.capture->tracer, call->node, call->id,
                               call->start.own_ns + duration.own_ns);
}

void call_capture_judge_open_calls(struct call_capture *capture)
{
    struct app_thread control_thread = {0};
    struct capture_turn turn = {capture, &(struct probe_hit){.thread = &control_thread}, 0};
    int64_t now_ns = quick_clock_ns();
    for (uint32_t i = 0, end = invocations_used_count(); i < end; i++)
        judge_open_call(turn, &capture->calls[i], now_ns);
    if (capture->tracer)
        call_capture_send_sums(capture);
}

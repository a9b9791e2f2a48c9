/* What a capture does when a call begins. */
#include "profiler/calls/call_capture_state.h"
#include "profiler/calls/callers.h"
#include "profiler/calls/delays.h"
#include "profiler/calls/overhead.h"
#include "profiler/calls/pending_entries.h"
#include "profiler/calls/workspaces.h"
#include "profiler/capture/outbox.h"
#include "profiler/os/quick_clock.h"

static bool sees_end(struct capture_turn turn)
{
    return (turn.hit->method->sees_end && !has_rule(turn, RULE_ENTRY_ONLY)) ||
           (turn.capture->tracer && turn.hit->method->hands_task);
}

/* The clock is read last, so that a duration leaves our work out. */
static void follow(struct capture_turn turn, enum call_state state, uint32_t ticket)
{
    struct tracer *tracer = turn.capture->tracer;
    struct call_time start = delays_time_of(turn.hit->invocation, quick_clock_ns());
    uint32_t root =
        tracer ? tracer_begin_root(tracer, &turn.hit->thread->trace_stack, (uint16_t)turn.row,
                                   node_flags(turn.hit->method), start.own_ns)
               : NO_NODE;
    *call_of(turn.capture, turn.hit) = (struct open_call){
        turn.hit->invocation->id, start, ticket, (uint16_t)turn.row, (uint8_t)state, root};
    invocation_add_slot(turn.hit->invocation, turn.capture->slot);
    count(turn, COUNTER_IN_FLIGHT, 1);
}

/* Such a request has no tag, or has it from another capture. */
static bool is_in_early_request(struct capture_turn turn)
{
    const struct call_capture *capture = turn.capture;
    return capture->rules && capture->rules->at[turn.row].early_selection &&
           turn.hit->request_tag < capture->first_tag;
}

static bool write_context(struct capture_turn turn, bool is_early, const struct value_sink *sink)
{
    const struct probe_hit *hit = turn.hit;
    if (hit->throw) {
        size_t part = part_begin(sink->out, PART_THROW, 0);
        writer_bytes(sink->out, hit->throw, sizeof *hit->throw);
        writer_block_end(sink->out, part);
        return true;
    }
    if (!turn.capture->rules)
        return values_write_context(&hit->frame, sink);
    const struct request_part request = {
        hit->request_tag, hit->thread->delays.total_ns, delays_longest_ns,
        is_early ? turn.capture->armed_ns ?: clock_monotonic_ns() : 0};
    size_t part = part_begin(sink->out, PART_REQUEST, 0);
    writer_bytes(sink->out, &request, sizeof request);
    writer_block_end(sink->out, part);
    return !has_rule(turn, RULE_TRACE_ID) || values_write_context(&hit->frame, sink);
}

static bool write_values(struct capture_turn turn, bool is_early, struct workspace *workspace,
                         const struct value_sink *sink)
{
    struct frame *frame = &turn.hit->frame;
    bool with_this = turn.capture->with_this;
    const struct selection *selection =
        is_early ? turn.capture->rules->at[turn.row].early_selection : selection_of(turn);
    struct writer fingerprints;
    if (turn.capture->rules)
        workspace_begin_fingerprints(workspace, &fingerprints, frame, sink->out);
    bool written = selection
                       ? selection_write_entry(selection, index_of(turn), frame, with_this, sink)
                       : values_write_entry(frame, with_this, sink);
    if (turn.capture->rules)
        workspace_end_fingerprints(frame, sink->out);
    return written;
}

/* False if layouts are lacking. Most pending calls are never sent, so they get their start_ns then.
 */
static bool write_entry(struct capture_turn turn, bool is_pending, struct workspace *workspace,
                        struct writer *out)
{
    const struct call_capture *capture = turn.capture;
    const struct probe_hit *hit = turn.hit;
    struct writer record = writer_fixed(out->data + out->size, CALL_ENTRY_MAX_BYTES);
    const struct value_sink sink = {&record, capture->limits, workspace->scratch,
                                    capture->rules != NULL};
    writer_extend(&record, sizeof(struct call_entry));
    if (capture->callers_of) {
        size_t part = part_begin(&record, PART_CALLERS, 0);
        writer_u64(&record, hit->thread->callers.key);
        writer_block_end(&record, part);
    }
    bool is_early = is_in_early_request(turn);
    if (!write_context(turn, is_early, &sink) || !write_values(turn, is_early, workspace, &sink))
        return false;
    if (hit->invocation)
        hit->invocation->naming = (uint8_t)values_naming(&hit->frame);

    const struct call_entry entry = {
        .call_id = hit->invocation && sees_end(turn) ? hit->invocation->id : 0,
        .start_ns = is_pending ? 0 : clock_monotonic_ns(),
        .method_index = turn.row,
        .thread_id = hit->thread->os_id};
    memcpy(record.data, &entry, sizeof entry);
    out->size += record.size;
    return true;
}

static void skip(struct capture_turn turn)
{
    count(turn, COUNTER_MATCHED, 1);
    count(turn, COUNTER_SKIPPED, 1);
    if (turn.capture->keep_counting && sees_end(turn) && hit_has_invocation(turn.hit))
        follow(turn, CALL_TIMED, POOL_NONE);
}

/* The IL fetches the managed Thread only for a second attempt, which most calls never need. */
static bool lacks_managed_thread(const struct probe_hit *hit)
{
    return hit->progress.attempt == 0;
}

/* A walk of the stack never blocks for long, so it is done even on the last try. */
static bool lacks_callers(struct capture_turn turn)
{
    const struct call_capture *capture = turn.capture;
    turn.hit->wants_callers =
        capture->callers_of && !callers_are_taken(turn.hit->thread, capture->slot, capture->serial);
    return turn.hit->wants_callers;
}

/* Gets what a record needs beside the call's values. PROBE_DONE means that the hit has it all. */
static enum probe_reply gather_context(struct capture_turn turn)
{
    struct probe_hit *hit = turn.hit;
    if (lacks_callers(turn))
        return PROBE_WAIT;
    if (lacks_managed_thread(hit))
        return PROBE_AGAIN;
    if (!turn.capture->rules)
        return PROBE_DONE;
    bool is_read = values_read_request_tag(&hit->frame, &hit->request_tag);
    hit->lacks_tag = !is_read && hit->request_tag == 0;
    return is_read || hit->frame.last_try ? PROBE_DONE : PROBE_WAIT;
}

/* Such a record is dropped, since it would pass for work outside any request, or for the end of an
 * early one. */
static bool has_unknown_request(struct capture_turn turn)
{
    return turn.capture->rules && turn.hit->lacks_tag;
}

static bool is_outside_requests(struct capture_turn turn)
{
    return has_rule(turn, RULE_NEEDS_TAG) && turn.hit->request_tag == 0 &&
           !has_unknown_request(turn) && !is_in_early_request(turn);
}

static enum probe_reply record_entry(struct capture_turn turn)
{
    struct probe_hit *hit = turn.hit;
    enum probe_reply reply = gather_context(turn);
    if (reply != PROBE_DONE || is_outside_requests(turn))
        return reply;
    bool has_end = sees_end(turn);
    enum ring_priority priority = has_rule(turn, RULE_ENDS_REQUEST) ? RING_CLOSING : RING_OPENING;
    bool can_send = !has_unknown_request(turn) && outbox_has_room(priority) &&
                    (!has_end || hit_has_invocation(hit));
    struct workspace *workspace = can_send ? workspace_take(hit->thread) : NULL;
    bool sent = false;
    if (workspace) {
        struct writer out = writer_fixed(workspace->bytes, sizeof workspace->bytes);
        bool written = write_entry(turn, false, workspace, &out);
        sent = written &&
               outbox_write(priority, RECORD_CALL_ENTRY, turn.capture->slot, writer_contents(&out));
        workspace_give(workspace);
        if (!written && !hit->frame.last_try)
            return PROBE_WAIT;
    }

    count_match(turn);
    if (!sent)
        drop(turn);
    else if (has_end)
        follow(turn, CALL_RECORDED, POOL_NONE);
    else
        settle(turn);
    return PROBE_DONE;
}

/* A request must be told that it may lack a step, which only a drop does. */
static void give_up(struct capture_turn turn, bool is_loss)
{
    if (turn.capture->rules && is_loss)
        drop(turn);
    else
        count(turn, COUNTER_UNDECIDED, 1);
}

static enum probe_reply defer(struct capture_turn turn, struct reader memo)
{
    struct probe_hit *hit = turn.hit;
    bool needs_values = !admission_is_over(&turn.capture->admission);
    enum probe_reply reply = needs_values ? gather_context(turn) : PROBE_DONE;
    if (reply != PROBE_DONE || is_outside_requests(turn))
        return reply;
    struct workspace *workspace =
        !has_unknown_request(turn) && sees_end(turn) && hit_has_invocation(hit)
            ? workspace_take(hit->thread)
            : NULL;
    uint32_t ticket = POOL_NONE;
    if (workspace) {
        struct writer out = writer_fixed(workspace->bytes, sizeof workspace->bytes);
        writer_block(&out, memo);
        if (!needs_values) /* The rest of the condition may still read the result. */
            hit->invocation->naming = (uint8_t)values_naming(&hit->frame);
        bool written = !needs_values || write_entry(turn, true, workspace, &out);
        if (written)
            ticket = pending_entries_store(turn.capture->pending_entries, writer_contents(&out));
        workspace_give(workspace);
        if (!written && !hit->frame.last_try)
            return PROBE_WAIT;
    }

    if (ticket == POOL_NONE)
        give_up(turn, sees_end(turn));
    else
        follow(turn, CALL_PENDING, ticket);
    return PROBE_DONE;
}

static enum probe_reply admit_or_skip(struct capture_turn turn)
{
    if (!admits(turn)) {
        skip(turn);
        return PROBE_DONE;
    }
    turn.hit->progress.admitted_serial = turn.capture->serial;
    return record_entry(turn);
}

static enum probe_reply judge_entry(struct capture_turn turn)
{
    if (turn.capture->defers_every_call)
        return defer(turn, reader_of("", 0));
    uint8_t storage[CONDITION_MEMO_MAX_BYTES];
    struct writer memo = writer_fixed(storage, sizeof storage);
    switch (condition_judge_entry(condition_of(turn), index_of(turn), &turn.hit->frame, &memo)) {
    case VERDICT_NO:
        return PROBE_DONE;
    case VERDICT_YES:
        return admit_or_skip(turn);
    case VERDICT_LATER:
        return defer(turn, writer_contents(&memo));
    case VERDICT_WAIT:
        return PROBE_WAIT;
    default:
        give_up(turn, turn.hit->frame.last_try);
        return PROBE_DONE;
    }
}

static enum probe_reply call_begins(struct call_capture *capture, uint32_t row,
                                    struct probe_hit *hit)
{
    struct capture_turn turn = {capture, hit, row};
    if (capture->tracer && call_capture_place_callee(turn))
        return PROBE_DONE;
    enum probe_reply reply = hit->progress.admitted_serial == capture->serial ? record_entry(turn)
                             : condition_of(turn)                             ? judge_entry(turn)
                                                                              : admit_or_skip(turn);
    if (reply != PROBE_DONE)
        return reply;
    count(turn, COUNTER_CALLS, 1);
    if (capture->callers_of)
        callers_forget(hit->thread);
    return PROBE_DONE;
}

enum probe_reply call_captures_call_begins(struct probe_hit *hit)
{
    const struct method_context *method = hit->method;
    for (uint32_t todo = method->armed & ~hit->progress.done_slots; todo; todo &= todo - 1) {
        uint32_t slot = lowest_slot(todo);
        struct call_capture *capture = call_captures[slot];
        hit->frame.time_limit = overhead_begin_capture(hit->thread);
        enum probe_reply reply =
            capture ? call_begins(capture, method->rows[slot], hit) : PROBE_DONE;
        bool was_long = overhead_end_capture(hit->thread, (uint8_t)slot);
        if (reply != PROBE_DONE)
            return reply;
        hit->progress.done_slots |= UINT32_C(1) << slot;
        if (was_long && lets_collector_in(hit, todo))
            return PROBE_WAIT;
    }
    return PROBE_DONE;
}

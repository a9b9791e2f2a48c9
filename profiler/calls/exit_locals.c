#include "profiler/calls/exit_locals.h"

#include "profiler/calls/overhead.h"
#include "profiler/calls/pending_entries.h"
#include "profiler/calls/workspaces.h"
#include "profiler/os/pages.h"
#include "profiler/shared/wire/records.h"

enum {
    PLACE_COUNT = 4093,
    MAX_BYTES = 256 << 10,
};
_Static_assert(CALL_EXIT_MAX_BYTES + MAX_BYTES <= CALL_ENTRY_MAX_BYTES, "it fits beside the exit");

/* A cell holds a ticket plus one, or 0. Its bytes begin with the u64 id or place that they are for,
 * since another may have taken the cell. */
struct exit_locals {
    struct pending_entries *store;
    _Atomic uint32_t by_call[INVOCATION_COUNT], by_place[PLACE_COUNT];
};

struct exit_locals *exit_locals_create(void)
{
    struct exit_locals *locals = pages_map(sizeof *locals);
    if (locals && (locals->store = pending_entries_create()))
        return locals;
    exit_locals_free(locals);
    return NULL;
}

void exit_locals_free(struct exit_locals *locals)
{
    if (!locals)
        return;
    pending_entries_free(locals->store);
    pages_unmap(locals, sizeof *locals);
}

static _Atomic uint32_t *cell_of(struct capture_turn turn, uint64_t call_id)
{
    struct exit_locals *locals = turn.capture->exit_locals;
    return call_id ? &locals->by_call[invocation_index(call_id)]
                   : &locals->by_place[turn.hit->place % PLACE_COUNT];
}

static void put(struct capture_turn turn, uint64_t call_id, uint32_t ticket)
{
    pending_entries_release(turn.capture->exit_locals->store,
                            atomic_exchange(cell_of(turn, call_id), ticket + 1) - 1);
}

static bool may_be_recorded(const struct call_capture *capture, uint64_t call_id)
{
    if (call_id == 0)
        return *capture->counters.settled < capture->max_events;
    const struct open_call *call = &capture->calls[invocation_index(call_id)];
    return call->id == call_id &&
           (call->state == CALL_RECORDED ||
            (call->state == CALL_PENDING && !admission_is_over(&capture->admission)));
}

/* False if layouts are lacking. What was kept for an exception that has been caught goes too. */
static bool keep(struct capture_turn turn, uint64_t call_id, uint32_t site)
{
    struct workspace *workspace = workspace_take(turn.hit->thread);
    uint32_t ticket = POOL_NONE;
    bool is_whole = true;
    if (workspace) {
        struct writer out = writer_fixed(workspace->bytes, MAX_BYTES);
        writer_u64(&out, call_id ? call_id : turn.hit->place);
        size_t part = part_begin(&out, PART_EXIT_LOCALS, (uint16_t)turn.row);
        writer_u32(&out, site);
        is_whole = values_write_entry(
            &turn.hit->frame, false,
            &(struct value_sink){&out, turn.capture->limits, .scratch = workspace->scratch});
        writer_block_end(&out, part);
        if (is_whole)
            ticket = pending_entries_store(turn.capture->exit_locals->store, writer_contents(&out));
        workspace_give(workspace);
    }
    put(turn, call_id, ticket);
    return is_whole || turn.hit->frame.last_try;
}

enum probe_reply call_captures_keep_locals(struct probe_hit *hit, uint64_t call_id, uint32_t site)
{
    for (uint32_t todo = hit->method->armed & ~hit->progress.done_slots; todo; todo &= todo - 1) {
        uint32_t slot = lowest_slot(todo);
        struct capture_turn turn = {call_captures[slot], hit, hit->method->rows[slot]};
        if (!turn.capture || !turn.capture->exit_locals || !may_be_recorded(turn.capture, call_id))
            continue;
        hit->frame.time_limit = overhead_begin_capture(hit->thread);
        bool is_done = keep(turn, call_id, site);
        overhead_end_capture(hit->thread, (uint8_t)slot);
        if (!is_done)
            return PROBE_WAIT;
        hit->progress.done_slots |= UINT32_C(1) << slot;
    }
    return PROBE_DONE;
}

static uint64_t call_id_of(const struct probe_hit *hit)
{
    return hit->method->has_state_machine ? 0 : hit->invocation->id;
}

void exit_locals_write(struct capture_turn turn, struct writer *out)
{
    struct pending_entries *store = turn.capture->exit_locals->store;
    uint64_t call_id = call_id_of(turn.hit);
    uint32_t ticket = atomic_exchange(cell_of(turn, call_id), 0) - 1;
    if (ticket == POOL_NONE)
        return;
    uint8_t *start = out->data + out->size;
    struct writer kept = writer_fixed(start, MAX_BYTES);
    pending_entries_fetch(store, ticket, MAX_BYTES, &kept);
    pending_entries_release(store, ticket);
    struct reader bytes = writer_contents(&kept);
    if (reader_u64(&bytes) != (call_id ? call_id : turn.hit->place) || bytes.failed)
        return;
    memmove(start, bytes.next, bytes.left);
    out->size += bytes.left;
}

void exit_locals_forget(struct capture_turn turn)
{
    put(turn, call_id_of(turn.hit), POOL_NONE);
}

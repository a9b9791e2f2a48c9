#include "agent/kinds/arguments/callers.h"

#include "agent/recording/recording.h"
#include "agent/render/call_parts.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/records.h"

enum {
    MAX_BYTES = 16 << 20,
    BACKLOG_MAX_BYTES = 4 << 20,
    BACKLOG_TIMEOUT_MS = 2000,
};

bool callers_open(struct callers *callers, struct recording *recording, bool stacks_lag,
                  struct error *err)
{
    *callers = (struct callers){.recording = recording,
                                .stacks_lag = stacks_lag,
                                .frames = frame_table_create(recording),
                                .by_key.value_bytes = sizeof(uint32_t)};
    return callers->frames || error_out_of_memory(err);
}

void callers_free(struct callers *callers)
{
    frame_table_destroy(callers->frames);
    numbering_free(&callers->stacks);
    numbering_free(&callers->by_key);
    writer_free(&callers->backlog);
}

static bool take_stack(struct callers *callers, struct reader payload)
{
    struct stack stack;
    if (!frame_table_read_stack(callers->frames, &payload, &stack))
        return false;
    struct reader key = reader_part(&payload, sizeof(uint64_t));
    if (key.failed || callers->stacks.used_bytes + callers->by_key.used_bytes > MAX_BYTES)
        return !key.failed;
    uint32_t number =
        numbering_add(&callers->stacks, reader_of(stack.frames, stack.count * sizeof(uint32_t)));
    uint32_t place = number == NUMBERING_NONE ? number : numbering_add(&callers->by_key, key);
    if (place != NUMBERING_NONE)
        *(uint32_t *)numbering_value(&callers->by_key, place) = number;
    return true;
}

bool callers_take_record(struct callers *callers, uint8_t type, struct reader payload)
{
    if (!callers->frames)
        return false;
    if (type == RECORD_FRAME)
        return frame_table_take_definition(callers->frames, payload);
    return type == RECORD_CALLERS && take_stack(callers, payload);
}

static struct stack stack_of(const struct callers *callers, struct reader key)
{
    static const uint32_t unknown = FRAME_NUMBER_UNKNOWN;
    uint32_t place = numbering_find(&callers->by_key, key);
    if (place == NUMBERING_NONE) {
        recording_warn(callers->recording,
                       "Some calls have an unknown stack: it could not be walked in time, or there "
                       "were too many distinct ones.");
        return (struct stack){&unknown, 1};
    }
    struct reader frames =
        numbering_key(&callers->stacks, *(uint32_t *)numbering_value(&callers->by_key, place));
    return (struct stack){(const void *)frames.next, frames.left / sizeof(uint32_t)};
}

static void add_with_stack(struct callers *callers, uint32_t row, struct reader key,
                           struct writer *event)
{
    size_t start = part_begin(event, PART_STORED_STACK, 0);
    frame_table_store(callers->frames, stack_of(callers, key), event);
    writer_block_end(event, start);
    recording_add_event(callers->recording, row, writer_contents(event));
}

static bool is_known(const struct callers *callers, struct reader key)
{
    return numbering_find(&callers->by_key, key) != NUMBERING_NONE;
}

static void hold(struct callers *callers, uint32_t row, struct reader key, struct reader event)
{
    size_t start = callers->backlog.size;
    if (start == 0)
        callers->backlog_deadline_ns = clock_deadline_ns(BACKLOG_TIMEOUT_MS);
    writer_u32(&callers->backlog, row);
    writer_block(&callers->backlog, key);
    writer_block(&callers->backlog, event);
    if (callers->backlog.failed) {
        writer_rewind(&callers->backlog, start);
        tally_count_lost(&callers->recording->tally, row);
    }
    if (callers->backlog.size > BACKLOG_MAX_BYTES)
        callers_flush(callers, true);
}

bool callers_add_event(struct callers *callers, uint32_t row, struct reader entry_parts,
                       struct writer *event)
{
    struct part part;
    if (!callers->frames || !call_parts_find(entry_parts, PART_CALLERS, &part))
        return false;
    struct reader key = part.value;
    if (callers->stacks_lag && (callers->backlog.size > 0 || !is_known(callers, key)))
        hold(callers, row, key, writer_contents(event));
    else
        add_with_stack(callers, row, key, event);
    return true;
}

void callers_flush(struct callers *callers, bool is_last)
{
    if (callers->backlog.size == 0)
        return;
    bool gives_up = is_last || clock_monotonic_ns() >= callers->backlog_deadline_ns;
    struct writer event = {0};
    struct reader rest = writer_contents(&callers->backlog);
    for (struct reader next = rest; next.left > 0; rest = next) {
        uint32_t row = reader_u32(&next);
        struct reader key = reader_block(&next), body = reader_block(&next);
        if (!gives_up && !is_known(callers, key))
            break;
        writer_rewind(&event, 0);
        writer_bytes(&event, body.next, body.left);
        add_with_stack(callers, row, key, &event);
        callers->backlog_deadline_ns = clock_deadline_ns(BACKLOG_TIMEOUT_MS);
    }
    writer_free(&event);
    memmove(callers->backlog.data, rest.next, rest.left);
    writer_rewind(&callers->backlog, rest.left);
}

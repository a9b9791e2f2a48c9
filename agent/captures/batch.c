#include "agent/captures/batch.h"

#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/records.h"

#include <stdlib.h>

enum {
    PATIENCE_MS = 1000 /* the link gives up by itself on a profiler that does not answer */
};

struct batch *batch_prepare(const struct kind *kind, json_t *values, struct recording_part part,
                            struct error *err)
{
    struct batch *batch = values ? malloc(sizeof *batch) : NULL;
    if (!batch) {
        json_decref(values);
        error_out_of_memory(err);
        return NULL;
    }
    *batch = (struct batch){kind, calloc(1, kind->state_bytes), .values = values};
    recording_open_part(&batch->recording, part);
    if ((batch->state || error_out_of_memory(err)) &&
        kind->prepare(batch->state, values, &batch->recording, &batch->request, err) &&
        (!batch->request.failed || error_out_of_memory(err)))
        return batch;
    batch_free(batch);
    return NULL;
}

static void take_records(struct batch *batch, const struct feed_batch *taken)
{
    struct recording *recording = &batch->recording;
    struct reader records = writer_contents(&taken->records);
    recording->out_of_memory |= records.failed || taken->shed.failed;
    while (records.left > 0 && !records.failed) {
        uint8_t type = reader_u8(&records);
        struct reader payload = reader_block(&records);
        struct error ignored;
        batch->unknown_records += type == RECORD_TYPE
                                      ? !type_table_add(recording->types, payload, &ignored)
                                      : !batch->kind->record(batch->state, type, payload);
    }
    for (size_t row = 0; row < MIN_OF(taken->shed.count, recording->tally.counters.rows); row++)
        recording->tally.lost[row] += taken->shed.at[row];
}

static void wait_for_feed(struct batch *batch, struct batch_slot *slot, int64_t deadline_ns)
{
    feed_take(&slot->feed, deadline_ns, &slot->taken);
    slot->is_open = slot->taken.ending.how == FEED_OPEN;
    if (slot == batch->slots)
        batch->ending = slot->taken.ending;
}

void batch_take(struct batch *batch)
{
    for (size_t i = 0; i < batch->slot_count; i++) {
        if (!batch->slots[i].is_open)
            continue;
        wait_for_feed(batch, &batch->slots[i], 0);
        take_records(batch, &batch->slots[i].taken);
    }
}

void batch_ask_to_stop(struct batch *batch)
{
    for (size_t i = 0; i < batch->slot_count; i++)
        if (batch->slots[i].is_open)
            feed_ask_to_stop(&batch->slots[i].feed, NULL);
}

typedef bool reply_taker(void *state, struct reader reply, struct error *err);

static bool take_reply(struct batch *batch, struct batch_slot *slot, reply_taker *take,
                       struct error *err)
{
    struct reader reply = writer_contents(&slot->taken.reply);
    struct clock_pair clocks;
    batch->is_armed = true;
    bool is_taken = clock_pair_read(&reply, &clocks)
                        ? take(batch->state, reply, err)
                        : error_set(err, ERR_INTERNAL, "the profiler's reply is malformed");
    if (!is_taken && slot->is_open)
        feed_ask_to_stop(&slot->feed, NULL);
    return is_taken;
}

static bool add_slot(struct batch *batch, struct source_start start, reply_taker *take,
                     struct error *err)
{
    const struct recording *recording = &batch->recording;
    struct batch_slot *slot = &batch->slots[batch->slot_count++];
    slot->feed = FEED_INITIALIZER;
    start.label = recording->label;
    start.counter_rows = recording->tally.counters.rows;
    start.counters_fd = recording->tally.fd;
    start.request = writer_contents(&batch->request);
    start.feed = &slot->feed;
    slot->is_open = link_start_capture(recording->target->link, &start, err);
    while (slot->is_open) {
        wait_for_feed(batch, slot, clock_deadline_ns(PATIENCE_MS));
        bool is_taken = slot->taken.armed && take_reply(batch, slot, take, err);
        take_records(batch, &slot->taken);
        if (slot->taken.armed)
            return is_taken;
        *err = slot->taken.ending.error;
    }
    return false;
}

bool batch_arm(struct batch *batch, uint32_t duration_ms, bool is_spare, struct error *err)
{
    const struct source_start start = {
        .kind = batch->kind->wire_kind, .is_spare = is_spare, .duration_ms = duration_ms};
    batch->recording.stored.wall_offset_ns = batch->recording.part.whole->stored.wall_offset_ns;
    return add_slot(batch, start, batch->kind->armed, err);
}

bool batch_extend(struct batch *batch, uint32_t duration_ms, struct error *err)
{
    const struct pending_form *form = batch->kind->pending;
    const struct source_start start = {.kind = form->extension_kind,
                                       .is_spare = true,
                                       .duration_ms = duration_ms,
                                       .records_feed = &batch->slots[0].feed};
    writer_rewind(&batch->request, 0);
    return form->extend(batch->state, &batch->request, err) &&
           (!batch->request.failed || error_out_of_memory(err)) &&
           (batch->slot_count < BATCH_MAX_SLOTS ||
            error_set(err, ERR_UNSUPPORTED, BATCH_LIMIT_MESSAGE, BATCH_MAX_SLOTS)) &&
           add_slot(batch, start, form->extended, err);
}

/* The first slot is read last, as the others write to its feed until they end. */
static void await_end(struct batch *batch, bool takes_records)
{
    batch_ask_to_stop(batch);
    for (size_t i = batch->slot_count; i-- > 0;) {
        while (batch->slots[i].is_open) {
            wait_for_feed(batch, &batch->slots[i], clock_deadline_ns(PATIENCE_MS));
            if (takes_records)
                take_records(batch, &batch->slots[i].taken);
        }
    }
}

void batch_finish(struct batch *batch)
{
    await_end(batch, true);
    tally_update(&batch->recording.tally);
    batch->kind->finish(batch->state, batch->ending.time_ns);
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    await_end(batch, false);
    if (batch->state)
        batch->kind->release(batch->state);
    free(batch->state);
    recording_free(&batch->recording);
    json_decref(batch->values);
    writer_free(&batch->request);
    for (size_t i = 0; i < batch->slot_count; i++) {
        feed_batch_free(&batch->slots[i].taken);
        feed_free(&batch->slots[i].feed);
    }
    free(batch);
}

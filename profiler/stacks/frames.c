#include "profiler/stacks/frames.h"

#include "profiler/capture/outbox.h"
#include "profiler/os/pages.h"
#include "profiler/shared/base/hash.h"

enum {
    MAX_FRAMES = 1 << 18,
    BUCKET_COUNT = 1 << 14,
    RECORD_BYTES = 16 << 20,
    MAX_RECORD_BYTES = 2048,
};

struct known_frame {
    uint32_t next_id; /* in its bucket */
    uint32_t told_slots;
    uint32_t offset, size; /* of its RECORD_FRAME */
};

struct frame_table {
    uint32_t count, used_bytes;
    uint32_t buckets[BUCKET_COUNT];
    struct known_frame frames[MAX_FRAMES];
    uint8_t records[RECORD_BYTES];
};

static struct frame_table *table;

static struct reader record_of(uint32_t id)
{
    return reader_of(table->records + table->frames[id].offset, table->frames[id].size);
}

static bool is_same(struct reader a, struct reader b)
{
    return a.left == b.left && memcmp(a.next, b.next, a.left) == 0;
}

uint32_t frames_intern(const struct frame_definition *frame)
{
    if (!table)
        table = pages_map(sizeof *table);
    if (!table)
        return FRAME_ID_UNKNOWN;

    uint8_t storage[MAX_RECORD_BYTES];
    struct writer record = writer_fixed(storage, sizeof storage);
    struct frame_definition numbered = *frame;
    numbered.id = FRAME_ID_FIRST_DEFINED + table->count;
    frame_definition_write(&record, &numbered);
    if (record.failed)
        return FRAME_ID_UNKNOWN;

    struct reader key = reader_after(writer_contents(&record), sizeof(uint32_t));
    uint32_t *bucket = &table->buckets[hash_bytes(HASH_START, key) % BUCKET_COUNT];
    for (uint32_t id = *bucket; id; id = table->frames[id].next_id)
        if (is_same(key, reader_after(record_of(id), sizeof(uint32_t))))
            return id;

    if (numbered.id == MAX_FRAMES || record.size > RECORD_BYTES - table->used_bytes)
        return FRAME_ID_UNKNOWN;
    table->frames[numbered.id] = (struct known_frame){
        .next_id = *bucket, .offset = table->used_bytes, .size = (uint32_t)record.size};
    memcpy(table->records + table->used_bytes, record.data, record.size);
    table->used_bytes += (uint32_t)record.size;
    table->count++;
    *bucket = numbered.id;
    return numbered.id;
}

bool frames_describe(uint32_t id, struct frame_definition *frame)
{
    if (id < FRAME_ID_FIRST_DEFINED)
        return false;
    struct reader record = record_of(id);
    return frame_definition_read(&record, frame);
}

bool frames_announce(uint8_t slot, uint32_t id)
{
    uint32_t bit = UINT32_C(1) << slot;
    if (id < FRAME_ID_FIRST_DEFINED || table->frames[id].told_slots & bit)
        return true;
    if (!outbox_write(RING_CLOSING, RECORD_FRAME, slot, record_of(id)))
        return false;
    table->frames[id].told_slots |= bit;
    return true;
}

void frames_forget_slot(uint8_t slot)
{
    for (uint32_t i = 0; table && i < table->count; i++)
        table->frames[FRAME_ID_FIRST_DEFINED + i].told_slots &= ~(UINT32_C(1) << slot);
}

void frames_stop(void)
{
    pages_unmap(table, sizeof *table);
    table = NULL;
}

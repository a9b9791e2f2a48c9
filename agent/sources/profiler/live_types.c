#include "agent/sources/profiler/live_types.h"

#include "agent/support/numbering.h"
#include "profiler/shared/wire/values.h"

enum {
    /* The profiler itself holds more than this for as many types, so only a wrong one gets here. */
    MAX_DATED_BYTES = 128 << 20,
    MAX_UNDATED_BYTES = 16 << 20,
    /* When those are thinned out, this much stays at each end. */
    END_BYTES = MAX_UNDATED_BYTES / 8,
};

void live_types_free(struct live_types *types)
{
    writer_free(&types->lasting);
    writer_free(&types->collectible);
    writer_free(&types->undated);
}

static bool read_generation(struct reader in, uint32_t *generation)
{
    reader_u32(&in);
    bool is_enum = reader_u8(&in) != TYPE_OBJECT;
    reader_string(&in);
    for (uint32_t count = reader_u32(&in); count > 0 && !in.failed; count--) {
        reader_string(&in);
        if (is_enum)
            reader_u64(&in);
    }
    *generation = reader_u32(&in);
    return !in.failed;
}

static void append(struct writer *blocks, struct reader payload)
{
    size_t size = blocks->size;
    if (size + payload.left > MAX_DATED_BYTES)
        return;
    writer_block(blocks, payload);
    if (blocks->failed)
        writer_rewind(blocks, size);
}

/* An older profiler does not say which definitions it has given up. It defines a lasting type once,
 * and a collectible one again after each unload. So what stays is the oldest, the newest, and as
 * many as fit of those between that were never repeated. */
static void thin_out(struct writer *blocks)
{
    struct numbering copies = {.value_bytes = sizeof(uint32_t)};
    for (struct reader rest = writer_contents(blocks); rest.left > 0;) {
        uint32_t number =
            numbering_add(&copies, reader_after(reader_block(&rest), sizeof(uint32_t)));
        if (number != NUMBERING_NONE)
            ++*(uint32_t *)numbering_value(&copies, number);
    }
    struct writer kept = {0};
    for (struct reader rest = writer_contents(blocks); rest.left > 0;) {
        bool is_at_an_end = rest.left < END_BYTES || blocks->size - rest.left < END_BYTES;
        struct reader payload = reader_block(&rest);
        uint32_t number = numbering_find(&copies, reader_after(payload, sizeof(uint32_t)));
        bool is_repeated =
            number != NUMBERING_NONE && *(uint32_t *)numbering_value(&copies, number) > 1;
        if (is_at_an_end || (!is_repeated && kept.size < MAX_UNDATED_BYTES - 2 * END_BYTES))
            append(&kept, payload);
    }
    numbering_free(&copies);
    writer_free(blocks);
    *blocks = kept;
}

void live_types_add(struct live_types *types, struct reader payload)
{
    uint32_t generation;
    if (!read_generation(payload, &generation)) {
        if (types->undated.size + payload.left > MAX_UNDATED_BYTES)
            thin_out(&types->undated);
        append(&types->undated, payload);
        return;
    }
    if (generation != 0 && generation != types->generation) {
        writer_free(&types->collectible);
        types->generation = generation;
    }
    append(generation == 0 ? &types->lasting : &types->collectible, payload);
}

void live_types_visit(const struct live_types *types,
                      void (*visit)(void *context, struct reader payload), void *context)
{
    const struct writer *all[] = {&types->lasting, &types->collectible, &types->undated};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        for (struct reader rest = writer_contents(all[i]); rest.left > 0 && !rest.failed;)
            visit(context, reader_block(&rest));
}

#include "profiler/values/layouts/catalog.h"

#include "profiler/capture/outbox.h"
#include "profiler/shared/wire/values.h"

struct lookup slots_by_frame;

static struct arena lasting_memory, collectible_memory;
static bool has_collectible;
static uint32_t generation = 1; /* of the collectible layouts */

uint32_t catalog_next_id(void)
{
    static uint32_t last_id;
    return ++last_id;
}

static enum type_form form_of(const struct layout *layout)
{
    if (layout->kind != LAYOUT_ENUM)
        return TYPE_OBJECT;
    if (layout->is_flags)
        return layout->is_signed ? TYPE_SIGNED_FLAGS : TYPE_UNSIGNED_FLAGS;
    return layout->is_signed ? TYPE_SIGNED_ENUM : TYPE_UNSIGNED_ENUM;
}

bool catalog_define(const struct layout *layout)
{
    if (layout->kind != LAYOUT_OBJECT && layout->kind != LAYOUT_ENUM)
        return true;
    struct writer out = {0};
    writer_u32(&out, layout->id);
    writer_u8(&out, form_of(layout));
    writer_string(&out, layout->name);
    writer_u32(&out, layout->member_count + layout->constant_count);
    for (uint32_t i = 0; i < layout->member_count; i++)
        writer_string(&out, layout->members[i].name);
    for (uint32_t i = 0; i < layout->constant_count; i++) {
        writer_string(&out, layout->constants[i].name);
        writer_u64(&out, layout->constants[i].bits);
    }
    /* An appended field: 0 for a type that lasts. A new generation tells the agent that no new call
     * will use a type of an earlier one. */
    writer_u32(&out, layout->collectible ? generation : 0);
    bool sent = !out.failed && outbox_write(RING_CLOSING, RECORD_TYPE, 0, writer_contents(&out));
    writer_free(&out);
    return sent;
}

bool catalog_publish(struct lookup *lookup, uint64_t key, const void *item, struct arena *memory,
                     bool collectible)
{
    if (memory->failed || !lookup_add(lookup, key, item, collectible)) {
        arena_free(memory);
        return false;
    }
    arena_move(collectible ? &collectible_memory : &lasting_memory, memory);
    has_collectible |= collectible;
    return true;
}

void catalog_drop_collectible(void)
{
    if (!has_collectible)
        return;
    lookup_drop_collectible(&slots_by_frame);
    lookup_drop_collectible(&layouts_by_class);
    arena_free(&collectible_memory);
    has_collectible = false;
    generation = MAX_OF(generation + 1, 1);
}

void catalog_clear(void)
{
    lookup_clear(&slots_by_frame);
    lookup_clear(&layouts_by_class);
    arena_free(&collectible_memory);
    arena_free(&lasting_memory);
    has_collectible = false;
}

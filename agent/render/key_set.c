#include "agent/render/key_set.h"

#include "profiler/shared/base/macros.h"

#include <stdlib.h>

/* FNV-1a, never 0, which marks an empty slot. */
static uint64_t hash_of(struct reader key)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < key.left; i++)
        hash = (hash ^ key.next[i]) * UINT64_C(0x100000001b3);
    return hash ? hash : 1;
}

static bool insert(uint64_t *slots, size_t slot_count, uint64_t hash)
{
    size_t index = (hash ^ hash >> 32) & (slot_count - 1);
    while (slots[index] != 0 && slots[index] != hash)
        index = (index + 1) & (slot_count - 1);
    bool is_new = slots[index] == 0;
    slots[index] = hash;
    return is_new;
}

bool key_set_add(struct key_set *set, struct reader key)
{
    uint64_t *slots = set->heap_slots ? set->heap_slots : set->first_slots;
    size_t slot_count = set->heap_slots ? set->heap_slot_count : COUNT_OF(set->first_slots);
    if (set->count >= slot_count / 4 * 3) {
        uint64_t *larger = calloc(slot_count * 4, sizeof *larger);
        if (!larger)
            return false;
        for (size_t i = 0; i < slot_count; i++)
            if (slots[i] != 0)
                insert(larger, slot_count * 4, slots[i]);
        free(set->heap_slots);
        set->heap_slots = slots = larger;
        set->heap_slot_count = slot_count *= 4;
    }
    set->count++;
    return insert(slots, slot_count, hash_of(key));
}

void key_set_free(struct key_set *set)
{
    free(set->heap_slots);
}

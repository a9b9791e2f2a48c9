#include "profiler/values/variables.h"

const struct layout layout_unassigned = LAYOUT_OF_PROBLEM("it has no value here");

static bool is_all_zeros(struct value stored)
{
    const uint8_t *bytes = value_memory(stored, 0);
    for (uint32_t i = 0; i < stored.layout->size; i++)
        if (bytes[i] != 0)
            return false;
    return !value_is_absent(stored);
}

/* The compiler made the pointer to a state machine or a closure, so it can be trusted. */
static struct value enter(struct reading *reading, struct value stored)
{
    if (stored.layout->kind != LAYOUT_BYREF)
        return value_at(reading, stored.layout, stored.address, true);
    uintptr_t target = *(const uintptr_t *)value_memory(stored, 0);
    return target ? (struct value){stored.layout->element, target, true} : value_of(&layout_null);
}

struct value variables_read(struct reading *reading, const struct frame *frame,
                            const struct slot_layout *slot, const void *root)
{
    uint8_t presence = frame->presences[slot->variable];
    if (presence == PRESENCE_NONE)
        return value_of(&layout_unassigned);
    struct value stored = {slot->type, (uintptr_t)root, true};
    for (uint32_t i = 0; i < slot->step_count; i++) {
        struct value owner = enter(reading, stored);
        const struct member *field = layout_field(owner.layout, &slot->steps[i]);
        if (!field || !owner.trusted)
            return value_of(owner.layout == &layout_null ? &layout_unassigned
                                                         : value_surprise(owner));
        stored = (struct value){field->type, owner.address + field->offset, true};
    }
    return presence != PRESENCE_SURE && is_all_zeros(stored)
               ? value_of(&layout_unassigned)
               : value_at(reading, stored.layout, stored.address, true);
}

#include "profiler/kinds/cpu/unwinder.h"

#include "profiler/kinds/cpu/eh_frame.h"
#include "profiler/kinds/cpu/frame_steps.h"
#include "profiler/os/pages.h"
#include "profiler/stacks/places.h"

enum {
    MAX_FRAMES = 4096,
    CACHE_BITS = 11,
};

struct cached_rule {
    uintptr_t instruction;
    bool exists;
    struct frame_rule rule;
};

struct unwinder {
    uint64_t addresses[MAX_FRAMES];
    struct cached_rule native_rules[1 << CACHE_BITS];
};

struct unwinder *unwinder_create(void)
{
    return pages_map(sizeof(struct unwinder));
}

void unwinder_destroy(struct unwinder *unwinder)
{
    pages_unmap(unwinder, sizeof *unwinder);
}

static enum outcome leave_native(struct cursor *cursor, const struct place *place)
{
    uintptr_t instruction = cursor->registers.at[REGISTER_PC] - !cursor->is_interrupted;
    size_t index = instruction * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS);
    struct cached_rule *cached = &cursor->unwinder->native_rules[index];
    if (cached->instruction != instruction) {
        cached->instruction = instruction;
        cached->exists = eh_frame_find_rule(instruction, &cached->rule);
    }
    return cached->exists ? leave_described(cursor, &cached->rule)
                          : leave_undescribed(cursor, place);
}

static uint64_t marked_address(const struct cursor *cursor)
{
    return cursor->registers.at[REGISTER_PC] | ADDRESS_UNCHECKED |
           (cursor->is_interrupted ? ADDRESS_EXACT : 0);
}

/* To handle a fault, the runtime makes it look as if the faulting instruction were a return
 * address. That may be a method's first. */
static struct place find_place(struct cursor *cursor)
{
    struct place place = places_find(marked_address(cursor));
    if (place.kind != PLACE_UNKNOWN || cursor->is_interrupted)
        return place;
    struct place exact = places_find(marked_address(cursor) | ADDRESS_EXACT);
    cursor->is_interrupted = exact.code_start == cursor->registers.at[REGISTER_PC];
    return cursor->is_interrupted ? exact : place;
}

static enum outcome leave(struct cursor *cursor, const struct place *place)
{
    cursor->is_past_the_copy = false;
    if (place->kind == PLACE_MANAGED || place->kind == PLACE_DYNAMIC)
        return leave_managed(cursor, place);
    cursor->is_replaced = false;
    return place->kind == PLACE_NATIVE ? leave_native(cursor, place)
                                       : leave_undescribed(cursor, place);
}

struct addresses unwinder_run(struct unwinder *unwinder, const struct registers *registers,
                              const struct stack_copy *stack)
{
    struct cursor cursor = {unwinder, stack, *registers, .is_interrupted = true};
    enum outcome outcome = OUTCOME_CALLER;
    size_t count = 0;
    while (outcome == OUTCOME_CALLER && count < MAX_FRAMES - 1) {
        struct place place = find_place(&cursor);
        if (!cursor.is_replaced || place.kind != PLACE_MANAGED)
            unwinder->addresses[count++] = marked_address(&cursor);
        outcome = leave(&cursor, &place);
    }
    bool is_cut = outcome == OUTCOME_CALLER || (cursor.is_past_the_copy && !stack->is_whole);
    if (outcome != OUTCOME_ROOT)
        unwinder->addresses[count++] = is_cut ? ADDRESS_CUT : ADDRESS_UNKNOWN;
    return (struct addresses){unwinder->addresses, count};
}

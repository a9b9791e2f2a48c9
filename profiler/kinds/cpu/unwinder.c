#include "profiler/kinds/cpu/unwinder.h"

#include "profiler/kinds/cpu/call_sites_x64.h"
#include "profiler/kinds/cpu/eh_frame.h"
#include "profiler/kinds/cpu/frame_shapes_x64.h"
#include "profiler/os/pages.h"
#include "profiler/os/safe_memory.h"
#include "profiler/stacks/native_files.h"
#include "profiler/stacks/places.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    FRAME_ALIGNMENT = 16,
    MAX_FRAMES = 4096,
    CACHE_BITS = 11,
    MAX_SEARCHED_BYTES = 16 << 10,
    LOWEST_CODE_ADDRESS = 1 << 16,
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

enum outcome {
    OUTCOME_CALLER,
    OUTCOME_ROOT,
    OUTCOME_LOST,
};

struct cursor {
    struct unwinder *unwinder;
    const struct stack_copy *stack;
    struct registers registers;
    bool is_interrupted;   /* the program counter is not a return address */
    bool is_replaced;      /* by an OSR version, which has been listed in its place */
    bool is_past_the_copy; /* the latest step needed more of the stack */
};

struct unwinder *unwinder_create(void)
{
    return pages_map(sizeof(struct unwinder));
}

void unwinder_destroy(struct unwinder *unwinder)
{
    pages_unmap(unwinder, sizeof *unwinder);
}

static bool load(const struct stack_copy *stack, uint64_t address, uint64_t *word)
{
    struct reader bytes = stack->bytes;
    reader_bytes(&bytes, address - stack->address);
    *word = reader_u64(&bytes);
    return !bytes.failed;
}

static bool evaluate(struct cursor *cursor, struct location location, uint64_t cfa, uint64_t *value)
{
    *value = (location.base == BASE_CFA ? cfa : cursor->registers.at[location.base]) +
             (uint64_t)location.offset;
    if (location.kind != LOCATION_IN_MEMORY)
        return location.kind == LOCATION_VALUE;
    cursor->is_past_the_copy |=
        *value > cursor->stack->address + cursor->stack->bytes.left - WORD_BYTES;
    return load(cursor->stack, *value, value);
}

static enum outcome follow(struct cursor *cursor, const struct frame_rule *rule)
{
    struct registers caller = cursor->registers;
    uint64_t cfa;
    if (rule->registers[REGISTER_PC].kind == LOCATION_NONE)
        return OUTCOME_ROOT;
    if (!evaluate(cursor, rule->cfa, 0, &cfa) || cfa < caller.at[REGISTER_SP] ||
        !evaluate(cursor, rule->registers[REGISTER_PC], cfa, &caller.at[REGISTER_PC]) ||
        caller.at[REGISTER_PC] & ADDRESS_MARKS)
        return OUTCOME_LOST;
    /* Only a function that has popped its own return address, as vfork does, has no frame. */
    if (cfa == caller.at[REGISTER_SP] && !cursor->is_interrupted)
        return OUTCOME_LOST;
    for (unsigned i = 0; i < REGISTER_PC; i++)
        if (rule->registers[i].kind != LOCATION_UNCHANGED)
            evaluate(cursor, rule->registers[i], cfa, &caller.at[i]);
    caller.at[REGISTER_SP] = cfa;
    cursor->registers = caller;
    cursor->is_interrupted = rule->caller_was_interrupted;
    return caller.at[REGISTER_PC] ? OUTCOME_CALLER : OUTCOME_LOST;
}

/* Unloads wait for this thread, but a dynamic method can be freed at any time. */
static struct reader read_code(const struct place *place, uint32_t from, uint32_t to,
                               uint8_t storage[FRAME_SHAPE_MAX_BYTES])
{
    size_t size = MIN_OF(to - from, FRAME_SHAPE_MAX_BYTES);
    if (place->kind == PLACE_MANAGED)
        return reader_of((const void *)(place->code_start + from), size);
    return reader_of(storage, !peek(place->code_start + from, storage, size) ? 0 : size);
}

static bool holds_return_address(const struct cursor *cursor, uint64_t slot)
{
    uint64_t word;
    return load(cursor->stack, slot, &word) && call_site_ends_at(word);
}

static bool is_linked_frame(const struct cursor *cursor, uint64_t frame, uint64_t lowest)
{
    return frame >= lowest && holds_return_address(cursor, frame + WORD_BYTES);
}

/* The OSR frame starts with a copy of the caller's frame pointer, and the tier-0 frame above it,
 * whose size only the runtime knows, starts with the original. */
static enum outcome leave_osr_and_tier0(struct cursor *cursor)
{
    uint64_t *frame = &cursor->registers.at[REGISTER_FP], copy, word;
    if (!load(cursor->stack, *frame, &copy))
        return OUTCOME_LOST;
    do {
        *frame += FRAME_ALIGNMENT;
        cursor->is_past_the_copy = !load(cursor->stack, *frame, &word);
        if (cursor->is_past_the_copy)
            return OUTCOME_LOST;
    } while (word != copy || !holds_return_address(cursor, *frame + WORD_BYTES));
    const struct frame_rule rule = frame_shape_linked();
    return follow(cursor, &rule);
}

static enum outcome leave_managed(struct cursor *cursor, const struct place *place)
{
    uint8_t storage[FRAME_SHAPE_MAX_BYTES];
    uint32_t offset = (uint32_t)(cursor->registers.at[REGISTER_PC] - place->code_start);
    struct frame_rule rule;
    if (cursor->is_interrupted &&
        frame_shape_in_epilog(read_code(place, offset, place->code_size, storage), offset,
                              place->code_size, &rule))
        return follow(cursor, &rule);

    struct reader start = read_code(place, 0, place->code_size, storage);
    struct reader code = reader_of(start.next, MIN_OF(start.left, offset));
    if (frame_shape_is_osr_entered_by_jump(start)) {
        rule = frame_shape_linked();
        return frame_shape_has_set_osr_frame_pointer(code, code.left == offset)
                   ? leave_osr_and_tier0(cursor)
                   : follow(cursor, &rule);
    }
    struct prolog prolog = frame_shape_after_prolog(code, code.left == offset);
    rule = cursor->is_replaced ? prolog.rule_without_frame_pointer : prolog.rule;
    cursor->is_replaced = prolog.continues_tier0_frame;
    return follow(cursor, &rule);
}

/* What lies below the slot may have used the frame pointer for something else, after saving it. */
static enum outcome return_through(struct cursor *cursor, uint64_t slot)
{
    uint64_t *registers = cursor->registers.at, frame = registers[REGISTER_FP];
    for (uint64_t at = slot; at > registers[REGISTER_SP] && !is_linked_frame(cursor, frame, slot);)
        load(cursor->stack, at -= WORD_BYTES, &frame);
    if (is_linked_frame(cursor, frame, slot))
        registers[REGISTER_FP] = frame;
    registers[REGISTER_SP] = slot;
    const struct frame_rule rule = frame_shape_bare();
    return follow(cursor, &rule);
}

static bool is_inside(const struct place *place, uint64_t address)
{
    return address - place->code_start < place->code_size;
}

/* Only native callers count: a stale word may point into managed code that is being unloaded, about
 * which the runtime must not be asked. */
static bool is_call_into(const struct cursor *cursor, const struct place *file, uint64_t word)
{
    bool is_plainly_data =
        word < LOWEST_CODE_ADDRESS || word - cursor->stack->address < cursor->stack->bytes.left;
    return !is_plainly_data && !is_inside(file, word) && native_files_hold_code(word) &&
           is_inside(file, call_site_target(word));
}

/* musl has neither tables nor frame pointers, so the frames inside such a file are passed over, up
 * to the nearest call that leads into it. */
static enum outcome leave_file(struct cursor *cursor, const struct place *file)
{
    uint64_t slot = cursor->registers.at[REGISTER_SP], frame = cursor->registers.at[REGISTER_FP];
    bool is_linked = is_linked_frame(cursor, frame, slot);
    uint64_t end = is_linked ? MIN_OF(frame, slot + MAX_SEARCHED_BYTES) : slot + MAX_SEARCHED_BYTES;
    for (uint64_t word; slot < end && load(cursor->stack, slot, &word); slot += WORD_BYTES)
        if (is_call_into(cursor, file, word))
            return return_through(cursor, slot);
    /* Nothing called it, so it has started the thread. */
    if (!is_linked && slot < end && cursor->stack->is_whole && !cursor->is_interrupted)
        return OUTCOME_ROOT;
    const struct frame_rule rule = frame_shape_linked();
    return follow(cursor, &rule);
}

static enum outcome leave_undescribed(struct cursor *cursor, const struct place *place)
{
    /* The runtime's stubs and the linker's only jump, and most functions in assembly are leaves. */
    bool is_bare =
        cursor->is_interrupted && holds_return_address(cursor, cursor->registers.at[REGISTER_SP]);
    if (!is_bare && place->kind == PLACE_NATIVE)
        return leave_file(cursor, place);
    const struct frame_rule rule = is_bare ? frame_shape_bare() : frame_shape_linked();
    return follow(cursor, &rule);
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
    return cached->exists ? follow(cursor, &cached->rule) : leave_undescribed(cursor, place);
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

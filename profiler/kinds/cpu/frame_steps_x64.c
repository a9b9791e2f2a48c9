#include "profiler/kinds/cpu/frame_steps.h"

#include "profiler/kinds/cpu/call_sites_x64.h"
#include "profiler/kinds/cpu/frame_shapes_x64.h"
#include "profiler/os/safe_memory.h"
#include "profiler/stacks/native_files.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    FRAME_ALIGNMENT = 16,
    MAX_SEARCHED_BYTES = 16 << 10,
    LOWEST_CODE_ADDRESS = 1 << 16,
};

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
    return stack_copy_load(cursor->stack, slot, &word) && call_site_ends_at(word);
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
    if (!stack_copy_load(cursor->stack, *frame, &copy))
        return OUTCOME_LOST;
    do {
        *frame += FRAME_ALIGNMENT;
        cursor->is_past_the_copy = !stack_copy_load(cursor->stack, *frame, &word);
        if (cursor->is_past_the_copy)
            return OUTCOME_LOST;
    } while (word != copy || !holds_return_address(cursor, *frame + WORD_BYTES));
    const struct frame_rule rule = frame_shape_linked();
    return cursor_follow(cursor, &rule);
}

enum outcome leave_managed(struct cursor *cursor, const struct place *place)
{
    uint8_t storage[FRAME_SHAPE_MAX_BYTES];
    uint32_t offset = (uint32_t)(cursor->registers.at[REGISTER_PC] - place->code_start);
    struct frame_rule rule;
    if (cursor->is_interrupted &&
        frame_shape_in_epilog(read_code(place, offset, place->code_size, storage), offset,
                              place->code_size, &rule))
        return cursor_follow(cursor, &rule);

    struct reader start = read_code(place, 0, place->code_size, storage);
    struct reader code = reader_of(start.next, MIN_OF(start.left, offset));
    if (frame_shape_is_osr_entered_by_jump(start)) {
        rule = frame_shape_linked();
        return frame_shape_has_set_osr_frame_pointer(code, code.left == offset)
                   ? leave_osr_and_tier0(cursor)
                   : cursor_follow(cursor, &rule);
    }
    struct prolog prolog = frame_shape_after_prolog(code, code.left == offset);
    rule = cursor->is_replaced ? prolog.rule_without_frame_pointer : prolog.rule;
    cursor->is_replaced = prolog.continues_tier0_frame;
    return cursor_follow(cursor, &rule);
}

/* What lies below the slot may have used the frame pointer for something else, after saving it. */
static enum outcome return_through(struct cursor *cursor, uint64_t slot)
{
    uint64_t *registers = cursor->registers.at, frame = registers[REGISTER_FP];
    for (uint64_t at = slot; at > registers[REGISTER_SP] && !is_linked_frame(cursor, frame, slot);)
        stack_copy_load(cursor->stack, at -= WORD_BYTES, &frame);
    if (is_linked_frame(cursor, frame, slot))
        registers[REGISTER_FP] = frame;
    registers[REGISTER_SP] = slot;
    const struct frame_rule rule = frame_shape_bare();
    return cursor_follow(cursor, &rule);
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
    for (uint64_t word; slot < end && stack_copy_load(cursor->stack, slot, &word);
         slot += WORD_BYTES)
        if (is_call_into(cursor, file, word))
            return return_through(cursor, slot);
    /* Nothing called it, so it has started the thread. */
    if (!is_linked && slot < end && cursor->stack->is_whole && !cursor->is_interrupted)
        return OUTCOME_ROOT;
    const struct frame_rule rule = frame_shape_linked();
    return cursor_follow(cursor, &rule);
}

enum outcome leave_undescribed(struct cursor *cursor, const struct place *place)
{
    /* The runtime's stubs and the linker's only jump, and most functions in assembly are leaves. */
    bool is_bare =
        cursor->is_interrupted && holds_return_address(cursor, cursor->registers.at[REGISTER_SP]);
    if (!is_bare && place->kind == PLACE_NATIVE)
        return leave_file(cursor, place);
    const struct frame_rule rule = is_bare ? frame_shape_bare() : frame_shape_linked();
    return cursor_follow(cursor, &rule);
}

enum outcome leave_described(struct cursor *cursor, const struct frame_rule *described)
{
    return cursor_follow(cursor, described);
}

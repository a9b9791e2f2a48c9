/* A call leaves its return address in lr. The callee then saves fp and lr side by side, and points
 * fp at that frame record (AAPCS64, "The Frame Pointer"). The JIT does so in every method. A record
 * may lie anywhere in its frame, so it gives only a lower bound for the caller's stack pointer. */
#include "profiler/kinds/cpu/frame_steps.h"

#include "profiler/os/arch.h"
#include "profiler/os/instructions_arm64.h"
#include "profiler/os/safe_memory.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    MAX_PROLOG_INSTRUCTIONS = 64,
    MAX_EPILOG_INSTRUCTIONS = 32,
    LINKER_STUB_BYTES = 24,
};

static enum outcome follow_record(struct cursor *cursor)
{
    static const struct frame_rule rule = {
        .cfa = {LOCATION_VALUE, REGISTER_FP, 2 * WORD_BYTES},
        .registers = {[REGISTER_FP] = {LOCATION_IN_MEMORY, REGISTER_FP, 0},
                      [REGISTER_PC] = {LOCATION_IN_MEMORY, REGISTER_FP, WORD_BYTES}}};
    cursor->has_least_sp = true;
    return cursor_follow(cursor, &rule);
}

static enum outcome follow_link_register(struct cursor *cursor)
{
    static const struct frame_rule rule = {
        .cfa = {LOCATION_VALUE, REGISTER_SP, 0},
        .registers = {[REGISTER_PC] = {LOCATION_VALUE, REGISTER_LR, 0}}};
    cursor->has_least_sp = true;
    return cursor_follow(cursor, &rule);
}

/* Unloads wait for this thread, but a dynamic method can be freed at any time. */
static bool read_code(const struct place *place, size_t first, size_t count, uint32_t *code)
{
    uintptr_t start = place->code_start + first * INSTRUCTION_BYTES;
    if (place->kind != PLACE_MANAGED)
        return count == 0 || peek(start, code, count * INSTRUCTION_BYTES);
    memcpy(code, (const void *)start, count * INSTRUCTION_BYTES);
    return true;
}

/* `mov fp, sp` or `add fp, sp, #N`. */
static bool links_record(uint32_t instruction)
{
    return (instruction & 0xff8003ff) == 0x910003fd;
}

/* `ldp fp, lr, [sp]`, with any offset. */
static bool unlinks_record(uint32_t instruction)
{
    return (instruction & 0xfe407fff) == 0xa8407bfd;
}

/* Of the group of branches and system instructions, an epilog may hold hints. */
static bool ends_straight_code(uint32_t instruction)
{
    return (instruction & 0x1c000000) == 0x14000000 && (instruction & 0xfffff01f) != 0xd503201f;
}

enum outcome leave_managed(struct cursor *cursor, const struct place *place)
{
    if (!cursor->is_interrupted)
        return follow_record(cursor);
    if (place->code_size == 0)
        return OUTCOME_LOST;
    uint32_t code[MAX_PROLOG_INSTRUCTIONS];
    size_t passed = (cursor->registers.at[REGISTER_PC] - place->code_start) / INSTRUCTION_BYTES;

    /* Nothing branches into an epilog, or out of it before its end. */
    size_t count = MIN_OF(passed, MAX_EPILOG_INSTRUCTIONS);
    if (!read_code(place, passed - count, count, code))
        return OUTCOME_LOST;
    while (count > 0 && !ends_straight_code(code[--count]))
        if (unlinks_record(code[count]))
            return follow_link_register(cursor);

    count = MIN_OF(passed, MAX_PROLOG_INSTRUCTIONS);
    if (!read_code(place, 0, count, code))
        return OUTCOME_LOST;
    for (size_t i = 0; i < count; i++)
        if (links_record(code[i]))
            return follow_record(cursor);
    return count == passed ? follow_link_register(cursor) : OUTCOME_LOST;
}

static bool is_saved_in_frame(struct location location)
{
    return location.kind == LOCATION_IN_MEMORY && location.base == BASE_CFA;
}

enum outcome leave_described(struct cursor *cursor, const struct frame_rule *described)
{
    struct frame_rule rule = *described;
    const struct location fp = rule.registers[REGISTER_FP], lr = rule.registers[REGISTER_LR];
    if (lr.kind == LOCATION_NONE)
        return OUTCOME_ROOT;
    if (lr.kind == LOCATION_UNCHANGED && !cursor->is_interrupted)
        return OUTCOME_LOST;
    rule.registers[REGISTER_PC] =
        lr.kind == LOCATION_UNCHANGED ? (struct location){LOCATION_VALUE, REGISTER_LR, 0} : lr;
    if (cursor->has_least_sp && rule.cfa.base != REGISTER_FP) {
        if (!is_saved_in_frame(fp) || !is_saved_in_frame(lr) || lr.offset != fp.offset + WORD_BYTES)
            return OUTCOME_LOST;
        rule.cfa = (struct location){LOCATION_VALUE, REGISTER_FP, -fp.offset};
    }
    cursor->has_least_sp = false;
    return cursor_follow(cursor, &rule);
}

/* In a file with no tables, lr may be left from a call that has returned. It is not if it leads out
 * of the file, or if its call was to the few instructions in which the thread stands. */
static bool lr_is_return_address(const struct cursor *cursor, const struct place *place,
                                 uintptr_t lr)
{
    uint32_t call;
    if (!peek(lr - INSTRUCTION_BYTES, &call, sizeof call) || !instruction_is_call(call))
        return false;
    return lr - place->code_start >= place->code_size ||
           (instruction_is_direct_branch(call) &&
            cursor->registers.at[REGISTER_PC] -
                    instruction_branch_target(call, lr - INSTRUCTION_BYTES) <
                LINKER_STUB_BYTES);
}

/* Code in no file is the runtime's, which has a record wherever it calls. Native code need not. */
enum outcome leave_undescribed(struct cursor *cursor, const struct place *place)
{
    uint64_t lr = arch_plain_return_address(cursor->registers.at[REGISTER_LR]), saved;
    if (!cursor->is_interrupted)
        return place->kind == PLACE_NATIVE ? OUTCOME_LOST : follow_record(cursor);
    if (!lr_is_return_address(cursor, place, lr))
        return OUTCOME_LOST;
    return stack_copy_load(cursor->stack, cursor->registers.at[REGISTER_FP] + WORD_BYTES, &saved) &&
                   arch_plain_return_address(saved) == lr
               ? follow_record(cursor)
               : follow_link_register(cursor);
}

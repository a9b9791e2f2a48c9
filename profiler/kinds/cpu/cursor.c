#include "profiler/kinds/cpu/cursor.h"

#include "profiler/os/arch.h"

bool stack_copy_load(const struct stack_copy *stack, uint64_t address, uint64_t *word)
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
        *value > cursor->stack->address + cursor->stack->bytes.left - sizeof *value;
    return stack_copy_load(cursor->stack, *value, value);
}

enum outcome cursor_follow(struct cursor *cursor, const struct frame_rule *rule)
{
    struct registers caller = cursor->registers;
    uint64_t cfa;
    if (rule->registers[REGISTER_PC].kind == LOCATION_NONE)
        return OUTCOME_ROOT;
    if (!evaluate(cursor, rule->cfa, 0, &cfa) || cfa < caller.at[REGISTER_SP] ||
        !evaluate(cursor, rule->registers[REGISTER_PC], cfa, &caller.at[REGISTER_PC]))
        return OUTCOME_LOST;
    caller.at[REGISTER_PC] = arch_plain_return_address(caller.at[REGISTER_PC]);
    if (caller.at[REGISTER_PC] & ADDRESS_MARKS)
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

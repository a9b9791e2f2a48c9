#include "profiler/conditions/bound_test.h"

#include "profiler/conditions/text_search.h"

NEVER_INLINE static enum truth search(const struct bound_test *bound, const struct literal *found)
{
    enum {
        MAX_STEPS = 100 /* longer text is left to the full judgement */
    };
    struct reading reading = {.steps_left = MAX_STEPS};
    const struct text text = {.length = found->length, .units = found->units};
    const struct text part = {.length = bound->text->length, .units = bound->text->units};
    return text_search(&reading, bound->opcode, &text, &part, false);
}

NEVER_INLINE static enum order decimal_order(const struct bound_test *bound, const void *field)
{
    struct scalar scalar;
    memcpy(&scalar.decimal, field, sizeof scalar.decimal);
    return exact_order(operand_exact_of_decimal(&scalar), bound->number->exact);
}

enum truth bound_test_judge_rare(const struct bound_test *bound, uintptr_t address)
{
    const void *field = (const void *)address;
    uint16_t half;
    float single;
    double real;
    switch (atomic_load_explicit(&bound->end, memory_order_relaxed)) {
    case END_BITS_8:
        return ((uint8_t)(*(const uint8_t *)field - bound->range.low) <= bound->range.span) !=
               bound->negated;
    case END_BITS_16:
        memcpy(&half, field, sizeof half);
        return ((uint16_t)(half - bound->range.low) <= bound->range.span) != bound->negated;
    case END_GUID:
        return (memcmp(field, bound->guid, sizeof bound->guid) == 0) != bound->negated;
    case END_SINGLE:
        memcpy(&single, field, sizeof single);
        return compare_accepts(bound->opcode, real_order(single, bound->number->single));
    case END_DOUBLE:
        memcpy(&real, field, sizeof real);
        return compare_accepts(bound->opcode, real_order(real, bound->number->real));
    case END_DECIMAL:
        return compare_accepts(bound->opcode, decimal_order(bound, field));
    case END_TEXT_SEARCH:
        return search(bound, field);
    default:
        return bound->negated;
    }
}

#include "profiler/conditions/bound_test.h"

#include "profiler/conditions/text_search.h"

NEVER_INLINE static enum truth search(const struct route *route, const struct literal *found)
{
    enum {
        MAX_STEPS = 100 /* longer text is left to the full judgement */
    };
    struct reading reading = {.steps_left = MAX_STEPS};
    const struct text text = {.length = found->length, .units = found->units};
    const struct text part = {.length = route->text->length, .units = route->text->units};
    return text_search(&reading, route->opcode, &text, &part, false);
}

NEVER_INLINE static enum order decimal_order(const struct route *route, const void *field)
{
    struct scalar scalar;
    memcpy(&scalar.decimal, field, sizeof scalar.decimal);
    return exact_order(operand_exact_of_decimal(&scalar), route->number->exact);
}

enum truth route_judge_rare(const struct route *route, uintptr_t address)
{
    const void *field = (const void *)address;
    uint16_t half;
    float single;
    double real;
    switch (atomic_load_explicit(&route->end, memory_order_relaxed)) {
    case END_BITS_8:
        return ((uint8_t)(*(const uint8_t *)field - route->range.low) <= route->range.span) !=
               route->negated;
    case END_BITS_16:
        memcpy(&half, field, sizeof half);
        return ((uint16_t)(half - route->range.low) <= route->range.span) != route->negated;
    case END_GUID:
        return (memcmp(field, route->guid, sizeof route->guid) == 0) != route->negated;
    case END_SINGLE:
        memcpy(&single, field, sizeof single);
        return compare_accepts(route->opcode, real_order(single, route->number->single));
    case END_DOUBLE:
        memcpy(&real, field, sizeof real);
        return compare_accepts(route->opcode, real_order(real, route->number->real));
    case END_DECIMAL:
        return compare_accepts(route->opcode, decimal_order(route, field));
    case END_TEXT_SEARCH:
        return search(route, field);
    default:
        return route->negated;
    }
}

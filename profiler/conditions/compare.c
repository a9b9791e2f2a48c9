#include "profiler/conditions/compare.h"

#include "profiler/conditions/text_search.h"
#include "profiler/shared/base/date_time.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/secret_values.h"

static enum order reversed(enum order order)
{
    return order == ORDER_LESS ? ORDER_GREATER : order == ORDER_GREATER ? ORDER_LESS : order;
}

/* Numbers */

static bool is_number(const struct operand *operand)
{
    if (operand->kind == OPERAND_NUMBER_LITERAL)
        return operand->literal->number.flags & NUMBER_REAL;
    return operand->kind >= OPERAND_EXACT && operand->kind <= OPERAND_DOUBLE;
}

/* NULL if it has no exact form. */
static const struct exact *as_exact(const struct operand *number)
{
    if (number->kind != OPERAND_NUMBER_LITERAL)
        return number->kind == OPERAND_EXACT ? &number->exact : NULL;
    return number->literal->number.flags & NUMBER_EXACT ? &number->literal->number.exact : NULL;
}

/* Beside a float, a literal or an integer is rounded to a float, so that 0.1 equals 0.1f. */
static double as_real(const struct operand *number, const struct operand *other)
{
    bool single = other->kind == OPERAND_SINGLE;
    if (number->kind == OPERAND_NUMBER_LITERAL)
        return single ? number->literal->number.single : number->literal->number.real;
    if (number->kind != OPERAND_EXACT)
        return number->real;
    double real = exact_to_real(number->exact);
    return single ? (float)real : real;
}

static enum order number_order(const struct operand *a, const struct operand *b)
{
    const struct exact *left = as_exact(a), *right = as_exact(b);
    return left && right ? exact_order(*left, *right) : real_order(as_real(a, b), as_real(b, a));
}

static bool as_duration(const struct operand *operand, struct exact *out)
{
    if (operand->kind == OPERAND_DURATION)
        *out = operand->exact;
    else if (operand->kind == OPERAND_NUMBER_LITERAL &&
             operand->literal->number.flags & NUMBER_DURATION)
        *out = exact_of_integer(operand->literal->number.nanoseconds);
    else
        return false;
    return true;
}

/* Enums */

/* Its place plus 1, or 0 for none. */
static uint32_t find_constant(const struct layout *type, const char *name, size_t length)
{
    for (uint32_t i = 0; i < type->constant_count; i++) {
        const char *known = type->constants[i].name;
        if (strncmp(known, name, length) == 0 && known[length] == '\0')
            return i + 1;
    }
    return 0;
}

/* From "Read, Write". */
static bool flags_named(const struct layout *type, const char *names, uint64_t *out)
{
    *out = 0;
    do {
        size_t length = strcspn(names, ", ");
        uint32_t found = find_constant(type, names, length);
        if (!found)
            return false;
        *out |= type->constants[found - 1].bits;
        names += length + strspn(names + length, ", ");
    } while (*names != '\0');
    return true;
}

bool compare_constant_named(const struct layout *type, const struct text_literal *name,
                            uint64_t *out)
{
    uint64_t cached = atomic_load_explicit(name->constant, memory_order_relaxed);
    if (cached >> 32 != type->id) {
        cached = (uint64_t)type->id << 32 | find_constant(type, name->utf8, strlen(name->utf8));
        atomic_store_explicit(name->constant, cached, memory_order_relaxed);
    }
    if ((uint32_t)cached == 0)
        return flags_named(type, name->utf8, out);
    *out = type->constants[(uint32_t)cached - 1].bits;
    return true;
}

static bool is_enum_and_name(const struct operand *a, const struct operand *b)
{
    return a->origin == LAYOUT_ENUM && a->type && b->kind == OPERAND_TEXT && b->literal;
}

static enum order enum_order(const struct operand *value, const struct operand *name)
{
    uint64_t bits;
    if (!compare_constant_named(value->type, &name->literal->text, &bits))
        return ORDER_DIFFERENT;
    __int128 constant = value->type->is_signed ? (__int128)(int64_t)bits : (__int128)bits;
    return exact_order(value->exact, exact_of_integer(constant));
}

/* Text */

/* Two dates are ordered by time, as in C#, whatever their kinds and offsets. */
static enum order moment_order(const struct operand *a, const struct operand *b)
{
    return ORDER_OF(date_time_ticks_of(a->scalar.bits), date_time_ticks_of(b->scalar.bits));
}

static bool folds_case(const struct operand *a, const struct operand *b)
{
    return a->origin == LAYOUT_GUID || b->origin == LAYOUT_GUID;
}

/* A type also equals its name without the namespace. */
static bool is_short_type_name(const struct operand *type, const struct operand *name)
{
    if (type->kind != OPERAND_TYPE || !name->literal)
        return false;
    const char *full = type->type->name, *typed = name->literal->text.utf8;
    size_t full_length = strlen(full), length = strlen(typed);
    return length < full_length && full[full_length - length - 1] == '.' &&
           strcmp(full + full_length - length, typed) == 0;
}

/* Its buffers stay off the stack of other comparisons. */
NEVER_INLINE static enum order spelled_order(struct reading *reading, const struct operand *a,
                                             const struct operand *b)
{
    struct text_room a_room, b_room;
    struct text left, right;
    if (is_short_type_name(a, b) || is_short_type_name(b, a))
        return ORDER_EQUAL;
    if (!operand_text(a, &a_room, &left) || !operand_text(b, &b_room, &right))
        return ORDER_UNKNOWN;
    return text_order(reading, &left, &right, folds_case(a, b));
}

NEVER_INLINE static enum truth search_text(struct reading *reading, enum opcode opcode,
                                           const struct operand *a, const struct operand *b)
{
    struct text_room a_room, b_room;
    struct text text, part;
    if (!operand_has_text(a) || !operand_has_text(b))
        return TRUTH_FALSE;
    if (!operand_text(a, &a_room, &text) || !operand_text(b, &b_room, &part))
        return TRUTH_UNKNOWN;
    return text_search(reading, opcode, &text, &part, folds_case(a, b));
}

/* Any two */

enum order compare_order(struct reading *reading, const struct operand *a, const struct operand *b)
{
    if (a->kind == OPERAND_UNKNOWN || b->kind == OPERAND_UNKNOWN)
        return ORDER_UNKNOWN;
    if (a->kind == OPERAND_NULL || b->kind == OPERAND_NULL)
        return a->kind == b->kind ? ORDER_SAME : ORDER_DIFFERENT;
    if (is_number(a) && is_number(b))
        return number_order(a, b);
    if (is_enum_and_name(a, b))
        return enum_order(a, b);
    if (is_enum_and_name(b, a))
        return reversed(enum_order(b, a));

    struct exact left, right;
    if (as_duration(a, &left) && as_duration(b, &right))
        return exact_order(left, right);
    if (a->kind == OPERAND_SPELLED && a->origin == b->origin && a->origin != LAYOUT_GUID)
        return moment_order(a, b);
    if (operand_has_text(a) && operand_has_text(b))
        return spelled_order(reading, a, b);
    if (a->kind == OPERAND_BOOL && b->kind == OPERAND_BOOL)
        return a->truth == b->truth ? ORDER_SAME : ORDER_DIFFERENT;
    /* Only the app's own Equals could say. */
    return a->kind == OPERAND_OTHER && b->kind == OPERAND_OTHER ? ORDER_UNKNOWN : ORDER_DIFFERENT;
}

/* Among the items of a list or the keys of a map. */
static enum truth search_items(struct reading *reading, struct value collection,
                               const struct operand *wanted)
{
    bool is_map = collection.layout->kind == LAYOUT_MAP;
    if (!is_map && collection.layout->kind != LAYOUT_LIST)
        return value_is_absent(collection) || collection.layout->has_hidden_items ? TRUTH_UNKNOWN
                                                                                  : TRUTH_FALSE;
    if (is_map && collection.layout->has_plain_keys && wanted->kind == OPERAND_TEXT &&
        wanted->literal) {
        struct value item =
            value_under_key(reading, collection, wanted->text.units, wanted->text.length);
        if (!value_is_absent(item) || item.layout->kind == LAYOUT_REDACTED)
            return TRUTH_TRUE;
    }

    struct items items;
    struct value key, item;
    enum truth found = TRUTH_FALSE;
    if (!value_items(reading, collection, &items))
        return TRUTH_UNKNOWN;
    while (reading_step(reading) && items_next(reading, &items, &key, &item)) {
        struct operand candidate;
        operand_of_value(reading, is_map ? key : item, &candidate);
        enum order order = compare_order(reading, &candidate, wanted);
        if (compare_accepts(OP_EQUAL, order))
            return TRUTH_TRUE;
        if (order == ORDER_UNKNOWN)
            found = TRUTH_UNKNOWN;
    }
    return reading->failure ? TRUTH_UNKNOWN : found;
}

static bool is_partial(const struct operand *operand)
{
    return operand->kind == OPERAND_TEXT && operand->type && operand->type->is_partial;
}

/* Comparisons for order would spell out a secret, one character after another. */
static bool reaches_secret(struct reading *reading, const struct operand *a,
                           const struct operand *b)
{
    return a->kind == OPERAND_TEXT && !a->literal && b->kind == OPERAND_TEXT && b->literal &&
           secret_values_in_text(reading, &a->text, 0, MIN_OF(a->text.length, b->text.length));
}

enum truth compare_test(struct reading *reading, enum opcode opcode, const struct operand *a,
                        const struct operand *b)
{
    if ((is_partial(a) || is_partial(b)) && a->kind != OPERAND_NULL && b->kind != OPERAND_NULL) {
        bool is_found = !is_partial(b) && (opcode == OP_CONTAINS || opcode == OP_STARTS_WITH) &&
                        search_text(reading, opcode, a, b) == TRUTH_TRUE;
        return is_found ? TRUTH_TRUE : TRUTH_UNKNOWN;
    }
    if (opcode < OP_CONTAINS) {
        if (opcode > OP_NOT_EQUAL &&
            (reaches_secret(reading, a, b) || reaches_secret(reading, b, a)))
            return TRUTH_UNKNOWN;
        enum order order = compare_order(reading, a, b);
        return order == ORDER_UNKNOWN ? TRUTH_UNKNOWN : (enum truth)compare_accepts(opcode, order);
    }
    if (a->kind == OPERAND_UNKNOWN || b->kind == OPERAND_UNKNOWN)
        return TRUTH_UNKNOWN;
    if (opcode == OP_CONTAINS && a->kind == OPERAND_OTHER)
        return search_items(reading, a->value, b);
    return search_text(reading, opcode, a, b);
}

#include "profiler/conditions/path.h"

#include "profiler/conditions/compare.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/secret_values.h"

const struct layout path_layout_type = {.kind = LAYOUT_TYPE, .name = ""};

static struct value made_scalar(struct scope *scope, const struct layout *layout, uint64_t bits)
{
    scope->made.bits = bits;
    return (struct value){layout, (uintptr_t)&scope->made, true};
}

static struct value type_of(struct scope *scope, struct value value)
{
    if (value.layout != &path_layout_type)
        scope->made.type = value.layout;
    return value_of(&path_layout_type);
}

static struct value char_at(struct scope *scope, struct value owner, uint32_t index)
{
    struct text text;
    uint16_t unit;
    if (!value_text(&scope->reading, owner, &text))
        return value_of(scope->reading.failure);
    if (index >= text.length)
        return value_of(&layout_null);
    const struct layout *bar = secret_values_in_text(&scope->reading, &text, index, index + 1);
    if (bar)
        return value_of(bar);
    return text_copy(&scope->reading, &text, index, 1, &unit)
               ? made_scalar(scope, &layout_char, unit)
               : value_of(scope->reading.failure);
}

static struct value under_key(struct reading *reading, struct value map, const struct node *literal)
{
    struct operand wanted, candidate;
    struct items items;
    struct value key, item;
    operand_of_literal(literal, &wanted);
    if (!value_items(reading, map, &items))
        return value_of(reading->failure);
    const struct layout *missing = &layout_null;
    while (reading_step(reading) && items_next(reading, &items, &key, &item)) {
        if (key.layout->kind == LAYOUT_TEXT && wanted.kind == OPERAND_TEXT &&
            map.layout->has_plain_keys)
            return value_under_key(reading, map, wanted.text.units, wanted.text.length);
        operand_of_value(reading, key, &candidate);
        enum order order = compare_order(reading, &candidate, &wanted);
        if (compare_accepts(OP_EQUAL, order))
            return item;
        if (order == ORDER_UNKNOWN)
            missing = value_is_absent(key) ? key.layout : &layout_too_costly;
    }
    return value_of(reading->failure ? reading->failure : missing);
}

static struct value first_of_class(struct reading *reading, struct value list, const char *name)
{
    uint32_t wanted = declarer_key(name);
    bool is_pending = false; /* going on asks for all the missing layouts at once */
    struct items items;
    struct value key, item;
    if (!value_items(reading, list, &items))
        return value_of(reading->failure);
    while (reading_step(reading) && items_next(reading, &items, &key, &item)) {
        is_pending |= item.layout == &layout_pending;
        for (uint32_t i = 0; i < item.layout->level_count; i++)
            if (item.layout->levels[i].key == wanted)
                return is_pending ? value_of(&layout_pending) : item;
    }
    return value_of(is_pending         ? &layout_pending
                    : reading->failure ? reading->failure
                                       : &layout_null);
}

static struct value at_index(struct scope *scope, struct value owner, const struct node *index)
{
    if (owner.layout->kind == LAYOUT_MAP)
        return under_key(&scope->reading, owner, index);
    if (owner.layout->kind == LAYOUT_OBJECT && owner.layout->has_hidden_items)
        return value_of(&layout_computed);
    if (owner.layout->kind == LAYOUT_LIST && index->opcode == OP_TEXT)
        return first_of_class(&scope->reading, owner, index->text.utf8);
    if (index->opcode != OP_NUMBER || !index->number.is_integer ||
        (uint64_t)index->number.integer > INT32_MAX)
        return value_of(&layout_null);
    uint32_t place = (uint32_t)index->number.integer;
    if (owner.layout->kind == LAYOUT_LIST)
        return value_element(&scope->reading, owner, place);
    return owner.layout->kind == LAYOUT_TEXT ? char_at(scope, owner, place)
                                             : value_of(&layout_null);
}

/* As in JSON, where `body.user` is `body["user"]`. */
NEVER_INLINE static struct value under_name(struct reading *reading, struct value map,
                                            const char *name)
{
    struct text_room room;
    struct writer units = writer_fixed(room.units, sizeof room.units);
    utf16_from_utf8(&units, name);
    return units.failed ? value_of(&layout_too_costly)
                        : value_under_key(reading, map, room.units,
                                          (uint32_t)(units.size / sizeof(uint16_t)));
}

struct value path_other_step(struct scope *scope, struct value owner, struct step *step)
{
    struct value member = step->kind == STEP_MEMBER
                              ? properties_step(&scope->reading, owner, &step->member)
                              : value_of(NULL);
    if (member.layout)
        return member;
    properties_begin_path(&scope->reading);
    if (step->builtin == BUILTIN_HAS_VALUE)
        return made_scalar(scope, &layout_bool, owner.layout->kind != LAYOUT_NULL);
    if (value_is_absent(owner) || step->builtin == BUILTIN_VALUE)
        return owner;
    if (step->kind == STEP_INDEX)
        return at_index(scope, owner, step->index);
    if (step->kind == STEP_TYPE || (step->builtin == BUILTIN_TYPE && owner.layout->is_exception))
        return type_of(scope, owner);
    if (owner.layout->kind == LAYOUT_MAP)
        return under_name(&scope->reading, owner, step->member.name);
    return value_of(owner.layout->is_emitted ? &layout_computed : &layout_null);
}

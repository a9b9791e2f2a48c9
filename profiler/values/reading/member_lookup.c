#include "profiler/values/reading/member_lookup.h"

static struct value compute_nothing(struct reading *reading, struct value owner)
{
    (void)reading;
    (void)owner;
    return value_of(&layout_computed);
}

const struct member member_computed = {"", .compute = compute_nothing};

static uint32_t level_of(const struct layout *layout, uint32_t key)
{
    uint32_t level = 0;
    while (level < layout->level_count && layout->levels[level].key != key)
        level++;
    return level;
}

static bool is_plainly_named(const struct member_name *entry, const char *name)
{
    return entry->interface == 0 && strcmp(entry->name, name) == 0;
}

/* In the class at this level, or the nearest base class that has it. */
static uint32_t find_declared(const struct layout *layout, const char *name, uint32_t level)
{
    for (uint32_t i = 0; i < layout->name_count; i++)
        if (layout->names[i].level >= level && is_plainly_named(&layout->names[i], name))
            return i + 1;
    return 0;
}

static uint32_t find_field(const struct layout *layout, const char *name, uint32_t level)
{
    for (uint32_t i = 0; i < layout->field_count; i++)
        if (layout->fields[i].level >= level && strcmp(layout->fields[i].field_name, name) == 0)
            return i + 1;
    return 0;
}

/* Below a `new virtual` property, overrides belong to that one. */
static uint32_t last_override(const struct layout *layout, uint32_t place)
{
    for (uint32_t i = place; i > 1 && layout->names[place - 1].is_virtual; i--) {
        const struct member_name *entry = &layout->names[i - 2];
        if (!entry->is_virtual || !is_plainly_named(entry, layout->names[place - 1].name))
            continue;
        if (!entry->overrides)
            break;
        place = i - 1;
    }
    return place;
}

/* The level of the most derived class that lists the interface. */
static uint32_t level_implementing(const struct layout *layout, uint32_t interface)
{
    for (uint32_t level = 0; level < layout->level_count; level++)
        for (uint32_t i = 0; i < layout->levels[level].interface_count; i++)
            if (layout->levels[level].interfaces[i] == interface)
                return level;
    return layout->level_count;
}

/* A key leaves type arguments out. So where a class implements the property for two instances of
 * one interface, which of them is meant cannot be told. */
static bool is_ambiguous(const struct layout *layout, const struct member_name *entry)
{
    const struct level *level = &layout->levels[entry->level];
    uint32_t count = 0;
    for (uint32_t i = 0; i < level->interface_count; i++)
        count += level->interfaces[i] == entry->interface;
    return count > 1;
}

/* Within a level, explicit implementations come first. */
static uint32_t find_implementation(const struct layout *layout, const struct member_query *query,
                                    uint32_t level)
{
    for (uint32_t i = 0; i < layout->name_count; i++) {
        const struct member_name *entry = &layout->names[i];
        if (entry->level < level || strcmp(entry->name, query->name) != 0)
            continue;
        if (entry->interface == query->declarer)
            return is_ambiguous(layout, entry) ? 0 : i + 1;
        if (entry->interface == 0 && !entry->is_private)
            return last_override(layout, i + 1);
    }
    return 0;
}

/* A name that only explicit implementations have means the first of them. */
static uint32_t find_on_own_type(const struct layout *layout, const char *name)
{
    uint32_t place = find_declared(layout, name, 0);
    for (uint32_t i = 0; place == 0 && i < layout->name_count; i++)
        if (strcmp(layout->names[i].name, name) == 0)
            place = i + 1;
    return place;
}

uint32_t member_lookup_place(const struct layout *layout, const struct member_query *query)
{
    if (query->declarer_name)
        return member_lookup_place(
            layout,
            &(struct member_query){query->name, .declarer = declarer_key(query->declarer_name)});
    if (query->declarer == 0)
        return find_on_own_type(layout, query->name);
    uint32_t level = level_of(layout, query->declarer);
    if (query->binding == BIND_FIELD)
        return find_field(layout, query->name, level);
    if (level < layout->level_count) {
        uint32_t place = find_declared(layout, query->name, level);
        return query->binding == BIND_EXACT ? place : last_override(layout, place);
    }
    level = level_implementing(layout, query->declarer);
    if (level < layout->level_count)
        return find_implementation(layout, query, level);
    /* A view has put a value of another type in the place of the declared one. */
    return layout->is_emitted ? 0 : find_declared(layout, query->name, 0);
}

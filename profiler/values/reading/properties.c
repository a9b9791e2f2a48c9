#include "profiler/values/reading/properties.h"

#include "profiler/values/reading/items.h"
#include "profiler/values/reading/text.h"
#include "profiler/values/reading/view.h"

enum {
    MAX_GETTER_DEPTH = 12 /* of getters that call getters, which bounds our use of the stack */
};

struct value value_length(struct reading *reading, struct value owner)
{
    struct text text;
    struct items items;
    bool is_text = owner.layout->kind == LAYOUT_TEXT;
    if (is_text ? !value_text(reading, owner, &text) : !value_items(reading, owner, &items))
        return value_of(reading->failure);
    reading->length = is_text ? text.length : items.count;
    return (struct value){&layout_long, (uintptr_t)&reading->length, true};
}

bool properties_is_length(const char *name)
{
    return strcmp(name, "Length") == 0 || strcmp(name, "Count") == 0;
}

/* The outermost wrapper that `value` has just come out of. Its layout is NULL if there is none. */
static struct value take_wrapper(struct reading *reading, struct value value)
{
    struct value wrapper = reading->wrapper;
    reading->wrapper.layout = NULL;
    bool is_its_own = wrapper.layout && reading->unwrapped.layout == value.layout &&
                      reading->unwrapped.address == value.address;
    return is_its_own ? wrapper : value_of(NULL);
}

/* Leaves `wrapper` at the one that has the member. */
static const struct member *find_in_wrappers(struct reading *reading, struct value *wrapper,
                                             struct member_query *query)
{
    for (int i = 0; wrapper->layout && wrapper->layout->resolve && i < RESOLVE_MAX_WRAPPERS; i++) {
        const struct member *member = layout_member(wrapper->layout, query);
        if (member)
            return member;
        *wrapper = wrapper->layout->resolve(reading, *wrapper);
    }
    return NULL;
}

struct value properties_step(struct reading *reading, struct value owner,
                             struct member_query *query)
{
    struct value holder = take_wrapper(reading, owner);
    enum layout_kind kind = owner.layout->kind;
    if (value_is_absent(owner) && kind != LAYOUT_NULL)
        return owner;
    bool is_collection = kind == LAYOUT_LIST || kind == LAYOUT_MAP;
    const struct member *member = find_in_wrappers(reading, &holder, query);
    if (member)
        return value_member(reading, holder, member);
    member = layout_member(owner.layout, query);
    if (member)
        return value_member(reading, owner, member);
    if ((is_collection || kind == LAYOUT_TEXT) && properties_is_length(query->name))
        return value_length(reading, owner);
    return value_of(NULL);
}

static struct value follow_link(struct reading *reading, struct value owner,
                                const struct getter_link *link)
{
    if (!link->query.name)
        return link->text ? value_of_literal(link->text) : value_of(link->constant);
    /* Only its cache is written. */
    struct value value = properties_step(reading, owner, (struct member_query *)&link->query);
    return value.layout ? value : value_is_absent(owner) ? owner : value_of(&layout_computed);
}

static bool is_integral(const struct layout *layout)
{
    return layout->kind >= LAYOUT_BOOL && layout->kind <= LAYOUT_POINTER;
}

static struct value follow_steps(struct reading *reading, struct value self,
                                 const struct getter *getter)
{
    struct value value = self;
    for (uint32_t i = 0; i < getter->step_count; i++) {
        value = follow_link(reading, value, &getter->steps[i].read);
        if (!getter->steps[i].is_tested)
            continue;
        if (is_integral(value.layout))
            return value_of(&layout_computed);
        if (value.layout->kind == LAYOUT_NULL && take_wrapper(reading, value).layout)
            return value_of(&layout_computed);
        if (value.layout->kind == LAYOUT_NULL)
            return follow_link(reading, self, &getter->steps[i].if_null);
    }
    return value_resolve(reading, value);
}

struct value getter_follow(struct reading *reading, struct value owner, const struct getter *getter)
{
    if (reading->getter_depth == MAX_GETTER_DEPTH || !reading_step(reading))
        return value_of(&layout_too_costly);
    properties_begin_path(reading);
    reading->getter_depth++;
    struct value value = follow_steps(reading, owner, getter);
    reading->getter_depth--;
    if (!getter->cast || value_is_absent(value))
        return value;
    if (!is_integral(value.layout) || !is_integral(getter->cast) ||
        value.layout->size != getter->cast->size)
        return value_of(&layout_computed);
    value.layout = getter->cast;
    return value;
}

struct value value_property(struct reading *reading, struct value owner, struct member_query *query)
{
    properties_begin_path(reading);
    struct value value = properties_step(reading, owner, query);
    return value.layout ? value : value_of(value_surprise(owner));
}

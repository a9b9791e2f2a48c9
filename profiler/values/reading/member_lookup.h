/* Finds the member that a name means in a layout, as C# would: through overrides, past members that
 * only hide it, and through explicit implementations of interfaces. Any thread, in a probe too. */
#pragma once

#include "profiler/shared/base/hash.h"
#include "profiler/values/reading/access.h"

enum member_binding {
    BIND_VIRTUAL, /* a field or property by its name in the source */
    BIND_EXACT,   /* the same with no regard to overrides, as in `base.Total` */
    BIND_FIELD,   /* a field by its name in the metadata */
};

struct member_query {
    const char *name;
    /* The key of the class or interface that the name is looked up on. With 0, it is the value's
     * own type. */
    uint32_t declarer;
    enum member_binding binding;
    struct member_cache cache;
    const char *declarer_name; /* in place of the key, for a query that is a constant */
};

/* From the name that getter_write_declarer gives. */
static inline uint32_t declarer_key(const char *name)
{
    return hash_text(HASH_START, name) | 1;
}

/* The member's place in the layout's names or, with BIND_FIELD, in its fields. It counts from 1,
 * and is 0 for none. */
uint32_t member_lookup_place(const struct layout *layout, const struct member_query *query);

static inline const struct member *member_at_place(const struct layout *layout,
                                                   const struct member_query *query, uint32_t place)
{
    if (place == 0)
        return NULL;
    return query->binding == BIND_FIELD ? &layout->fields[place - 1]
                                        : layout->names[place - 1].member;
}

/* NULL if the type has none such. It uses no cache, so it suits a layout that is being built. */
static inline const struct member *member_lookup(const struct layout *layout,
                                                 const struct member_query *query)
{
    return member_at_place(layout, query, member_lookup_place(layout, query));
}

/* The same for a finished layout. */
static inline const struct member *layout_member(const struct layout *layout,
                                                 struct member_query *query)
{
    if (layout->name_count == 0)
        return NULL;
    uint64_t found = atomic_load_explicit(&query->cache.found, memory_order_relaxed);
    if (found >> 32 != layout->id) {
        found = member_lookup_place(layout, query);
        member_cache_put(&query->cache, layout, (uint32_t)found);
    }
    return member_at_place(layout, query, (uint32_t)found);
}

/* A property whose value only the app's code could give. */
extern const struct member member_computed;

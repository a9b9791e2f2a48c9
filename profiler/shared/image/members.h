/* The instance fields that one TypeDef declares, under the names that people know them by. The
 * profiler shows values under these names, and the agent checks conditions against them. */
#pragma once

#include "profiler/shared/base/macros.h"
#include "profiler/shared/image/rows.h"

/* A method's IL from its header on, or a failed reader. It is used before the next call. */
typedef struct reader members_body_function(const void *context, uint32_t method);

struct readable_member {
    char *name; /* valid UTF-8 */
    uint32_t field;
    bool is_property; /* the name is a property's, which a subclass may give another value */
};

/* The first `field_count` are the fields in order, each under the name that it is shown by: that of
 * a public property whose getter only returns it, or else its name in the source. The rest are
 * further names that a condition may use: the field's own, and other properties that only return a
 * field, which may be one of a base type in the same module. */
struct readable_members {
    struct readable_member *at;
    uint32_t count, field_count;
};

/* False when out of memory. Free `out` either way. */
MUST_USE bool members_read(const struct metadata *md, uint32_t type, members_body_function *body,
                           const void *context, struct readable_members *out);
void members_free(struct readable_members *members);

static inline bool members_can_be_overridden(uint16_t method_flags)
{
    return (method_flags & (METHOD_FLAG_VIRTUAL | METHOD_FLAG_FINAL)) == METHOD_FLAG_VIRTUAL;
}

/* Whether a MethodDef takes the place of a base class's method. */
bool members_is_override(const struct metadata *md, uint32_t method);

/* Whether the type itself declares an instance method of this name, or an interface's. */
bool members_declare_method(const struct metadata *md, uint32_t type, const char *name);

/* Whether a subclass of a collection may have other items than its base type's fields hold. */
bool members_replace_items(const struct metadata *md, uint32_t type);

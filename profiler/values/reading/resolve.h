/* The steps from where a value is stored to the value, for layout->resolve and for views. The rules
 * of access.h hold. */
#pragma once

#include "profiler/values/reading/access.h"

enum {
    RESOLVE_MAX_WRAPPERS = 16
};

value_function resolve_reference, resolve_byref;

/* The object that starts at this address, with no wrapper seen through. */
struct value resolve_object(struct reading *reading, uintptr_t object, bool trusted);

/* A LAYOUT_TYPE value for the runtime's handle of a type. */
struct value resolve_type_name(struct reading *reading, uintptr_t handle, bool trusted);

/* A private field's name, and where it was last found. Make it static. */
struct field_name {
    const char *name;
    struct member_cache cache;
};

/* NULL if the type has no such field. */
const struct member *layout_field(const struct layout *layout, struct field_name *name);

/* These ignore redaction. An absent owner is returned as it is, and a field that the owner lacks is
 * layout_unfamiliar. The second follows a reference, but sees through no wrapper. */
struct value value_field(struct reading *reading, struct value owner, struct field_name *name);
struct value value_field_object(struct reading *reading, struct value owner,
                                struct field_name *name);

/* A bool, integer or enum. False sets reading->failure, also for a value of another kind. */
bool value_integer(struct reading *reading, struct value value, int64_t *out);

struct value value_of_bool(bool truth);

static inline bool reading_fail(struct reading *reading, const struct layout *failure)
{
    reading->failure = failure;
    return false;
}

/* For a value that is not of the kind that a view expects. */
static inline const struct layout *value_surprise(struct value value)
{
    return value_is_absent(value) ? value.layout : &layout_unfamiliar;
}

/* Reads a value's fields and properties by name, with redaction. A property is read by following
 * its getter, if that only passes a value along. The rules of access.h hold. */
#pragma once

#include "profiler/values/reading/member_lookup.h"

/* A getter as profiler/shared/image/getters.h reads it, with names in place of tokens. */
struct getter_link {
    struct member_query query;  /* has no name if the link gives `text` */
    const struct literal *text; /* NULL with no name stands for `constant` */
    const struct layout *constant;
};

struct getter {
    const struct layout *cast; /* the integer or enum type that it turns the value into, or NULL */
    uint32_t step_count;
    struct {
        struct getter_link read, if_null;
        bool is_tested;
    } steps[];
};

struct value getter_follow(struct reading *reading, struct value owner,
                           const struct getter *getter);

bool properties_is_length(const char *name);

/* The Length or Count of a text, list or map. It is good until the next one is read. */
value_function value_length;

/* A path calls this before its root is read. */
static inline void properties_begin_path(struct reading *reading)
{
    reading->wrapper.layout = NULL;
}

/* One step of a path, from the value that the reading gave last. If that came out of a wrapper,
 * such as a Uri, the wrapper's members come first. The layout is NULL if there is no such member.
 */
struct value properties_step(struct reading *reading, struct value owner,
                             struct member_query *query);

/* For views. A member that the owner lacks is unreadable. */
struct value value_property(struct reading *reading, struct value owner,
                            struct member_query *query);

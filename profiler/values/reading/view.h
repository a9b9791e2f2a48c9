/* How to read one type of the framework through its private fields. A view applies, to subclasses
 * too, only if every field that it lists is there with the expected type. Otherwise the type shows
 * its plain fields, as does a subclass that has its own idea of its items. The functions that take
 * a reading run in a probe, by the rules of access.h. */
#pragma once

#include "profiler/values/reading/resolve.h"

struct draft;
struct items;
struct lineage;
struct text_window;

enum field_type {
    FIELD_ANY,
    FIELD_REFERENCE,
    FIELD_UNLABELLED, /* a reference to a map's values, which no path may read without their keys */
    FIELD_BYREF,
    FIELD_INTEGER, /* of any size; also a bool or an enum */
    FIELD_INT32,
    FIELD_INT64,
};

enum {
    VIEW_MAX_PARTS = 4
};

/* A layout that is being built. The view's own type is lineage->types[level]. */
struct view_draft {
    struct draft *draft;
    struct layout *layout;
    const struct lineage *lineage;
    uint32_t level;
};

struct view {
    const char *namespace_name, *name; /* of a nested type, its outermost type's namespace */
    enum layout_kind kind;
    struct {
        const char *name;
        enum field_type type;
    } parts[VIEW_MAX_PARTS];
    bool is_abstract;       /* its subclasses declare the parts, and are the framework's too */
    bool trusts_subclasses; /* though they have code of their own for their items */

    value_function *resolve; /* LAYOUT_WRAPPER */
    bool (*items)(struct reading *reading, struct value collection, struct items *out);
    bool (*ignores_case)(struct reading *reading, struct value map);
    bool (*text)(struct reading *reading, struct value text, struct text_window *window);
    const struct member *summary; /* what a LAYOUT_OBJECT shows in place of its fields */
    uint32_t summary_count;
    uint32_t unshown_count; /* of the summary's last members, which only a path reads */

    void (*finish)(const struct view_draft *draft); /* on the layout thread, last of all */
};

#define VIEW_BACKING(property) "<" property ">k__BackingField"
#define VIEW_SUMMARY(members) .summary = (members), .summary_count = COUNT_OF(members)

/* As stored, with nothing followed. */
static inline struct value view_stored(struct value owner, int part)
{
    const struct member *field = owner.layout->parts[part];
    return (struct value){field->type, owner.address + field->offset, owner.trusted};
}

static inline struct value view_part(struct reading *reading, struct value owner, int part)
{
    struct value stored = view_stored(owner, part);
    return value_at(reading, stored.layout, stored.address, stored.trusted);
}

/* Of a FIELD_INT32. A negative one is 0. */
static inline bool view_count(struct reading *reading, struct value owner, int part, uint32_t *out)
{
    int32_t number = 0;
    bool read = value_read(reading, view_stored(owner, part), 0, &number, sizeof number);
    *out = (uint32_t)MAX_OF(number, 0);
    return read;
}

/* A `resolve` for a type that stands for its first part. */
value_function view_first_part;

#define VIEW_OF_WRAPPER(its_namespace, its_name, field)                                            \
    {                                                                                              \
        its_namespace, its_name, LAYOUT_WRAPPER, .parts = {{field, FIELD_REFERENCE}},              \
                                                 .resolve = view_first_part                        \
    }

/* The instance fields of a class or struct, inherited ones too. The rules of builder.h hold. */
#pragma once

#include "profiler/values/layouts/builder.h"

enum {
    LINEAGE_MAX_TYPES = 64
};

/* A type and its base types, the most derived first. Its fields come in the same order. */
struct lineage {
    uint32_t count;
    const struct type *types[LINEAGE_MAX_TYPES];
    uint32_t first_field[LINEAGE_MAX_TYPES + 1];
};

/* Of a Field that `owner` declares. */
const struct type *fields_type_of(struct draft *draft, const struct type *owner, uint32_t token);

/* Sets the layout's size, fields and names, and makes every field a member. */
MUST_USE bool fields_fill(struct draft *draft, struct layout *layout, const struct type *type,
                          struct lineage *lineage);

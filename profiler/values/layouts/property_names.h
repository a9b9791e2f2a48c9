/* The names by which a path reaches a type's fields and properties. The rules of builder.h hold. */
#pragma once

#include "profiler/shared/image/members.h"
#include "profiler/values/layouts/builder.h"
#include "profiler/values/layouts/fields.h"
#include "profiler/values/reading/properties.h"

/* Sets the layout's names and levels. It has its fields, and `declared` is by level. */
void property_names_fill(struct draft *draft, struct layout *layout, const struct lineage *lineage,
                         const struct readable_members *declared);

/* Follows names from the owner on, as in "_content.Headers". Null on the way gives null. */
const struct getter *property_names_path(struct draft *draft, const char *path);

/* Types whose contents are not shown: keys, which are secrets, and the services that an app passes
 * around, whose innards would fill pages and tell nothing. Layout thread only. */
#pragma once

#include "profiler/values/layouts/fields.h"

bool hidden_types_holds_key(const struct lineage *lineage);

/* Of a type that shows as its name alone. */
bool hidden_types_is_service(const struct type *type);

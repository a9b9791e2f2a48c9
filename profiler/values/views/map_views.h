/* What the views of all dictionaries share. */
#pragma once

#include "profiler/values/reading/items.h"
#include "profiler/values/reading/view.h"

bool map_comparer_ignores_case(struct reading *reading, struct value comparer);

/* For a type whose first type argument is that of its keys. */
void map_finish(const struct view_draft *draft);

/* Finds the view of a type, and gives its `finish` the means to change the layout. */
#pragma once

#include "profiler/values/layouts/fields.h"
#include "profiler/values/reading/view.h"

/* Layout thread. Applies the view of the type or of its nearest base type, if there is one. */
void view_apply(struct draft *draft, struct layout *layout, const struct lineage *lineage);

/* For `finish`. The first type argument of the view's type; and text that the layout keeps. */
const struct type *view_type_argument(const struct view_draft *draft);
const struct literal *view_literal(struct draft *draft, const char *text);

/* For `finish`: another way to read the same object, by the same view and parts. */
const struct layout *view_second_layout(const struct view_draft *draft, struct layout second);

/* For `finish`: shows the fields of the most derived classes after the summary. */
void view_show_fields(const struct view_draft *draft, uint32_t level_count);

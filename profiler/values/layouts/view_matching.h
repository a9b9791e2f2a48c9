/* All the views. Each list ends with one that has no name. */
#pragma once

#include "profiler/values/layouts/fields.h"
#include "profiler/values/reading/view.h"

extern const struct view scalar_views[], text_views[], spelled_views[], list_views[], chain_views[],
    map_views[], tree_views[], summary_views[], exception_views[], http_views[], context_views[],
    json_views[], service_views[];
extern const struct view *const view_lists[]; /* all of those, and then NULL */

extern const struct view view_of_array, view_of_inline_array;

/* Layout thread. Applies the view of the type or of its nearest base type, if there is one. */
void views_apply(struct draft *draft, struct layout *layout, const struct lineage *lineage);

/* For `finish`. The first type argument of the view's type; and text that the layout keeps. */
const struct type *views_type_argument(const struct view_draft *draft);
const struct literal *views_literal(struct draft *draft, const char *text);

/* For `finish`: another way to read the same object, by the same view and parts. */
const struct layout *views_second_layout(const struct view_draft *draft, struct layout second);

/* For `finish`: shows the fields of the most derived classes after the summary. */
void views_show_fields(const struct view_draft *draft, uint32_t level_count);

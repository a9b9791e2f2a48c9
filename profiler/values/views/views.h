/* All the views. Each list ends with one that has no name. */
#pragma once

#include "profiler/values/layouts/view_matching.h"

extern const struct view spelled_views[], list_views[], chain_views[], map_views[], tree_views[],
    summary_views[], exception_views[], http_views[], context_views[], json_views[],
    service_views[], log_views[];
extern const struct view *const view_lists[]; /* those, two of reading/, and then NULL */

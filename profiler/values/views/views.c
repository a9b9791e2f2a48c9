#include "profiler/values/views/views.h"

#include "profiler/values/reading/scalar.h"
#include "profiler/values/reading/text.h"

const struct view *const view_lists[] = {scalar_views,    text_views, spelled_views, list_views,
                                         chain_views,     map_views,  tree_views,    summary_views,
                                         exception_views, http_views, context_views, json_views,
                                         service_views,   log_views,  NULL};

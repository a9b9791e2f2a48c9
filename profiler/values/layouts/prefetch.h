/* Builds the layouts that a method's declared types promise, for hooks, which cannot wait for them.
 * Arrays and subtypes cannot be foreseen. Layout thread only, with the modules pinned. */
#pragma once

#include "profiler/values/layouts/builder.h"
#include "profiler/values/reading/layout_requests.h"

void prefetch_layouts(struct builder *builder, const struct request *request);

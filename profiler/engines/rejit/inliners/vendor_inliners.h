/* The methods whose first code would bypass a probe of a chained profiler. Control thread. */
#pragma once

#include "profiler/runtime/corprof.h"

/* Those that the runtime recompiled because they had inlined a method of that profiler. */
void vendor_inliners_list(struct method_defs *inliners);
/* Whether the method is in that list, or is one that the profiler itself has asked for. */
bool vendor_inliners_need(const struct method_defs *inliners, struct method_def method);

/* What hooked code hands to its hooks: one compiled form of a method, as the mapper named it. It is
 * never freed, because old code keeps running after a revert. */
#pragma once

#include "profiler/calls/method_context.h"
#include "profiler/runtime/corprof.h"
#include "profiler/values/reading/layout_requests.h"

struct site {
    const struct method_context *method;
    function_id function;
    struct site *next;
};

/* Any thread, outside hooks. NULL when out of memory. */
const struct site *site_of(const struct method_context *context, function_id function);

struct site_type_arguments {
    uintptr_t at[REQUEST_MAX_TYPE_ARGUMENTS];
};

/* As struct frame wants them: NULL if the point needs none, or the runtime does not tell. Without a
 * hook's `frame_info`, it tells only for code that no other instantiation shares. Safe in a hook.
 */
const uintptr_t *site_find_type_arguments(const struct site *site, uintptr_t frame_info,
                                          struct site_type_arguments *storage);

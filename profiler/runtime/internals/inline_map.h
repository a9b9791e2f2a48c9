/* The JIT's record of which methods it has inlined where. Each module has one for its own methods,
 * kept from the start of the process. It has a lock that we cannot take, so it is read until two
 * readings agree. Control thread, once object_model_prove has succeeded. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/macros.h"

struct inline_visitor {
    /* Whether the inliners of this method are wanted. */
    bool (*wants)(void *context, uint32_t method);
    /* An inliner may come more than once. A collectible one may be freed at any time, and is 0 if
     * it could not be read. A dynamic method's id may since have been given to another. */
    void (*take)(void *context, uint32_t method, function_id inliner, bool is_collectible);
    void *context;
};

/* False if the map is not laid out as expected, or never stood still. The module must be one that
 * cannot be unloaded. */
MUST_USE bool inline_map_visit(runtime_module_id module, const struct inline_visitor *visitor);

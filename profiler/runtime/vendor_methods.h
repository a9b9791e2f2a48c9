/* What a chained profiler, the vendor, has done to each method. It is empty without one. Any
 * thread, outside probes. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/writer.h"

struct vendor_method {
    bool is_requested;      /* it has asked for a ReJIT, and not for a revert since */
    bool is_due;            /* the runtime has yet to ask for the IL of that request */
    bool has_answered;      /* since its last revert */
    uint32_t request_count; /* of ReJITs and reverts */
    /* Its last answer to GetReJITParameters. The body is empty if it gave none. */
    struct writer body, map;
    uint32_t code_flags;
    /* The IL of the assembly, once it has put other IL in its place. */
    const uint8_t *first_body;
    uint32_t first_body_size;
    bool has_map_of_first_body; /* from the offsets of its IL to those of that */
};

/* Returns with the table locked, also where the result is NULL. Call no profiler meanwhile. */
struct vendor_method *vendor_methods_lock(struct method_def method, bool create);
void vendor_methods_unlock(void);
void vendor_methods_forget(runtime_module_id module);

/* Whether the method has or is about to get IL of the vendor's. */
bool vendor_methods_is_rewritten(struct method_def method);
/* Whether a revert would take away code that the vendor has asked for. */
bool vendor_methods_is_recompiled(struct method_def method);
/* Whether the runtime's IL offsets for that code are of the vendor's IL, with no map back. */
bool vendor_methods_lacks_map(struct method_def method, bool is_recompiled);

/* It has had the runtime recompile the inliners of its methods. The runtime does not name those. */
extern _Atomic bool vendor_takes_inliners_along;
/* Adds the methods that it has asked for. */
void vendor_methods_list(struct method_defs *out);

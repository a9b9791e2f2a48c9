/* CoreLib's private classes and their fields, found by name. It loads types, so it is for the
 * control thread, after a ReJIT request. */
#pragma once

#include "profiler/runtime/corprof.h"

#include <stddef.h>

/* Both are 0 if there is no such class. */
struct core_class {
    uint32_t token;
    class_id id;
};

struct core_class core_class_find(const char *namespace_name, const char *name);

/* The offset of an instance field in a class's objects. 0 if there is no such field. */
size_t core_class_offset(struct core_class owner, const char *name);

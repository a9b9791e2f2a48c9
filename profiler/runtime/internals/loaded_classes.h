/* Finds a class by its token if the app has loaded it. Asking the runtime would load it, which
 * kills the app on a thread of ours. See LookupMap in the runtime's vm/ceeload.h. */
#pragma once

#include "profiler/runtime/modules.h"

/* Finds the offset by where CoreLib's module has System.Object. One thread of ours. */
bool loaded_classes_prove(class_id object_class);

/* 0 if it is not loaded. The module must be safe from unloading. */
class_id loaded_classes_find(const struct module *module, uint32_t type);

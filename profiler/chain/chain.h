/* Chaining: we take the runtime's one main profiler slot in the place of another profiler, the
 * vendor, and load it ourselves. It gets the callbacks that it would have got alone. */
#pragma once

#include "profiler/runtime/com.h"

/* Loads the library at `path`, and returns the ICorProfilerCallback to give the runtime. It passes
 * our share on to `own`, which also answers for IUnknown. It serves even if the vendor fails. */
void *chain_create(const char *path, const struct guid *clsid, void *own);

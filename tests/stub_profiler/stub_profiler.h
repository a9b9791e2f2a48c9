/* All that the runtime needs to load a library as a profiler at start-up, under any class id. Every
 * callback succeeds and does nothing, but for the one that the library defines. */
#pragma once

#include "profiler/runtime/com.h"

/* ICorProfilerCallback::Initialize. */
hresult stub_profiler_initialize(void *self, void *info);

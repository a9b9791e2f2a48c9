/* Stands for an APM agent: it takes the runtime's main profiler slot, and does nothing with it. */
#include "tests/stub_profiler/stub_profiler.h"

hresult stub_profiler_initialize(void *self, void *info)
{
    (void)self, (void)info;
    return HR_OK;
}

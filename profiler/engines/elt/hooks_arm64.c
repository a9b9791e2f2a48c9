#include "profiler/engines/elt/hooks.h"

/* The engine is refused on arm64 (profiler/capture/features.c), so the runtime gets no hooks. */
bool hooks_install(void)
{
    return true;
}

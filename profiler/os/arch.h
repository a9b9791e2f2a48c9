/* What differs by processor. Other files that differ have names which end in _x64 or _arm64, and
 * the build takes only those of its own. */
#pragma once

#if defined(__x86_64__)
#include "profiler/os/arch_x64.h"
#elif defined(__aarch64__)
#include "profiler/os/arch_arm64.h"
#else
#error "only x86-64 and arm64 are supported"
#endif

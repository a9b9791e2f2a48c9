/* The registers that unwinding needs, by their DWARF numbers. */
#pragma once

#ifdef __aarch64__
#include "profiler/kinds/cpu/registers_arm64.h"
#else
#include "profiler/kinds/cpu/registers_x64.h"
#endif

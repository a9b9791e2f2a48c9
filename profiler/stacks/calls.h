/* Recognises call instructions from their end. */
#pragma once

#ifdef __aarch64__
#include "profiler/stacks/calls_arm64.h"
#else
#include "profiler/stacks/calls_x64.h"
#endif

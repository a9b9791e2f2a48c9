/* `stacks`: the stack of every managed thread, once or several times. */
#pragma once

#include "profiler/capture/capture.h"

extern const struct kind stacks_capture_kind;

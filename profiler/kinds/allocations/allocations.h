/* The profiler's half of the kind `allocations`. */
#pragma once

#include "profiler/capture/capture.h"

extern const struct kind allocations_capture_kind;

/* The profiler's half of the kind `allocations`. */
#pragma once

#include "profiler/kinds/kinds.h"

extern const struct kind allocations_capture_kind;

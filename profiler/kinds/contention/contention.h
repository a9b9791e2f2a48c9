/* The profiler's half of the kind `contention`. */
#pragma once

#include "profiler/kinds/kinds.h"

extern const struct kind contention_capture_kind;

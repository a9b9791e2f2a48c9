/* The profiler's half of the kind `contention`. */
#pragma once

#include "profiler/capture/capture.h"

extern const struct kind contention_capture_kind;

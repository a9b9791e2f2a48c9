/* The profiler's half of the kind `exceptions`. */
#pragma once

#include "profiler/capture/capture.h"

extern const struct kind exceptions_capture_kind;

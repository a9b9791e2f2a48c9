/* The profiler's half of the kind `exceptions`. */
#pragma once

#include "profiler/kinds/kinds.h"

extern const struct kind exceptions_capture_kind;

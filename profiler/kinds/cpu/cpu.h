/* The `cpu` kind: where the app's threads spend their time on a processor. */
#pragma once

#include "profiler/kinds/kinds.h"

extern const struct kind cpu_capture_kind;

/* The `cpu` kind: where the app's threads spend their time on a processor. */
#pragma once

#include "profiler/capture/capture.h"

extern const struct kind cpu_capture_kind;

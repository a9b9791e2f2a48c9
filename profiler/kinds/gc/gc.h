/* `gc`: one record for each collection. */
#pragma once

#include "profiler/capture/capture.h"

extern const struct kind gc_capture_kind;

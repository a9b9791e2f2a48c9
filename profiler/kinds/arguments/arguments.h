/* `arguments`: one event for each call of the chosen methods. `trace` adds each call's tree. */
#pragma once

#include "profiler/capture/capture.h"

extern const struct kind arguments_capture_kind, trace_capture_kind;

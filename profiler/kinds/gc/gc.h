/* `gc`: one record for each collection. */
#pragma once

#include "profiler/kinds/kinds.h"

extern const struct kind gc_capture_kind;

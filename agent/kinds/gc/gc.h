/* `gc`: one event for each garbage collection. */
#pragma once

#include "agent/recording/kind.h"

extern const struct kind gc_kind;

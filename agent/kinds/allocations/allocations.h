/* The agent's half of the kind `allocations`. */
#pragma once

#include "agent/recording/kind.h"

extern const struct kind allocations_kind;

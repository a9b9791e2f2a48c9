/* The agent's half of the kind `contention`. */
#pragma once

#include "agent/recording/kind.h"

extern const struct kind contention_kind;

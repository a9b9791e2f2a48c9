/* The agent's half of the kind `exceptions`. */
#pragma once

#include "agent/recording/kind.h"

extern const struct kind exceptions_kind;

/* `stacks`: a thread dump, or several, with equal stacks grouped. */
#pragma once

#include "agent/recording/kind.h"

extern const struct kind stacks_kind;

/* The `cpu` kind: a profile of the time that the app's threads spend on a processor. */
#pragma once

#include "agent/recording/kind.h"

extern const struct kind cpu_kind;

/* `trace`: an `arguments` capture of root methods, in which each call has the tree of its callees.
 */
#pragma once

#include "agent/recording/kind.h"

extern const struct kind trace_kind;

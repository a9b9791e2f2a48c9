/* Runs a capture whose request is `pending`, in the place of its own kind. Its slot in the profiler
 * only reports loads of assemblies. The methods that each load brings become a batch, and the
 * batches' results are joined. */
#pragma once

#include "agent/recording/kind.h"

/* It has only what a running capture needs. */
extern const struct kind pending_kind;

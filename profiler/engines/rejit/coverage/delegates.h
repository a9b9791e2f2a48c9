/* A delegate holds the address of a dynamic method's code, and so would go on calling old code.
 * This finds such delegates in the GC heap while the app runs, and points them at the precode. */
#pragma once

#include "profiler/engines/rejit/coverage/entry_set.h"

/* Search thread. Sets `has_caller`. Returns what kept it from finding all, if anything. */
enum obstacle delegates_repoint(const struct entry_set *set, const struct budget *budget);

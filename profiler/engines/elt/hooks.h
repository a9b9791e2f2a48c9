/* The `elt` engine: the runtime's Enter, Leave and Tailcall hooks, shown to the same captures as
 * the probes in rewritten IL. A hook holds up garbage collections, so it waits only to keep a
 * recursion from overflowing its stack. */
#pragma once

#include "profiler/shared/base/macros.h"

#include <stdbool.h>

/* Inside Initialize, after every other change to the mask: the runtime refuses those that follow.
 * No code gets a hook until hook_window.h lets it. */
MUST_USE bool hooks_install(void);

/* Makes the dynamic methods among the inliners call the probed methods: it takes their code, and
 * leads every way into that code to the new one. */
#pragma once

#include "profiler/engines/rejit/coverage/pause.h"
#include "profiler/engines/rejit/inliners/inlined_copy.h"

/* Search thread. Sets the obstacles of generated copies. It adds a copy for each dynamic method
 * that calls one of them directly, and so may move the array. */
void renewal_run(struct copies *copies, const struct budget *budget);

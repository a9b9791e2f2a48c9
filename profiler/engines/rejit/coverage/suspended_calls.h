/* A runtime-async call that waits at an `await` is on no stack, and resumes in the code that it
 * began in. This looks for such calls in the heap, and waits a little for them to return. */
#pragma once

#include "profiler/engines/rejit/coverage/pause.h"
#include "profiler/engines/rejit/inliners/inlined_copy.h"

/* Control thread. Sets `can_suspend` where the inliner, or the original, is runtime-async, or the
 * obstacle if its calls cannot be looked for. */
void suspended_calls_prepare(struct copy *copy);

/* Search thread. Sets the obstacle of each copy in whose old code a call still waits at the end. */
void suspended_calls_await(struct copies copies, const struct budget *budget);

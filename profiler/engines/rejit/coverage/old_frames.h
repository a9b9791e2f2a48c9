/* A call that is running stays in the code that it began in, and its copies of a probed method have
 * no probes. This waits a little for such calls to return. */
#pragma once

#include "profiler/engines/rejit/coverage/pause.h"
#include "profiler/engines/rejit/inliners/inlined_copy.h"

/* Search thread. Sets the obstacle of each copy whose old code is still on a stack at the end. The
 * copies must be in the order of old_frames_compare. */
void old_frames_await(struct copies copies, const struct budget *budget);

/* For qsort: by the inliner. */
int old_frames_compare(const void *a, const void *b);

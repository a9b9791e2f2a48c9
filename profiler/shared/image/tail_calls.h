/* Tells the explicit tail calls that a program may rely on from those that it cannot. F# marks
 * nearly every call before a return so, and a method with exit probes can make none.
 * The prefix `tail.` is in ECMA-335 III.2.4. */
#pragma once

#include "profiler/shared/image/il.h"
#include "profiler/shared/image/metadata.h"

/* Whether some `tail.` in `code` may be one link of an endless chain. If not, all can be left out,
 * which costs one frame each. */
bool tail_calls_are_needed(const struct metadata *md, const struct il_body *code);

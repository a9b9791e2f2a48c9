/* The points around the awaits of a runtime-async method, which the runtime suspends by itself. */
#pragma once

#include "profiler/engines/rejit/rewrite/emitter.h"

/* For each instruction of the original, what is to go before it. Free the result. NULL when out of
 * memory. */
uint8_t *await_points_find(const struct emitter *e);

/* With the label of the original's instruction `index` placed: emits the points that go there.
 * Returns the number of instructions that it has copied in doing so, which may be 0. */
uint32_t await_points_emit(struct emitter *e, const uint8_t *found, uint32_t index);

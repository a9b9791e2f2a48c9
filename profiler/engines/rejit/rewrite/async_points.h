/* The five points of an async method's MoveNext. */
#pragma once

#include "profiler/engines/rejit/rewrite/emitter.h"

/* Emits the whole body, or refuses one that does not use its builder as compilers do. */
MUST_USE bool async_points_emit(struct emitter *e, struct error *err);

/* Whether it does use the builder so. */
bool async_points_fit(const struct metadata *md, uint32_t move_next, uint32_t builder_field);

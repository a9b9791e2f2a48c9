/* The points of the request's watches, which go between the original's instructions. */
#pragma once

#include "profiler/engines/rejit/rewrite/emitter.h"

/* After emitter_begin. False when out of memory. Without watches, none of these adds anything. */
MUST_USE bool watch_points_begin(struct emitter *e);
/* Frees what that made, if anything. It is a refusal if some site had no place in the IL. */
MUST_USE bool watch_points_end(struct emitter *e, struct error *err);

/* Places the label of the original's instruction, with what belongs before and after that. */
void watch_points_place(struct emitter *e, uint32_t index);

/* If so, the original must be put in a `try`, which watch_points_emit_filter then ends. */
bool watch_points_see_throws(const struct rewrite_request *request);
void watch_points_emit_filter(struct emitter *e, uint32_t try_start);

/* The points of an ordinary method: POINT_ENTRY, alone or with POINT_RETURN and POINT_THROW. */
#pragma once

#include "profiler/engines/rejit/rewrite/emitter.h"

/* Emits the whole body, or refuses. */
MUST_USE bool call_points_emit(struct emitter *e, struct error *err);

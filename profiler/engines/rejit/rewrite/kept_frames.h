/* The IL of a hooked method: its own, but so that the JIT turns no call into a tail call. After one
 * of those the method gets no Leave hook, and its result and the rest of its time go unseen. Tail
 * calls that the IL asks for stay, since the app may depend on them. It adds no metadata. */
#pragma once

#include "profiler/engines/rejit/rewrite/rewrite.h"

/* `body` is exactly the method's. Where that needs no change or cannot be changed, the result is a
 * copy with no map. It fails only for lack of memory. */
MUST_USE bool kept_frames_rewrite(const struct metadata *md, uint32_t method, struct reader body,
                                  struct rewritten *out, struct error *err);

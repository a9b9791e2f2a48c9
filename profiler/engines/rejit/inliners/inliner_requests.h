/* Asks for a ReJIT of methods and of their inliners, but leaves alone an inliner that the JIT could
 * not compile. Control thread, while the ReJIT mask bit is held. */
#pragma once

#include "profiler/engines/rejit/inliners/inliners.h"
#include "profiler/runtime/corprof.h"

#include <stddef.h>

/* `late` gets the inliners that were compiled meanwhile, and so must be recompiled once more. */
hresult inliner_requests_send(uint32_t count, runtime_module_id *modules, uint32_t *methods,
                              struct method_defs *late);

/* How many inliners with compiled code all requests have taken along. */
extern uint32_t inliner_requests_count;

/* Adds their copies in precompiled and in compiled code, whose rows are places in `methods`. */
void inliner_requests_list_copies(const struct method_def *methods, size_t count,
                                  struct copies *copies);

/* A copy of `method` that stays in `inliner`. */
struct spared_inliner {
    struct method_def method, inliner;
    char *why; /* as compilable_check gives it, or NULL */
};

/* All that the latest request for each method has left alone. Valid until the next request. */
const struct spared_inliner *inliner_requests_spared(size_t *count);
/* One of them with this inliner, or NULL. */
const struct spared_inliner *inliner_requests_find(struct method_def inliner);

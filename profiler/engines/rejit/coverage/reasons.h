/* What users are told of calls that are out of reach. Control thread. */
#pragma once

#include "profiler/engines/rejit/inliners/inlined_copy.h"
#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

struct module;
struct patches;

/* Why the copy's method is `partial`. It must have an obstacle. */
void reasons_write_partial(struct writer *out, const struct copy *copy);
extern const char reasons_patched_meanwhile[], reasons_move_next_patched[];

/* False, with the reason, if no call of the method could be seen, or a probe would harm it.
 * Between assemblies_begin and its end. */
MUST_USE bool reasons_allow_probing(struct patches *patches, const struct module *module,
                                    uint32_t method, struct error *err);

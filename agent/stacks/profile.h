/* Writes weighted stacks for other tools: gzipped pprof, or the folded lines of flame graphs. */
#pragma once

#include "agent/methods/frame.h"
#include "agent/render/output_format.h"
#include "agent/stacks/weight.h"

struct profile;

/* `format` is FORMAT_PPROF or FORMAT_FOLDED. `capture` gives the time, and may be NULL. NULL when
 * out of memory. */
MUST_USE struct profile *profile_begin(enum output_format format, const struct weight *weights,
                                       const json_t *capture);

const struct weight *profile_weights(const struct profile *profile);

/* `frames` are innermost first, and `amounts` has one for each weight. */
void profile_add(struct profile *profile, const struct frame *frames, size_t count,
                 const uint64_t *amounts);

/* Appends the result, or fails `out` if memory ran out, and frees the profile. Accepts NULL. */
void profile_finish(struct profile *profile, struct writer *out);

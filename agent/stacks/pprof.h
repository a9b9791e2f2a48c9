/* The pprof format: one gzipped protocol buffer, as in profile.proto of github.com/google/pprof.
 * Write one through profile.h. */
#pragma once

#include "agent/methods/frame.h"
#include "agent/stacks/weight.h"
#include "agent/support/numbering.h"

/* Private. */
struct pprof {
    unsigned weight_count;
    struct writer message;
    struct numbering strings, functions, locations;
    struct writer location_ids;
};

void pprof_begin(struct pprof *pprof, const struct weight *weights, const json_t *capture);
void pprof_add(struct pprof *pprof, const struct frame *frames, size_t count,
               const uint64_t *amounts);
/* Frees it all. False if memory ran out. */
MUST_USE bool pprof_finish(struct pprof *pprof, struct writer *out);

/* Appends bytes that may stand before a profile, and add nothing to it. */
void pprof_write_filler(struct writer *out);

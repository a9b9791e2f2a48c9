/* Gives the profiler's frames their names: from metadata and PDBs, from ELF symbols, or as the
 * profiler spelled them. Only the frame table includes this. */
#pragma once

#include "agent/methods/frame.h"
#include "agent/recording/recording.h"

struct frame_names;

/* NULL when out of memory. */
MUST_USE struct frame_names *frame_names_create(struct recording *recording);
void frame_names_destroy(struct frame_names *names); /* accepts NULL */

/* The result lives until the next call. It may borrow the target's catalog. */
struct frame frame_names_describe(struct frame_names *names,
                                  const struct frame_definition *definition);
/* It borrows the catalog too. */
struct inlined_calls frame_names_between(struct frame_names *names, struct call_place caller,
                                         struct method_ref callee);

/* Gives the catalog back, and warns of modules that have no lines. */
void frame_names_end_batch(struct frame_names *names);

/* All the methods of one trace: its roots, and then their callees. A zeroed list is empty. */
#pragma once

#include "agent/kinds/arguments/probed_methods.h"
#include "agent/methods/callees.h"
#include "agent/recording/kind.h"
#include "agent/support/numbering.h"

struct traced_methods {
    struct callees found;
    uint32_t root_count;
    struct probed_methods callees; /* their names and states, from index 0 */
    struct numbering frames;       /* by index: a struct writer, as frame_encode fills it */
};

extern const struct field traced_methods_fields[];

/* Finds and names the callees that the request's `values` ask for. */
MUST_USE bool traced_methods_find(struct traced_methods *methods, const json_t *values,
                                  const struct selected_methods *roots, struct catalog *catalog,
                                  struct recording *recording, struct error *err);
void traced_methods_free(struct traced_methods *methods);

/* As frame_encode wrote it. */
struct reader traced_methods_frame(const struct traced_methods *methods, uint32_t index);

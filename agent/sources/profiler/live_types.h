/* The type definitions that a capture which starts now may come to need. The profiler defines a
 * type once for all captures, so later ones must be told again. One thread at a time. */
#pragma once

#include "profiler/shared/base/writer.h"

/* It starts zeroed. Its members are private. */
struct live_types {
    struct writer lasting, collectible, undated; /* blocks */
    uint32_t generation;                         /* of the collectible ones */
};

void live_types_free(struct live_types *types);

/* Copies a RECORD_TYPE payload, and forgets the definitions that it shows to be out of use. */
void live_types_add(struct live_types *types, struct reader payload);

void live_types_visit(const struct live_types *types,
                      void (*visit)(void *context, struct reader payload), void *context);

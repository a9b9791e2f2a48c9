/* What lies at an address, cached. An address that cannot be placed for certain is unknown, never
 * taken for its neighbour. Resolver's thread only. */
#pragma once

#include "profiler/shared/base/macros.h"
#include "profiler/stacks/addresses.h"

#include <stdbool.h>

enum place_kind {
    PLACE_UNKNOWN, /* also the runtime's stubs and thunks, which belong to no method */
    PLACE_MANAGED,
    PLACE_DYNAMIC, /* a dynamic method or an IL stub */
    PLACE_NATIVE,
};

struct place {
    /* The version of the method's code, funclets included, or the ELF file's executable segment.
     * The size is 0 where that is not known. */
    uintptr_t code_start;
    uint32_t code_size;
    uint32_t frame_id;
    enum place_kind kind;
};

/* `address` may have the marks of addresses.h. */
struct place places_find(uint64_t address);

/* The rest is the resolver's own. */

MUST_USE bool places_start(void);
void places_stop(void);
/* Code has been unloaded, so an address may come to mean something else. */
void places_forget(void);

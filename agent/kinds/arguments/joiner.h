/* Holds the entries of calls until their exits arrive, in bounded memory. A zeroed one is empty. */
#pragma once

#include "profiler/shared/wire/records.h"

enum {
    JOINER_MAX_BYTES = 16 << 20
};

struct open_call {
    struct call_entry entry;
    struct reader parts;
};

struct joiner {
    struct held_call *calls; /* oldest first */
    size_t size_bytes;
};

void joiner_free(struct joiner *joiner);

/* Copies the call. False if there is no room, or if its id is held already. */
MUST_USE bool joiner_hold(struct joiner *joiner, const struct open_call *call);

/* These give NULL for none. The result lives until joiner_forget. */
struct open_call *joiner_find(const struct joiner *joiner, uint64_t call_id);
struct open_call *joiner_oldest(const struct joiner *joiner);

void joiner_forget(struct joiner *joiner, struct open_call *call);

/* Finds what a stack leaves out between two frames, from the IL of the outer one. */
#pragma once

#include "agent/methods/catalog.h"
#include "agent/methods/method_list.h"

enum {
    INLINED_MAX_DEPTH = 8
};

struct call_place {
    struct method_ref method;
    uint32_t il_offset; /* or FRAME_NO_OFFSET */
};

struct inlined_calls {
    uint32_t count;
    struct call_place at[INLINED_MAX_DEPTH]; /* the outermost first */
    /* The caller's IL has no way to the callee but through a delegate. */
    bool is_indirect;
};

/* The calls go as far as the IL leaves one way. */
struct inlined_calls inlined_between(struct catalog *catalog, struct call_place caller,
                                     struct method_ref callee);

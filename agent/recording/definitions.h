/* What a capture's events refer to by number. Each thing is stored once, before the first event
 * that needs it, so that events can be rendered without the process. One thread at a time. */
#pragma once

#include "agent/render/type_table.h"
#include "profiler/shared/base/writer.h"

/* Stored captures hold these numbers: append only. */
enum definition_type {
    DEFINITION_CLOCK = 1, /* id 0: the i64 to add to the app's monotonic time for the wall time */
    DEFINITION_TYPE,      /* a RECORD_TYPE payload */
    DEFINITION_METHOD,    /* strings: the name, the signature and each parameter's name */
    DEFINITION_SELECTION, /* id 0: the paths of `select`, as strings */
    DEFINITION_FRAME,     /* as frame_encode writes it */
    DEFINITION_TRACED_METHOD, /* a frame too, by the index that a tree's nodes have */
    DEFINITION_COUNTER,       /* strings: its name and its unit */
    /* Only in a capture for history: */
    DEFINITION_AMOUNTS,   /* ids from 0: an array of struct timed_amount */
    DEFINITION_TREE_NODE, /* the u32 ids of its parent, which is 0 for the root, and of its frame */
    DEFINITION_THREAD,    /* a string: its name */
    DEFINITION_GROUP,     /* of exceptions: its JSON, as in a report */
};

/* A zeroed one is empty. */
struct definitions {
    struct type_table *types; /* not NULL once anything has been added */
    int64_t wall_offset_ns;
    struct definition *others;
};

void definitions_free(struct definitions *definitions);

/* The stored form. */
void definition_write(struct writer *out, enum definition_type type, uint32_t id,
                      struct reader body);
/* Copies one in its stored form. The first of a type and id stands. */
MUST_USE bool definitions_add(struct definitions *definitions, struct reader stored,
                              struct error *err);

bool definitions_has(const struct definitions *definitions, enum definition_type type, uint32_t id);
/* Not for clocks and types. The reader has failed if there is none. */
struct reader definitions_find(const struct definitions *definitions, enum definition_type type,
                               uint32_t id);

/* The wall time of a moment on the app's monotonic clock. */
int64_t definitions_wall_ns(const struct definitions *definitions, int64_t app_ns);

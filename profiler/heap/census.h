/* What the marker finds: the live objects, summed by type and by their shortest way from a root. It
 * lies in shared memory, so that a copy of the process can fill it in. */
#pragma once

#include "profiler/heap/findings.h"

#include <stdbool.h>

enum {
    CENSUS_MAX_TYPES = 1 << 16,
    CENSUS_MAX_NODES = 1 << 21,
};

#define CENSUS_NONE UINT32_MAX
/* In place of an offset, for the link from a dependent handle's key to its value. */
#define CENSUS_ATTACHED 1

struct census_type {
    class_id id;
    uint32_t flags, base_bytes; /* as in its MethodTable */
    uint64_t count, bytes;
    bool is_ignored;  /* the visitor has seen enough of it */
    bool is_searched; /* for the secrets that it holds, so it is visited even then */

    /* The visitor's own. */
    bool is_wanted;
    bool is_holder; /* of a wanted object */
    bool is_judged; /* what it holds as a secret is hidden */
};

/* The nodes of a path take turns. A link is a root or a field, and has no objects of its own. Its
 * children are the objects that it leads to, by type. A node comes after its parent. */
struct census_node {
    uint32_t parent; /* CENSUS_NONE for a root */
    uint32_t label;  /* an enum root_label; a field's offset, or 0 in an array; a type's index */
    uint16_t depth;  /* odd for objects */
    bool is_hidden;  /* its objects were given to marker_hide */
    uint8_t demand;  /* the visitor's own: how many of their holders matter to it */
    uint32_t count;
    uint64_t bytes;
};

/* Objects that were reached by this link are counted at this earlier node, as a repeat. */
struct census_fold {
    uint32_t link, node;
};

enum census_end {
    CENSUS_UNFINISHED,
    CENSUS_DONE,
    CENSUS_OUT_OF_TIME,
    CENSUS_OUT_OF_ROOM,
    CENSUS_HAS_SEGMENTS, /* the collector is that of libclrgc.so */
    CENSUS_HAS_NO_MAPS,
    CENSUS_UNFAMILIAR, /* a sure reference led to no object */
};

struct census {
    enum census_end end;
    uint32_t type_count, node_count, fold_count;
    uint64_t bytes, stack_bytes;
    bool has_left_out; /* objects that may be alive */
    struct findings findings;
    struct census_type types[CENSUS_MAX_TYPES];
    struct census_node nodes[CENSUS_MAX_NODES];
    struct census_fold folds[CENSUS_MAX_NODES];
};

/* Follows every reference from the roots, breadth first, so that each object is counted once, under
 * its shortest path. It changes nothing of the app's and calls no malloc, so it runs alike in a
 * pause and in a copy of the process. */
#pragma once

#include "profiler/heap/census.h"
#include "profiler/heap/roots.h"

struct marker;

struct live_object {
    uintptr_t address;
    size_t size;
    struct census_type *type; /* whose count includes it */
    uint32_t node;
    bool is_sure; /* otherwise only a stack leads to it, and it may hold anything */
    struct marker *marker;
};

/* Runs where the marker does, so it calls no malloc. */
struct census_visitor {
    void (*visit)(void *context, const struct live_object *object);
    /* Optional: once all are marked, it is called again for as long as it returns true. */
    bool (*conclude)(void *context);
    /* Optional: after each census, in the app itself. */
    void (*learn)(void *context);
    void *context;
    bool needs_secret_roots;
    uint64_t own_bytes; /* what it has mapped and touched */
};

struct marking {
    const struct census_visitor *visitor; /* or NULL */
    const struct roots *roots;
    struct census *census; /* zeroed; its `end` is set last */
    bool is_in_copy;
    uint32_t collectible_flag; /* METHOD_TABLE_IS_COLLECTIBLE */
    int64_t deadline_ns;
    uint64_t max_bytes; /* of its own memory */
    const _Atomic bool *is_cancelled;
};

void marker_run(const struct marking *marking);

/* For a visitor. */

/* For each pass of a long loop. False once a limit is reached. */
bool marker_goes_on(struct marker *marker);
/* If the object is yet to be counted, as those are that the visited one was first to lead to, its
 * node will say `is_hidden`. An address that is no object's does no harm. */
void marker_hide(struct marker *marker, uintptr_t object);
/* The same for each word in a part of the visited object, or of one that it leads to. */
void marker_hide_within(struct marker *marker, uintptr_t start, size_t size);

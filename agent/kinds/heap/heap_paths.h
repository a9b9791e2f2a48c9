/* Turns the profiler's paths, which have a step for every object, into those that people read. A
 * collection's own arrays and nodes are one step there. A zeroed one is empty. */
#pragma once

#include "agent/support/numbering.h"
#include "profiler/shared/wire/heap.h"

#include <jansson.h>

struct heap_type {
    uint64_t bytes, count; /* the weight comes first, for numbering_by_weight */
};

/* The objects of one type at the end of one path. */
struct heap_share {
    uint64_t bytes, count;
    uint32_t step; /* the last; NUMBERING_NONE for no path at all */
    uint32_t type; /* NUMBERING_NONE for those in ways too light to be told apart */
};

struct sent_path {
    uint32_t step, type;
    bool is_innard; /* its objects belong to the collection that the last step names */
};

struct heap_paths {
    struct numbering types;  /* struct heap_type, by the name and its final zero */
    struct numbering shares; /* struct heap_share */
    uint64_t count, bytes;

    struct numbering texts, steps;
    struct VECTOR(uint32_t) sent_types, sent_names;
    struct VECTOR(struct sent_path) sent_paths;
    struct writer scratch;
};

void heap_paths_free(struct heap_paths *paths);

/* Takes a RECORD_HEAP_ITEMS. False if it is malformed, or there is no room for it. */
MUST_USE bool heap_paths_take(struct heap_paths *paths, struct reader items);

const char *heap_paths_type_name(const struct heap_paths *paths, uint32_t type);
/* Gives a step's text, and moves on to the step before it, or NUMBERING_NONE. */
const char *heap_paths_step_back(const struct heap_paths *paths, uint32_t *step);
/* The texts from the root up to this step. NULL when out of memory. */
json_t *heap_paths_json(const struct heap_paths *paths, uint32_t step);

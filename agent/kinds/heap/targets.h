/* Turns the patterns of `objects` and `statics` into types and fields. The app's own code is
 * searched first, and the framework only if that has no match. */
#pragma once

#include "agent/recording/kind.h"
#include "profiler/shared/base/arena.h"
#include "profiler/shared/wire/heap.h"

/* A zeroed one is empty. */
struct heap_targets {
    struct writer sent;                     /* for heap_request.targets */
    struct VECTOR(struct method_ref) roots; /* the same, for conditions */
    struct VECTOR(const char *) names;      /* of fields, as "Shop.Cache.Entries" */
    struct arena arena;
    bool has_type_arguments; /* which nothing has checked */
};

void heap_targets_free(struct heap_targets *targets);

/* Each reads its field of `values`, then compiles `when` and `select` and writes the request. */
MUST_USE bool heap_targets_request_objects(struct heap_targets *targets, const json_t *values,
                                           struct recording *recording,
                                           struct heap_request settings, struct writer *request,
                                           struct error *err);
MUST_USE bool heap_targets_request_statics(struct heap_targets *targets, const json_t *values,
                                           struct recording *recording,
                                           struct heap_request settings, struct writer *request,
                                           struct error *err);

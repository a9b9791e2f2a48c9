/* Finds the few methods of a module that a pattern such as Checkout.Total can match, so that a long
 * list of patterns does not cost a scan of the module for each. */
#pragma once

#include "agent/methods/pattern.h"
#include "profiler/shared/image/metadata.h"

enum {
    METHOD_INDEX_AFTER_SCANS = 16 /* which take about as long as making it */
};

/* Zeroed, it is empty. It makes itself once the module has been asked about that often. */
struct method_index {
    uint32_t scan_count;
    struct writer entries; /* u64, sorted: the hash of a qualifier, then a method's token */
};

void method_index_free(struct method_index *index);

struct method_candidates {
    const uint64_t *next, *end; /* the low half of each is a token; they ascend */
};

/* False if the caller has to try every method. */
bool method_index_find(struct method_index *index, const struct metadata *md,
                       const struct pattern *pattern, struct method_candidates *out);

/* What a stack weighs in one kind of report. */
#pragma once

#include "profiler/shared/base/writer.h"

enum {
    MAX_WEIGHTS = 2
};

enum weight_unit {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_BYTES,
};

/* A list of them has at most MAX_WEIGHTS, and ends with one that has no name. The first is what is
 * sorted by, and what text and folded stacks show. */
struct weight {
    const char *name;      /* the JSON member for a node and its callees: "total_ns" */
    const char *self_name; /* optional: the one for the node alone */
    const char *type;      /* in pprof: "cpu", "alloc_space", "delay" */
    enum weight_unit unit;
};

static inline unsigned weights_count(const struct weight *weights)
{
    unsigned count = 0;
    while (count < MAX_WEIGHTS && weights[count].name)
        count++;
    return count;
}

/* An amount in its unit: "1,024", "12.3 ms", "4.50 MB". */
void weight_write_text(struct writer *out, enum weight_unit unit, uint64_t amount);
/* The two columns with which each line of a tree starts: "  96.3%    5.32 MB  ". */
void weight_write_share(struct writer *out, enum weight_unit unit, uint64_t amount, uint64_t total);

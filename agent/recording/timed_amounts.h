/* When things were counted, for kinds whose report sums up more than their events hold. A capture
 * for history stores these, so that a report can be made of any stretch of it. */
#pragma once

#include "agent/recording/definitions.h"

/* Wall times. It holds its start, and not its end. */
struct period {
    int64_t from_ns, to_ns;
};

static inline bool period_holds(struct period period, int64_t wall_ns)
{
    return wall_ns >= period.from_ns && wall_ns < period.to_ns;
}

/* Stored as it is. The kind decides what `key` and `detail` stand for. */
struct timed_amount {
    int64_t wall_ns;
    uint32_t key, detail;
    uint64_t amount;
};

/* For a record that has no time of its own: about when the app wrote it. */
int64_t timed_amounts_recent_ns(void);

/* Appends to an array of them, or adds to a like one of nearly the same time. */
void timed_amounts_add(struct writer *amounts, struct timed_amount more);

/* Reads those of one period from a capture's DEFINITION_AMOUNTS. Leave the rest zero. */
struct timed_amounts {
    const struct definitions *definitions;
    struct period period;

    uint32_t next_id;
    struct reader block;
};

bool timed_amounts_next(struct timed_amounts *amounts, struct timed_amount *out);

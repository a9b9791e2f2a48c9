/* Numbers distinct byte strings from 0, in the order in which they are first seen. Each has a value
 * of a fixed size, zeroed at first, that never moves. */
#pragma once

#include "profiler/shared/base/vector.h"
#include "profiler/shared/base/writer.h"

#define NUMBERING_NONE UINT32_MAX

/* Zeroed but for `value_bytes`, it is empty. */
struct numbering {
    size_t value_bytes;
    uint32_t count;
    size_t used_bytes; /* about all that it has allocated */
    bool failed;       /* memory ran out at some time */

    struct numbered *by_key;
    struct VECTOR(struct numbered *) by_number;
};

void numbering_free(struct numbering *numbering);

/* Each gives NUMBERING_NONE if there is no such key, or no memory for it. */
uint32_t numbering_find(const struct numbering *numbering, struct reader key);
uint32_t numbering_add(struct numbering *numbering, struct reader key);
/* Once there are `most` keys, it only finds. */
uint32_t numbering_add_within(struct numbering *numbering, struct reader key, uint32_t most);

/* `number` is below the count. Both are aligned for any scalar. */
struct reader numbering_key(const struct numbering *numbering, uint32_t number);
void *numbering_value(const struct numbering *numbering, uint32_t number);

/* All the numbers, for values that begin with a u64 weight: heaviest first, and equals in order.
 * The caller frees them. NULL when out of memory. */
MUST_USE uint32_t *numbering_by_weight(const struct numbering *numbering);

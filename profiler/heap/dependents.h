/* The dependent handles by their keys, so that what a ConditionalWeakTable attaches to an object is
 * counted under that object. Nothing here calls malloc. A zeroed one is empty. */
#pragma once

#include "profiler/shared/base/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dependent {
    uintptr_t key, value;
};

struct dependents {
    struct dependent *cells;
    size_t count, capacity;
    int64_t deadline_ns;
    bool is_late;
    uint64_t classes[256]; /* a bit for each key's class, which rules most objects out */
};

/* In a pause, or in a copy made in one. False when out of memory or time. */
MUST_USE bool dependents_open(struct dependents *all, uint64_t max_bytes, int64_t deadline_ns);
void dependents_close(struct dependents *all);

static inline size_t dependents_hash(uintptr_t address)
{
    return address * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static inline bool dependents_may_have(const struct dependents *all, uintptr_t type)
{
    size_t bit = dependents_hash(type) % (64 * COUNT_OF(all->classes));
    return all->classes[bit / 64] >> bit % 64 & 1;
}

/* Start `*at` at the key's hash. 0 once it has no further value. */
uintptr_t dependents_next(const struct dependents *all, uintptr_t key, size_t *at);

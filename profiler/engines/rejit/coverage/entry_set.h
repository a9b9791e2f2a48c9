/* The addresses by which some dynamic methods are entered: their old codes and their precodes. */
#pragma once

#include "profiler/engines/rejit/coverage/generated.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/base/writer.h"

enum {
    ENTRY_FILTER_BITS = 1 << 16
};

struct entry_point {
    uintptr_t address;
    struct generated *generated;
};

struct entry_set {
    struct VECTOR(struct entry_point) entries; /* by address */
    uintptr_t lowest, extent;
    uint8_t filter[ENTRY_FILTER_BITS / 8];
};

/* Takes the copies that have a `generated`. NULL when out of memory. */
MUST_USE struct entry_set *entry_set_create(struct copies copies);
void entry_set_destroy(struct entry_set *set); /* accepts NULL */

/* NULL unless the address is in the set. */
struct generated *entry_set_find(const struct entry_set *set, uintptr_t address);
/* Quickly passes over words that are not in the set. Returns the index of the first from `from` on
 * that may be, or `count`. */
size_t entry_set_skip(const struct entry_set *set, const uintptr_t *words, size_t from,
                      size_t count);

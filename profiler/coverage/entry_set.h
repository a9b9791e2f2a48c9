/* The addresses by which some dynamic methods are entered: their old codes and their precodes. */
#pragma once

#include "profiler/base/writer.h"
#include "profiler/coverage/generated.h"

enum {
    ENTRY_FILTER_BITS = 1 << 16
};

struct entry_point {
    uintptr_t address;
    struct generated *generated;
};

struct entry_set {
    struct writer entries; /* struct entry_point, by address */
    uintptr_t lowest, extent;
    uint8_t filter[ENTRY_FILTER_BITS / 8];
};

/* Takes the copies that have a `generated`. NULL when out of memory. */
MUST_USE struct entry_set *entry_set_create(struct copies copies);
void entry_set_destroy(struct entry_set *set); /* accepts NULL */

/* NULL unless the address is in the set. */
struct generated *entry_set_find(const struct entry_set *set, uintptr_t address);

static inline size_t entry_filter_bit(uintptr_t address)
{
    return (address >> 3 ^ address >> 19) % ENTRY_FILTER_BITS;
}

/* Quickly rules out nearly all other words. */
static inline bool entry_set_may_hold(const struct entry_set *set, uintptr_t word)
{
    return word - set->lowest <= set->extent &&
           set->filter[entry_filter_bit(word) / 8] >> entry_filter_bit(word) % 8 & 1;
}

/* The array of entries that Dictionary and HashSet both keep, with removed ones among the rest. */
#pragma once

#include "profiler/values/reading/items.h"

#define HASH_ENTRIES_PARTS                                                                         \
    {                                                                                              \
        {"_entries", FIELD_REFERENCE}, {"_count", FIELD_INT32}, {"_freeCount", FIELD_INT32},       \
            {"_comparer", FIELD_REFERENCE},                                                        \
    }

enum {
    HASH_ENTRIES_ARRAY,
    HASH_ENTRIES_USED,
    HASH_ENTRIES_REMOVED,
    HASH_ENTRIES_COMPARER,
};

bool hash_entries_begin(struct reading *reading, struct value table, struct items *out,
                        items_next_function *next);

items_next_function hash_entries_next_of_set, hash_entries_next_of_dictionary;

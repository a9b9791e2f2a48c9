/* Remembers the keys of one JSON object, so that a second use of one is noticed. It keeps only a
 * 64-bit hash of each. Start with a zeroed set, and do not move it. */
#pragma once

#include "profiler/shared/base/reader.h"

struct key_set {
    size_t count, heap_slot_count;
    uint64_t *heap_slots;
    uint64_t first_slots[16];
};

/* True if the key is new. When memory runs out no key is, since renaming one loses nothing. */
bool key_set_add(struct key_set *set, struct reader key);
void key_set_free(struct key_set *set);

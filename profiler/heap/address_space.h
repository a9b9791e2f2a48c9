/* What the marker may read where an address is only a guess. Nothing here calls malloc. */
#pragma once

#include "profiler/os/mappings.h"

struct address_space;

/* Lists the mappings. In a copy of the process they cannot change, so the list is check enough. In
 * the app itself another thread may unmap at any time, so each read goes through the kernel.
 * One at a time. NULL when out of memory. */
MUST_USE struct address_space *address_space_open(bool is_copy);
void address_space_close(struct address_space *space); /* accepts NULL */

/* The range that the collector has committed, given an address in it. It is empty if the heap has
 * no one range. */
struct span address_space_heap(const struct address_space *space, uintptr_t inside);
/* The readable mapping that holds the address, or an empty span. */
struct span address_space_mapping(struct address_space *space, uintptr_t address);
bool address_space_has(struct address_space *space, uintptr_t address, size_t size);

/* 0 if it cannot be read. */
uintptr_t address_space_word(struct address_space *space, uintptr_t address);

/* A set of methods that keeps the order in which they were added. Start with a zeroed one. */
#pragma once

#include "profiler/shared/wire/arguments.h"

struct method_list {
    struct method_ref *at;
    size_t count;
    bool failed;     /* out of memory; it sticks */
    uint32_t *slots; /* a hash table of positions in `at`, from 1; twice its capacity */
    size_t capacity;
};

/* False if it was there already. */
bool method_list_add(struct method_list *list, struct method_ref method);
bool method_list_has(const struct method_list *list, struct method_ref method);
/* Leaves an empty list that can be used again. */
void method_list_free(struct method_list *list);

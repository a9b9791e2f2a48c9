/* Hands out the numbers below a limit, with no lock. The one returned last is handed out first, so
 * that the memory which the numbers index stays warm and mostly untouched. Any thread. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define POOL_NONE UINT32_MAX

/* Zero but for `capacity` and `links`, which has that many zeroed elements. */
struct pool {
    /* The top free number plus one, under a count of changes that defeats the ABA problem. */
    _Atomic uint64_t free_top;
    _Atomic uint32_t used_count; /* no number from here on has been handed out yet */
    uint32_t capacity;
    _Atomic uint32_t *links;
};

/* POOL_NONE when all are taken. */
uint32_t pool_take(struct pool *pool);
void pool_give(struct pool *pool, uint32_t number);

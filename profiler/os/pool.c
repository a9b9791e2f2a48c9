#include "profiler/os/pool.h"

#include <stdbool.h>

static bool replace_top(struct pool *pool, uint64_t *top, uint32_t link)
{
    return atomic_compare_exchange_weak(&pool->free_top, top, ((*top >> 32) + 1) << 32 | link);
}

uint32_t pool_take(struct pool *pool)
{
    for (uint64_t top = pool->free_top; (uint32_t)top != 0;) {
        uint32_t number = (uint32_t)top - 1;
        if (replace_top(pool, &top,
                        atomic_load_explicit(&pool->links[number], memory_order_relaxed)))
            return number;
    }
    for (uint32_t used = pool->used_count; used < pool->capacity;)
        if (atomic_compare_exchange_weak(&pool->used_count, &used, used + 1))
            return used;
    return POOL_NONE;
}

void pool_give(struct pool *pool, uint32_t number)
{
    uint64_t top = pool->free_top;
    do {
        atomic_store_explicit(&pool->links[number], (uint32_t)top, memory_order_relaxed);
    } while (!replace_top(pool, &top, number + 1));
}

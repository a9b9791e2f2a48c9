#include "profiler/calls/invocations.h"

#include "profiler/os/pool.h"
#include "profiler/runtime/app_threads.h"
#include "profiler/values/values.h"

enum {
    SUSPENDED_COUNT = 2 * INVOCATION_COUNT,
    /* A key lies this near to its place, so that a search ends with no need for tombstones. */
    SEARCH_WINDOW = 32,
    /* So many threads may each keep one, which spares most calls two locked instructions. */
    MAX_SPARES = 256,
};

static struct invocation invocations[INVOCATION_COUNT];
static _Atomic uint32_t links[INVOCATION_COUNT];
static struct pool pool = {.capacity = INVOCATION_COUNT, .links = links};

/* Ids, or 0. Whoever swaps an id for 0 owns that invocation, and those that wait behind it. */
static _Atomic uint64_t suspended[SUSPENDED_COUNT];
_Atomic uint16_t invocations_waiting_counts[TASK_FILTER_SIZE];

static struct invocation *take(void)
{
    struct app_thread *thread = app_thread_hinted();
    struct invocation *spare = thread ? thread->spare_invocation : NULL;
    if (spare) {
        thread->spare_invocation = NULL;
        return spare;
    }
    uint32_t index = pool_take(&pool);
    return index == POOL_NONE ? NULL : &invocations[index];
}

struct invocation *invocation_open(const struct method_context *method)
{
    struct invocation *invocation = take();
    if (!invocation)
        return NULL;
    uint32_t index = (uint32_t)(invocation - invocations);
    invocation->generation = invocation->generation == UINT32_MAX ? 1 : invocation->generation + 1;
    invocation->end = (struct call_time){0};
    invocation->suspending = invocation->is_waiting = false;
    invocation->naming = NAMING_SECRET;
    invocation->was_reentered = false;
    invocation->next_waiting = 0;
    invocation->exception_count = 0;
    atomic_store_explicit(&invocation->slots, 0, memory_order_relaxed);
    atomic_store_explicit(&invocation->method, method, memory_order_relaxed);
    atomic_store_explicit(&invocation->id, (uint64_t)invocation->generation << 32 | index,
                          memory_order_relaxed);
    return invocation;
}

void invocation_close(struct invocation *invocation)
{
    atomic_store_explicit(&invocation->id, 0, memory_order_relaxed);
    struct app_thread *thread = app_thread_hinted();
    if (thread && !thread->spare_invocation && thread->number < MAX_SPARES)
        thread->spare_invocation = invocation;
    else
        pool_give(&pool, (uint32_t)(invocation - invocations));
}

struct invocation *invocation_from_id(uint64_t id)
{
    struct invocation *invocation = &invocations[invocation_index(id)];
    return id != 0 && invocation->id == id ? invocation : NULL;
}

struct invocation *invocation_from_tag(uint32_t tag)
{
    struct invocation *invocation = &invocations[invocation_index(tag)];
    return tag != 0 && invocation_tag(invocation) == tag ? invocation : NULL;
}

uint32_t invocations_used_count(void)
{
    return pool.used_count;
}

/* Task ids count up, and doubling them leaves every other place for a collision. */
static _Atomic uint64_t *place_of(uint64_t key, uint32_t distance)
{
    return &suspended[(key * 2 + distance) % SUSPENDED_COUNT];
}

bool invocation_suspend(struct invocation *invocation, uint64_t key)
{
    invocation->key = key;
    for (uint32_t distance = 0; distance < SEARCH_WINDOW; distance++) {
        uint64_t empty = 0;
        if (atomic_compare_exchange_strong(place_of(key, distance), &empty, invocation->id))
            return true;
    }
    return false;
}

static struct invocation *find(const struct method_context *method, uint64_t key, bool takes_it)
{
    for (uint32_t distance = 0; distance < SEARCH_WINDOW; distance++) {
        uint64_t id = *place_of(key, distance);
        struct invocation *invocation = &invocations[invocation_index(id)];
        if (id != 0 && invocation->key == key && invocation->method == method &&
            (!takes_it || atomic_compare_exchange_strong(place_of(key, distance), &id, 0)))
            return invocation;
    }
    return NULL;
}

struct invocation *invocation_resume(const struct method_context *method, uint64_t key)
{
    return find(method, key, true);
}

struct invocation *invocation_find_suspended(const struct method_context *method, uint64_t key)
{
    return find(method, key, false);
}

void invocation_release(struct invocation *invocation)
{
    invocation->released_id = invocation->id;
}

struct invocation *invocation_claim(uint64_t id)
{
    struct invocation *invocation = &invocations[invocation_index(id)];
    return id != 0 && atomic_compare_exchange_strong(&invocation->released_id, &id, 0) ? invocation
                                                                                       : NULL;
}

static _Atomic uint16_t *count_of(uint64_t key)
{
    return &invocations_waiting_counts[key % TASK_FILTER_SIZE];
}

/* Puts `replacement` in place of the first of the calls that wait under the key, and returns that
 * call's id. `replacement` may be NULL. */
static uint64_t replace_waiting(uint64_t key, struct invocation *replacement)
{
    for (uint32_t distance = 0; distance < SEARCH_WINDOW; distance++) {
        _Atomic uint64_t *place = place_of(key, distance);
        for (uint64_t id = *place; id != 0 && invocations[invocation_index(id)].key == key;) {
            if (replacement)
                replacement->next_waiting = id;
            if (atomic_compare_exchange_weak(place, &id, replacement ? replacement->id : 0))
                return id;
        }
    }
    return 0;
}

bool invocation_wait_for(struct invocation *invocation, uint64_t key)
{
    invocation->key = key;
    invocation->is_waiting = true;
    if ((*count_of(key))++ > 0 && replace_waiting(key, invocation) != 0)
        return true;
    invocation->next_waiting = 0;
    if (invocation_suspend(invocation, key))
        return true;
    --*count_of(key);
    invocation->is_waiting = false;
    return false;
}

/* Two threads that begin to wait at once may each start a list. */
uint64_t invocations_take_waiting(uint64_t key)
{
    uint64_t earliest = 0;
    for (uint64_t id; invocations_may_wait_for(key) && (id = replace_waiting(key, NULL)) != 0;) {
        for (struct invocation *invocation; (invocation = invocation_from_id(id));) {
            id = invocation->next_waiting;
            invocation->next_waiting = earliest;
            earliest = invocation->id;
            --*count_of(key);
        }
    }
    return earliest;
}

/* The list may be taken meanwhile, and then what this reads of it means nothing. */
static bool is_unwanted(uint64_t id)
{
    const struct invocation *invocation = invocation_from_id(id);
    for (uint32_t i = 0; invocation && invocation->slots == 0 && i < INVOCATION_COUNT; i++)
        invocation = invocation_from_id(invocation->next_waiting);
    return !invocation;
}

static void close_list(uint64_t id)
{
    for (struct invocation *invocation; (invocation = invocation_from_id(id));) {
        id = invocation->next_waiting;
        if (invocation->is_waiting)
            --*count_of(invocation->key);
        invocation_close(invocation);
    }
}

void invocations_forget_slot(uint8_t slot)
{
    bool any_open = false;
    for (uint32_t index = 0; index < pool.used_count; index++) {
        invocations[index].slots &= ~(UINT32_C(1) << slot);
        any_open = any_open || invocations[index].id != 0;
    }
    if (!any_open)
        return;
    /* A probe that saw the bit may be about to suspend its call. Later ones close it instead. */
    app_threads_wait_for_probes();
    for (uint32_t index = 0; index < pool.used_count; index++) {
        uint64_t id = invocations[index].released_id;
        if (invocations[index].slots == 0 && invocation_claim(id))
            invocation_close(&invocations[index]);
    }
    for (size_t place = 0; place < SUSPENDED_COUNT; place++) {
        uint64_t id = suspended[place];
        if (id != 0 && is_unwanted(id) && atomic_compare_exchange_strong(&suspended[place], &id, 0))
            close_list(id);
    }
}

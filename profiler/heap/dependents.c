#include "profiler/heap/dependents.h"

#include "profiler/os/pages.h"
#include "profiler/runtime/internals/handle_tables.h"
#include "profiler/shared/base/clock.h"

enum {
    HANDLES_PER_LOOK = 4096
};

static void count(void *context, enum handle_type type, uintptr_t key, uintptr_t value)
{
    (void)type, (void)key, (void)value;
    ((struct dependents *)context)->capacity += 2;
}

/* Native code may make a handle even in a pause. */
static void add(void *context, enum handle_type type, uintptr_t key, uintptr_t value)
{
    (void)type;
    struct dependents *all = context;
    if (all->count % HANDLES_PER_LOOK == 0 && !all->is_late)
        all->is_late = clock_monotonic_ns() > all->deadline_ns;
    if (!value || all->count + 1 == all->capacity || all->is_late)
        return;
    size_t at = dependents_hash(key);
    while (all->cells[at % all->capacity].key)
        at++;
    all->cells[at % all->capacity] = (struct dependent){key, value};
    all->count++;
    size_t bit = dependents_hash(*(const uintptr_t *)key & ~(sizeof key - 1)) %
                 (64 * COUNT_OF(all->classes));
    all->classes[bit / 64] |= UINT64_C(1) << bit % 64;
}

bool dependents_open(struct dependents *all, uint64_t max_bytes, int64_t deadline_ns)
{
    all->capacity = 256;
    all->deadline_ns = deadline_ns;
    handle_tables_visit(HANDLE_DEPENDENT, count, all);
    size_t bytes = all->capacity * sizeof *all->cells;
    all->cells = bytes <= max_bytes ? pages_map(bytes) : NULL;
    if (all->cells)
        handle_tables_visit(HANDLE_DEPENDENT, add, all);
    return all->cells && !all->is_late;
}

void dependents_close(struct dependents *all)
{
    pages_unmap(all->cells, all->capacity * sizeof *all->cells);
}

uintptr_t dependents_next(const struct dependents *all, uintptr_t key, size_t *at)
{
    for (;;) {
        const struct dependent *cell = &all->cells[(*at)++ % all->capacity];
        if (!cell->key || cell->key == key)
            return cell->value;
    }
}

#include "profiler/stacks/all_threads.h"

#include "profiler/os/pages.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/stacks.h"
#include "profiler/stacks/snapshot.h"
#include "profiler/stacks/thread_names.h"

enum {
    MAX_THREADS = 32768,
    /* This bounds the pause as well. Once they are used up, each further stack is short. */
    SHARED_FRAMES = 1 << 20,
    SHORT_STACK_FRAMES = 16,
};

/* Only the pages that are used become resident. */
struct storage {
    struct all_threads all;
    size_t address_count, unit_count;
    struct thread_copy threads[MAX_THREADS];
    uint64_t addresses[SHARED_FRAMES + (size_t)MAX_THREADS * SHORT_STACK_FRAMES];
    uint16_t units[(size_t)MAX_THREADS * THREAD_NAME_MAX_UNITS];
};

struct all_threads *all_threads_create(void)
{
    struct storage *storage = pages_map(sizeof *storage);
    if (!storage)
        return NULL;
    storage->all.at = storage->threads;
    return &storage->all;
}

void all_threads_destroy(struct all_threads *all)
{
    pages_unmap(all, sizeof(struct storage));
}

static void copy_thread(struct storage *storage, runtime_thread_id thread)
{
    uint32_t os_id = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetThreadInfo, thread, &os_id)) || os_id == 0)
        return;
    if (storage->all.count == MAX_THREADS) {
        storage->all.missed_count++;
        return;
    }
    size_t shared_left = SHARED_FRAMES - MIN_OF(storage->address_count, SHARED_FRAMES);
    struct addresses stack =
        snapshot_of_thread(thread, storage->addresses + storage->address_count,
                           MIN_OF(MAX_OF(shared_left, SHORT_STACK_FRAMES), STACK_MAX_FRAMES));
    uint16_t *name = storage->units + storage->unit_count;
    size_t unit_count = thread_names_copy(thread, name);
    storage->address_count += stack.count;
    storage->unit_count += unit_count;
    storage->threads[storage->all.count++] = (struct thread_copy){
        os_id, stack, reader_of(name, unit_count * sizeof *name), lock_waits_managed_id(thread),
        storage->all.has_waits && stack.count > 0 ? lock_waits_of(thread) : (struct lock_wait){0}};
}

/* No thread can be destroyed while the runtime is suspended. */
static void copy_threads(struct storage *storage)
{
    struct thread_enum *threads = NULL;
    if (!hr_succeeded(RUNTIME_CALL(EnumThreads, &threads)))
        return;
    runtime_thread_id thread;
    uint32_t fetched = 0;
    while (hr_succeeded(threads->vtbl->Next(threads, 1, &thread, &fetched)) && fetched == 1)
        copy_thread(storage, thread);
    com_release(threads);
}

bool all_threads_copy(struct all_threads *all)
{
    struct storage *storage = (struct storage *)all;
    storage->address_count = storage->unit_count = 0;
    all->count = all->missed_count = 0;
    all->has_names = thread_names_prepare();
    all->has_waits = lock_waits_prepare();
    all->time_ns = clock_monotonic_ns();
    if (!runtime_suspend())
        return false;
    copy_threads(storage);
    runtime_resume();
    all->pause_ns = clock_monotonic_ns() - all->time_ns;
    return true;
}

#include "profiler/stacks/snapshot.h"

#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"

#include <sched.h>

#define HR_NOT_IMPLEMENTED ((hresult)0x80004001)
#define HR_SNAPSHOT_UNSAFE ((hresult)0x80131360)

enum {
    LEAST_TRIES = 3
};

struct walk {
    uint64_t *storage;
    size_t count, room;
};

static hresult take_frame(function_id function, uintptr_t address, uintptr_t frame_info,
                          uint32_t context_size, const void *context, void *data)
{
    (void)frame_info, (void)context_size, (void)context;
    struct walk *walk = data;
    /* No function stands for a run of native frames. */
    if (!function)
        return HR_OK;
    if (walk->count == walk->room)
        return HR_FAIL;
    walk->storage[walk->count++] = address;
    return HR_OK;
}

/* The runtime refuses while another thread is walking or hijacking this one, and during the moment
 * in which a thread that leaves native code finds out that it must stop. */
static hresult walk_with_retries(runtime_thread_id thread, struct walk *walk, int64_t timeout_ns)
{
    int64_t deadline_ns = 0;
    for (int tries = 1;; tries++) {
        hresult result = RUNTIME_CALL(DoStackSnapshot, thread, take_frame, 0, walk, NULL, 0);
        if (walk->count > 0 || (result != HR_SNAPSHOT_UNSAFE && result != HR_NOT_IMPLEMENTED))
            return result;
        if (tries == 1)
            deadline_ns = clock_monotonic_ns() + timeout_ns;
        if (tries >= LEAST_TRIES && clock_monotonic_ns() >= deadline_ns)
            return result;
        sched_yield();
    }
}

static struct addresses take(runtime_thread_id thread, struct walk walk, int64_t timeout_ns)
{
    hresult result = walk_with_retries(thread, &walk, timeout_ns);
    /* HR_FAIL is also the answer for a thread with no managed frames. */
    if (hr_succeeded(result) || (result == HR_FAIL && walk.count == 0))
        return (struct addresses){walk.storage, walk.count};
    size_t kept = MIN_OF(walk.count, walk.room - 1);
    walk.storage[kept] = walk.count > 0 ? ADDRESS_CUT : ADDRESS_UNKNOWN;
    return (struct addresses){walk.storage, kept + 1};
}

struct addresses snapshot_of_thread(runtime_thread_id thread, uint64_t *storage, size_t room)
{
    return take(thread, (struct walk){.storage = storage, .room = room}, 0);
}

struct addresses snapshot_of_this_thread(struct snapshot *snapshot)
{
    return snapshot_of_thread(0, snapshot->storage, COUNT_OF(snapshot->storage));
}

struct addresses snapshot_of_this_thread_within(struct snapshot *snapshot, int timeout_ms)
{
    return take(0, (struct walk){.storage = snapshot->storage, .room = SNAPSHOT_MAX_FRAMES},
                timeout_ms * NS_PER_MS);
}

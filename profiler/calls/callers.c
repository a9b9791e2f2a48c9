#include "profiler/calls/callers.h"

#include "profiler/calls/overhead.h"
#include "profiler/shared/base/clock.h"
#include "profiler/stacks/resolver.h"
#include "profiler/stacks/snapshot.h"

enum {
    REMEMBERED_KEYS = 16384,
    LONGEST_WALK_NS = 200 * NS_PER_US, /* one that takes longer has waited, or was preempted */
};

/* One that is overwritten is just sent again. */
static _Atomic uint64_t sent_keys[REMEMBERED_KEYS];
static _Atomic uint16_t serials[CAPTURE_SLOT_COUNT];

static void remember(struct capture *capture, uint8_t type, struct reader fields)
{
    (void)capture, (void)type;
    uint64_t key = reader_u64(&fields);
    sent_keys[key % REMEMBERED_KEYS] = key;
}

bool callers_start(struct capture *capture, uint16_t serial, struct error *err)
{
    if (!resolver_open(capture, &(struct resolver_client){.sent = remember}, err))
        return false;
    serials[capture->slot] = serial;
    return true;
}

void callers_stop(struct capture *capture)
{
    serials[capture->slot] = 0;
    resolver_close(capture);
}

/* The finalizer of SplitMix64. */
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* After an unload, the same addresses may be other methods. */
static uint64_t key_of(struct addresses stack, uint16_t serial)
{
    uint64_t key = mix((uint64_t)resolver_unload_count() << 16 | serial);
    for (size_t i = 0; i < stack.count; i++)
        key = mix(key ^ stack.at[i]);
    return key ? key : 1;
}

/* True if they are new, and on their way to the agent. */
static bool post(struct taken_callers *taken, struct addresses callers)
{
    if (serials[taken->slot] != taken->serial)
        return false;
    uint64_t key = key_of(callers, taken->serial);
    taken->key = key;
    return sent_keys[key % REMEMBERED_KEYS] != key &&
           resolver_post(taken->slot, RECORD_CALLERS, callers, reader_of(&key, sizeof key));
}

void callers_take(struct app_thread *thread, int timeout_ms)
{
    struct snapshot snapshot;
    int64_t start_ns = clock_monotonic_ns();
    struct addresses stack = snapshot_of_this_thread_within(&snapshot, timeout_ms);
    overhead_add(thread->callers.slot, MIN_OF(clock_monotonic_ns() - start_ns, LONGEST_WALK_NS));
    thread->callers.is_taken = true;
    /* The first frame is the probed method itself. */
    if (stack.count > 0 && stack.at[0] != ADDRESS_UNKNOWN &&
        post(&thread->callers, (struct addresses){stack.at + 1, stack.count - 1}))
        resolver_wait(timeout_ms);
}

void callers_give(struct app_thread *thread, struct addresses callers)
{
    thread->callers.is_taken = true;
    if (callers.count > 0)
        post(&thread->callers, callers);
}

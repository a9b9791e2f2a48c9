#include "profiler/runtime/event_mask.h"

#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t user_counts[64];
static int64_t held_since_ns[64];
static _Atomic uint64_t own_mask, vendor_mask;

/* The new masks are published first, as callbacks may come before the runtime's call returns. */
static hresult set(uint64_t own, uint64_t vendors)
{
    uint64_t old_own = atomic_exchange(&own_mask, own);
    uint64_t old_vendors = atomic_exchange(&vendor_mask, vendors), mask = own | vendors;
    hresult result = RUNTIME_CALL(SetEventMask2, (uint32_t)mask, (uint32_t)(mask >> 32));
    if (!hr_succeeded(result)) {
        own_mask = old_own;
        vendor_mask = old_vendors;
    }
    return result;
}

static hresult apply(void)
{
    uint64_t mask = 0;
    for (size_t bit = 0; bit < COUNT_OF(user_counts); bit++)
        mask |= (uint64_t)(user_counts[bit] > 0) << bit;
    return set(mask, vendor_mask);
}

bool event_mask_acquire(enum mask_bit bit, struct error *err)
{
    pthread_mutex_lock(&lock);
    if (user_counts[bit] == 0)
        held_since_ns[bit] = clock_monotonic_ns();
    hresult result = user_counts[bit]++ == 0 ? apply() : HR_OK;
    if (!hr_succeeded(result))
        user_counts[bit]--;
    else if (bit == MASK_REJIT)
        load_mode_pin("ReJIT has been switched on in it, and the runtime never unloads a profiler "
                      "after that");
    pthread_mutex_unlock(&lock);
    return hr_succeeded(result) ||
           error_set(err, ERR_UNSUPPORTED,
                     "the runtime refused to switch on profiler feature %d (0x%08x); "
                     "it may be shutting down",
                     bit, (unsigned)result);
}

void event_mask_release(enum mask_bit bit)
{
    pthread_mutex_lock(&lock);
    if (--user_counts[bit] == 0)
        apply();
    pthread_mutex_unlock(&lock);
}

bool event_mask_is_held(enum mask_bit bit)
{
    pthread_mutex_lock(&lock);
    bool held = user_counts[bit] > 0;
    pthread_mutex_unlock(&lock);
    return held;
}

int64_t event_mask_held_since_ns(enum mask_bit bit)
{
    return held_since_ns[bit];
}

uint64_t event_mask_read_back(void)
{
    uint32_t low = 0, high = 0;
    RUNTIME_CALL(GetEventMask2, &low, &high);
    return (uint64_t)high << 32 | low;
}

uint64_t event_mask_own(void)
{
    return own_mask;
}

uint64_t event_mask_of_vendor(void)
{
    return vendor_mask;
}

bool event_mask_vendor_has(enum mask_bit bit)
{
    return vendor_mask >> bit & 1;
}

hresult event_mask_set_for_vendor(uint64_t mask)
{
    pthread_mutex_lock(&lock);
    hresult result = set(own_mask, mask);
    pthread_mutex_unlock(&lock);
    return result;
}

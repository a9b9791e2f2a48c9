/* The runtime's event mask. Each bit is counted by its users: the first sets it, the last clears
 * it. The runtime gets these bits together with those of a chained profiler, the vendor. Any
 * thread, outside probes. */
#pragma once

#include "profiler/runtime/com.h"
#include "profiler/shared/base/error.h"

#include <stdint.h>

/* A bit's place in the 64 bits that are the low mask and then the high one. */
enum mask_bit {
    MASK_MODULE_LOADS = 2,
    MASK_JIT_COMPILATION = 5,
    MASK_EXCEPTIONS = 6,
    MASK_FULL_GC = 7, /* only a vendor sets it */
    MASK_THREADS = 9,
    MASK_ENTER_LEAVE = 12,
    MASK_SUSPENDS = 16,
    MASK_REJIT = 18,
    MASK_FUNCTION_ARGUMENTS = 25,
    MASK_FUNCTION_RESULT = 26,
    MASK_FRAME_INFO = 27,
    MASK_STACK_SNAPSHOT = 28,
    MASK_DYNAMIC_METHOD_UNLOADS = 34,
    MASK_BASIC_GC = 36,
    MASK_EVENT_PIPE = 39,
};

MUST_USE bool event_mask_acquire(enum mask_bit bit, struct error *err);
void event_mask_release(enum mask_bit bit);
bool event_mask_is_held(enum mask_bit bit);
/* For one of its users: when the bit was last switched on, on the monotonic clock. */
int64_t event_mask_held_since_ns(enum mask_bit bit);

/* All 64 bits, as the runtime has them. */
uint64_t event_mask_read_back(void);

/* These take no lock. */
uint64_t event_mask_own(void);
uint64_t event_mask_of_vendor(void);
bool event_mask_vendor_has(enum mask_bit bit);

hresult event_mask_set_for_vendor(uint64_t mask);

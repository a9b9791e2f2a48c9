/* When our own delays leave a duration in enough doubt to give its bounds, for calls and requests.
 */
#pragma once

#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/macros.h"

/* The bound, or `own_ns` if the two are too close to matter. */
static inline int64_t duration_bound_that_matters(int64_t bound_ns, int64_t own_ns)
{
    enum {
        LEAST_DOUBT_NS = NS_PER_MS,
        LEAST_DOUBT_SHARE = 20, /* one part in this many */
    };
    int64_t doubt_ns = MAX_OF(bound_ns - own_ns, own_ns - bound_ns);
    return doubt_ns >= LEAST_DOUBT_NS && doubt_ns >= own_ns / LEAST_DOUBT_SHARE ? bound_ns : own_ns;
}

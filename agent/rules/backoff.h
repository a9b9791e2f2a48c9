/* The pause before something that has failed is tried again. A zeroed one is over. */
#pragma once

#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/macros.h"

#include <stdbool.h>

struct backoff {
    int64_t pause_ns, until_ns;
};

static inline bool backoff_is_over(const struct backoff *backoff)
{
    return clock_monotonic_ns() >= backoff->until_ns;
}

/* The pause begins at a second, and doubles up to `most_ms`. */
static inline void backoff_extend(struct backoff *backoff, int64_t from_ns, int64_t most_ms)
{
    backoff->pause_ns = MAX_OF(MIN_OF(2 * backoff->pause_ns, most_ms * NS_PER_MS), NS_PER_S);
    backoff->until_ns = from_ns + backoff->pause_ns;
}

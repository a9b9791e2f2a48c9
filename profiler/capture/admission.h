/* A capture's max_events and max_per_second. No lock; any thread. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct admission {
    _Atomic uint32_t left;
    int64_t interval_ns;
    /* When the events so far would have been due at the steady rate (the GCRA algorithm). */
    _Atomic int64_t due_ns;
};

void admission_init(struct admission *admission, uint32_t max_events, uint32_t max_per_second);

static inline bool admission_is_over(const struct admission *admission)
{
    return atomic_load_explicit(&admission->left, memory_order_relaxed) == 0;
}

/* Counts nothing. */
bool admission_would_refuse(const struct admission *admission);
/* Counts one event against both limits. A second's worth may come at once. */
bool admission_admit(struct admission *admission);
/* The same at a given time on the monotonic clock. */
bool admission_admit_at(struct admission *admission, int64_t now_ns);

/* The stacks of all managed threads at one instant. The app is paused only for the copying.
 * For a resolver client's tick, which must resolve the addresses before it returns. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"
#include "profiler/stacks/addresses.h"
#include "profiler/stacks/lock_waits.h"

struct thread_copy {
    uint32_t os_id;
    struct addresses stack;
    struct reader name;  /* UTF-16; empty for none */
    uint32_t managed_id; /* or 0 */
    struct lock_wait wait;
};

struct all_threads {
    int64_t time_ns, pause_ns;
    bool has_names; /* false where managed names cannot be read */
    bool has_waits;
    size_t count;
    size_t missed_count; /* for which there was no room */
    struct thread_copy *at;
};

/* NULL when out of memory. It can be filled any number of times. */
MUST_USE struct all_threads *all_threads_create(void);
void all_threads_destroy(struct all_threads *all); /* accepts NULL */

/* False if the runtime is being suspended already, as for a collection: try again in 1 ms. */
MUST_USE bool all_threads_copy(struct all_threads *all);

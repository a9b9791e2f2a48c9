/* Where a state machine waits in each of its states: the line of that `await`, and the variables
 * that the source has there. The capture's thread only, and it borrows the catalog. */
#pragma once

#include "agent/recording/recording.h"
#include "agent/stacks/frame_table.h"
#include "agent/support/numbering.h"
#include "profiler/shared/base/arena.h"
#include "profiler/shared/wire/heap.h"

/* Zeroed but for the first two. */
struct awaits {
    struct recording *recording;
    struct frame_table *frames;

    /* Private. */
    struct numbering known;
    struct arena arena;
};

void awaits_free(struct awaits *awaits);

struct await_place {
    uint32_t frame; /* its number in the table */
    /* Private. */
    const struct await_variable *variables;
    size_t variable_count;
};

/* For a frame that has a module. It lives as long as `awaits`, and is NULL when out of memory. */
const struct await_place *awaits_find(struct awaits *awaits, struct task_frame frame);

/* Turns the fields that the profiler sent for a frame into the stored parts of its variables. */
void awaits_store_variables(struct writer *out, const struct await_place *place,
                            struct reader sent);

/* Takes a census of the heap as it is at one moment, in the way that costs the app least. One at a
 * time, on a thread of ours, with the modules pinned and MASK_STACK_SNAPSHOT held. */
#pragma once

#include "profiler/heap/marker.h"
#include "profiler/shared/wire/heap.h"

/* Zeroed but for the first two. */
struct heap_snapshot {
    struct heap_request request;
    _Atomic bool is_cancelled; /* any thread may set it */
    struct roots roots;
    struct census *census;
    int64_t time_ns, pause_ns; /* of the latest pause */
    int64_t longest_pause_ns;
    uint32_t pauses;
    long copy; /* the process that is still marking, or 0 */
    bool was_copied;
    /* The runtime's types lie in memory that the copy shares with the app, so they may come to
     * point at memory that it lacks. A new copy has that. */
    bool copy_has_faulted;
};

/* For work that needs no census. The first is false if the app cannot be stopped now. */
MUST_USE bool heap_snapshot_pause(struct heap_snapshot *snapshot, struct error *err);
void heap_snapshot_resume(struct heap_snapshot *snapshot);
/* When the work in this pause has to end. */
int64_t heap_snapshot_deadline_ns(const struct heap_snapshot *snapshot);

/* Returns once the app runs again. A refusal gives the figures, and what to raise. A census that
 * was taken before is forgotten. `visitor` may be NULL. */
MUST_USE bool heap_snapshot_begin(struct heap_snapshot *snapshot,
                                  const struct census_visitor *visitor, struct error *err);
/* Waits until the census is whole. */
MUST_USE bool heap_snapshot_finish(struct heap_snapshot *snapshot, struct error *err);
void heap_snapshot_free(struct heap_snapshot *snapshot);

/* Pieces collections together from the runtime's light callbacks, which come in these orders, with
 * [n ...] for a suspension:
 *
 *     blocking:                  [GC started finished]
 *     background:                [GC started] ... [PREP] ... finished
 *     background, young first:   [GC started finished] ... [PREP] ... finished
 *
 * Whole young collections nest at each "...". The third order begins like the first, so a full
 * collection that freed nothing old is held back until the last `finished` comes, the next full
 * collection starts, or a background one would long be over.
 * One call at a time. Nothing here calls the runtime or reads a clock. */
#pragma once

#include "profiler/shared/wire/features.h"

struct heap_view {
    uint64_t bytes[HEAP_PART_COUNT];
    /* One used range of generation 1, always the lowest; zeros if there is none. */
    uint64_t gen1_start, gen1_bytes;
};

enum tracker_phase {
    TRACKER_RUNNING_APP,
    TRACKER_PREPARING, /* a background collection's second pause */
    TRACKER_SUSPENDED,
    TRACKER_COLLECTING,
    TRACKER_COLLECTED,
};

/* Zero all but `emit`. */
struct tracker {
    void (*emit)(const struct gc_collection *collection);
    enum tracker_phase phase;
    int64_t pause_start_ns, finished_ns;
    struct gc_collection current, background;
    struct heap_view before, after;
    bool has_background;

    /* While `in_doubt`: the one that it was if it was blocking, and otherwise the young one that
     * came before `background`. */
    bool in_doubt;
    struct gc_collection as_blocking, as_young;
};

void tracker_suspending(struct tracker *tracker, bool preparing, int64_t now_ns);
void tracker_started(struct tracker *tracker, uint16_t generation, bool induced,
                     const struct heap_view *heap, int64_t now_ns);
void tracker_finished(struct tracker *tracker, const struct heap_view *heap, int64_t now_ns);
/* Also for suspensions that tracker_suspending was not told of. */
void tracker_resuming(struct tracker *tracker, int64_t now_ns);

/* Takes a collection that has been in doubt for long enough as blocking; at INT64_MAX, any. */
void tracker_settle(struct tracker *tracker, int64_t now_ns);

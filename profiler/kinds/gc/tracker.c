#include "profiler/kinds/gc/tracker.h"

#include "profiler/shared/base/clock.h"

/* How long a background collection is given: 50 MB a second is slow even for a throttled core. */
enum {
    DOUBT_MS = 1000,
    DOUBT_NS_PER_BYTE = 20,
};

void tracker_settle(struct tracker *tracker, int64_t now_ns)
{
    const struct gc_collection *held = &tracker->as_blocking;
    int64_t heap_bytes =
        (int64_t)(held->heap_bytes[HEAP_GEN2] + held->heap_bytes[HEAP_LARGE_OBJECTS]);
    if (!tracker->in_doubt || now_ns < tracker->background.start_ns + DOUBT_MS * NS_PER_MS +
                                           heap_bytes * DOUBT_NS_PER_BYTE)
        return;
    tracker->in_doubt = tracker->has_background = false;
    tracker->emit(held);
}

void tracker_suspending(struct tracker *tracker, bool preparing, int64_t now_ns)
{
    tracker->phase = preparing ? TRACKER_PREPARING : TRACKER_SUSPENDED;
    tracker->pause_start_ns = now_ns;
}

static struct gc_collection current_until(const struct tracker *tracker, int64_t end_ns)
{
    struct gc_collection collection = tracker->current;
    collection.pause_ns = collection.duration_ns = end_ns - collection.start_ns;
    memcpy(collection.heap_bytes, tracker->after.bytes, sizeof collection.heap_bytes);
    return collection;
}

static void emit_blocking(struct tracker *tracker, int64_t end_ns)
{
    const struct gc_collection collection = current_until(tracker, end_ns);
    tracker->pause_start_ns = end_ns;
    tracker->emit(&collection);
}

void tracker_started(struct tracker *tracker, uint16_t generation, bool induced,
                     const struct heap_view *heap, int64_t now_ns)
{
    /* Under memory pressure a full collection follows a young one in the same pause. */
    if (tracker->phase == TRACKER_COLLECTED)
        emit_blocking(tracker, now_ns);
    else if (tracker->phase != TRACKER_SUSPENDED)
        return;
    if (generation == HEAP_GEN2)
        tracker_settle(tracker, INT64_MAX);
    tracker->phase = TRACKER_COLLECTING;
    tracker->before = *heap;
    tracker->current =
        (struct gc_collection){.start_ns = tracker->pause_start_ns,
                               .generation = generation,
                               .cause = induced ? GC_CAUSE_INDUCED : GC_CAUSE_RUNTIME};
}

/* A collection of generation 0 adds to generation 1, and leaves generation 2 alone. It can shorten
 * a range a little, where it does not use up the free space at that range's end. */
static bool kept_generation_1(const struct heap_view *before, const struct heap_view *after)
{
    bool lowest_is_gone = after->gen1_start == 0 || after->gen1_start > before->gen1_start;
    bool lowest_shrank =
        after->gen1_start == before->gen1_start && after->gen1_bytes < before->gen1_bytes / 2;
    return after->bytes[HEAP_GEN2] == before->bytes[HEAP_GEN2] &&
           after->bytes[HEAP_GEN1] >= before->bytes[HEAP_GEN1] &&
           (before->gen1_start == 0 || (!lowest_is_gone && !lowest_shrank));
}

void tracker_finished(struct tracker *tracker, const struct heap_view *heap, int64_t now_ns)
{
    if (tracker->phase == TRACKER_COLLECTING) {
        tracker->phase = TRACKER_COLLECTED;
        tracker->finished_ns = now_ns;
        tracker->after = *heap;
    } else if (tracker->has_background) {
        if (tracker->in_doubt)
            tracker->emit(&tracker->as_young);
        tracker->in_doubt = tracker->has_background = false;
        tracker->background.duration_ns = now_ns - tracker->background.start_ns;
        memcpy(tracker->background.heap_bytes, heap->bytes, sizeof heap->bytes);
        tracker->emit(&tracker->background);
    }
}

/* Before .NET 10 an induced background collection is reported as any other. */
static void begin_background(struct tracker *tracker, int64_t start_ns, int64_t now_ns)
{
    bool induced = tracker->current.cause == GC_CAUSE_INDUCED;
    tracker->has_background = true;
    tracker->background =
        (struct gc_collection){.start_ns = start_ns,
                               .pause_ns = now_ns - start_ns,
                               .generation = HEAP_GEN2,
                               .background = true,
                               .cause = induced ? GC_CAUSE_INDUCED : GC_CAUSE_UNKNOWN};
}

/* A young collection comes first only when allocation brought it on, and it frees nothing old. */
static bool may_have_been_young(const struct tracker *tracker)
{
    for (size_t part = HEAP_GEN2; part < HEAP_NON_GC; part++)
        if (tracker->after.bytes[part] < tracker->before.bytes[part])
            return false;
    return tracker->current.generation == HEAP_GEN2 && tracker->current.cause != GC_CAUSE_INDUCED;
}

static void hold_in_doubt(struct tracker *tracker, int64_t now_ns)
{
    tracker->in_doubt = true;
    tracker->as_blocking = current_until(tracker, now_ns);
    tracker->as_young = current_until(tracker, tracker->finished_ns);
    tracker->as_young.generation = kept_generation_1(&tracker->before, &tracker->after) ? 0 : 1;
    tracker->as_young.cause = GC_CAUSE_UNKNOWN;
    begin_background(tracker, tracker->finished_ns, now_ns);
}

void tracker_resuming(struct tracker *tracker, int64_t now_ns)
{
    if (tracker->phase == TRACKER_PREPARING)
        tracker->background.pause_ns += now_ns - tracker->pause_start_ns;
    else if (tracker->phase == TRACKER_COLLECTING)
        begin_background(tracker, tracker->pause_start_ns, now_ns);
    else if (tracker->phase == TRACKER_COLLECTED && may_have_been_young(tracker))
        hold_in_doubt(tracker, now_ns);
    else if (tracker->phase == TRACKER_COLLECTED)
        emit_blocking(tracker, now_ns);
    tracker->phase = TRACKER_RUNNING_APP;
}

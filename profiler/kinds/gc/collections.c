#include "profiler/kinds/gc/collections.h"

#include "profiler/kinds/gc/tracker.h"
#include "profiler/os/pages.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"

#include <pthread.h>

enum {
    SUSPEND_FOR_GC = 1,
    SUSPEND_FOR_GC_PREP = 7,
    REASON_INDUCED = 1,
    /* One for each region, so enough for a terabyte. Only what is used is ever touched. */
    MAX_RANGES = 1 << 18,
};

struct ranges {
    struct generation_range generations[MAX_RANGES];
    struct non_gc_range non_gc[1024];
};

/* Guards all below. Callbacks may take it while the runtime is suspended, because only they and the
 * control thread do, and that is never suspended and makes no runtime call with it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ranges *ranges; /* not NULL while collections are watched */
static struct tracker tracker;
static struct listener {
    const struct capture *capture;
    collection_handler *take; /* NULL in a free slot */
} listeners[CAPTURE_SLOT_COUNT];
static struct gc_totals totals;
static int64_t latest_end_ns;

static uint32_t user_count; /* the control thread's own */

static void emit(const struct gc_collection *collection)
{
    totals.collections[collection->generation]++;
    totals.pause_ns[collection->generation] += (uint64_t)collection->pause_ns;
    if (collection->start_ns + collection->duration_ns >= latest_end_ns) {
        latest_end_ns = collection->start_ns + collection->duration_ns;
        memcpy(totals.heap_bytes, collection->heap_bytes, sizeof totals.heap_bytes);
    }

    for (size_t slot = 0; slot < CAPTURE_SLOT_COUNT; slot++)
        if (listeners[slot].take)
            listeners[slot].take(listeners[slot].capture, collection);
}

static struct heap_view view_heap(struct ranges *room)
{
    struct heap_view heap = {0};
    uint32_t count = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetGenerationBounds, MAX_RANGES, &count, room->generations)))
        count = 0;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_RANGES); i++) {
        const struct generation_range *range = &room->generations[i];
        if (range->generation < HEAP_NON_GC)
            heap.bytes[range->generation] += range->used_bytes;
        if (range->generation == HEAP_GEN1 && range->used_bytes > 0 &&
            (heap.gen1_start == 0 || range->start < heap.gen1_start)) {
            heap.gen1_start = range->start;
            heap.gen1_bytes = range->used_bytes;
        }
    }
    if (!hr_succeeded(
            RUNTIME_CALL(GetNonGCHeapBounds, COUNT_OF(room->non_gc), &count, room->non_gc)))
        count = 0;
    for (uint32_t i = 0; i < MIN_OF(count, COUNT_OF(room->non_gc)); i++)
        heap.bytes[HEAP_NON_GC] += room->non_gc[i].used_bytes;
    return heap;
}

static struct ranges *enter(void)
{
    pthread_mutex_lock(&lock);
    return ranges;
}

static hresult leave(void)
{
    pthread_mutex_unlock(&lock);
    return HR_OK;
}

hresult collections_on_suspend_started(void *self, uint32_t reason)
{
    (void)self;
    if (enter() && (reason == SUSPEND_FOR_GC || reason == SUSPEND_FOR_GC_PREP))
        tracker_suspending(&tracker, reason == SUSPEND_FOR_GC_PREP, clock_monotonic_ns());
    return leave();
}

hresult collections_on_resume_started(void *self)
{
    (void)self;
    if (enter())
        tracker_resuming(&tracker, clock_monotonic_ns());
    return leave();
}

hresult collections_on_started(void *self, int32_t count, const int32_t *collected, uint32_t reason)
{
    (void)self;
    struct ranges *room = enter();
    if (room && count >= GC_GENERATION_COUNT) {
        uint16_t generation = collected[HEAP_GEN2] ? HEAP_GEN2 : collected[HEAP_GEN1] != 0;
        /* The view is needed only where this may be a young collection in disguise. */
        const struct heap_view heap = generation == HEAP_GEN2 ? view_heap(room) : tracker.before;
        tracker_started(&tracker, generation, reason == REASON_INDUCED, &heap,
                        clock_monotonic_ns());
    }
    return leave();
}

hresult collections_on_finished(void *self)
{
    (void)self;
    struct ranges *room = enter();
    if (room) {
        const struct heap_view heap = view_heap(room);
        tracker_finished(&tracker, &heap, clock_monotonic_ns());
    }
    return leave();
}

static bool acquire_masks(struct error *err)
{
    if (!event_mask_acquire(MASK_BASIC_GC, err))
        return false;
    if (event_mask_acquire(MASK_SUSPENDS, err))
        return true;
    event_mask_release(MASK_BASIC_GC);
    return false;
}

bool collections_acquire(struct error *err)
{
    if (user_count == 0) {
        struct ranges *room = pages_map(sizeof *room);
        if (!room)
            return error_out_of_memory(err);
        if (!acquire_masks(err)) {
            pages_unmap(room, sizeof *room);
            return false;
        }
        enter();
        tracker = (struct tracker){.emit = emit};
        ranges = room;
        leave();
    }
    user_count++;
    return true;
}

void collections_release(void)
{
    if (--user_count > 0)
        return;
    event_mask_release(MASK_SUSPENDS);
    event_mask_release(MASK_BASIC_GC);
    pages_unmap(enter(), sizeof *ranges);
    ranges = NULL;
    memset(totals.heap_bytes, 0, sizeof totals.heap_bytes);
    leave();
}

void collections_read_totals(struct gc_totals *out)
{
    enter();
    tracker_settle(&tracker, clock_monotonic_ns());
    *out = totals;
    leave();
}

void collections_listen(const struct capture *capture, collection_handler *take)
{
    enter();
    listeners[capture->slot] = (struct listener){capture, take};
    leave();
}

void collections_settle(void)
{
    enter();
    tracker_settle(&tracker, clock_monotonic_ns());
    leave();
}

/* Other users can wait for the truth about a collection that is in doubt, but this one can't. */
void collections_stop_listening(const struct capture *capture)
{
    enter();
    if (tracker.in_doubt)
        listeners[capture->slot].take(capture, &tracker.as_blocking);
    listeners[capture->slot] = (struct listener){0};
    leave();
}

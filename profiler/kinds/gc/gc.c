/* `gc`: one record for each collection. */
#include "profiler/capture/capture.h"
#include "profiler/capture/features.h"
#include "profiler/capture/outbox.h"
#include "profiler/kinds/gc/collections.h"
#include "profiler/runtime/internals/debugger_table.h"
#include "profiler/shared/base/clock.h"

enum {
    TICK_MS = 500
};

static void send_collection(const struct capture *capture, const struct gc_collection *collection)
{
    capture_count(capture, COUNTER_CALLS);
    capture_count(capture, COUNTER_MATCHED);
    if (!outbox_write(RING_CLOSING, RECORD_COLLECTION, capture->slot,
                      reader_of(collection, sizeof *collection)))
        capture_count(capture, COUNTER_DROPPED);
}

/* The runtime gives sizes only after a collection. */
static void send_committed(const struct capture *capture)
{
    debugger_table_prepare();
    uint64_t bytes = debugger_table_committed_bytes();
    if (bytes > 0)
        outbox_write(RING_CLOSING, RECORD_COMMITTED_HEAP, capture->slot,
                     reader_of(&bytes, sizeof bytes));
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    (void)request, (void)reply;
    if (!features_use(capture, FEATURE_GC, err) || !collections_acquire(err))
        return false;
    collections_listen(capture, send_collection);
    send_committed(capture);
    return true;
}

static int64_t tick(struct capture *capture)
{
    (void)capture;
    collections_settle();
    return clock_deadline_ns(TICK_MS);
}

static void stop(struct capture *capture)
{
    collections_stop_listening(capture);
    collections_release();
    send_committed(capture);
}

const struct kind gc_capture_kind = {.start = start, .stop = stop, .tick = tick};

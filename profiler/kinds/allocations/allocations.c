/* The profiler's half of the kind `allocations`. */
#include "profiler/capture/capture.h"
#include "profiler/events/event_pipe.h"
#include "profiler/events/subscribers.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/types/class_names.h"
#include "profiler/shared/wire/events.h"
#include "profiler/stacks/snapshot.h"

#include <stdlib.h>

#define SAMPLING_KEYWORD UINT64_C(0x80000000000)

enum {
    GC_KEYWORD = 0x1,
    LEVEL_VERBOSE = 5,
    /* Raised about every 100 KB, by the allocation that crosses the mark. */
    EVENT_ALLOCATION_TICK = 10,
    /* AllocationAmount, which is too narrow, AllocationKind and ClrInstanceID. */
    TICK_UNUSED_BYTES = 4 + 4 + 2,

    /* From .NET 10 on, each byte is as likely to be sampled as any other. Ticks come at fixed
     * distances, and so can fall in step with a loop. */
    FIRST_SAMPLING_VERSION = 10,
    LEVEL_INFORMATIONAL = 4,
    EVENT_ALLOCATION_SAMPLED = 303,
    SAMPLED_UNUSED_BYTES = 4 + 2, /* AllocationKind and ClrInstanceID */
    MEAN_SAMPLE_DISTANCE = 100 << 10,
};

/* Posted in front of its stack's addresses. */
struct tick {
    uint64_t bytes;
    class_id type;
};

struct notice {
    struct tick tick;
    struct addresses stack;
};

struct allocations {
    struct class_names names;
    struct writer fields;
};

static struct subscribers subscribers;

static void post(struct capture *capture, const void *posted)
{
    const struct notice *notice = posted;
    if (!resolver_post_raw(
            capture->slot, reader_of(&notice->tick, sizeof notice->tick),
            reader_of(notice->stack.at, notice->stack.count * sizeof *notice->stack.at)))
        capture_count(capture, COUNTER_DROPPED);
}

/* An object of this size is sampled with the chance 1 - e^(-size / mean), so it stands for its size
 * divided by that. */
static uint64_t bytes_stood_for(uint64_t size)
{
    enum {
        CERTAIN_MEANS = 20,
        SERIES_TERMS = 60
    };
    double x = (double)size / MEAN_SAMPLE_DISTANCE, term = 1, growth = 0; /* e^x - 1 */
    if (size == 0 || x > CERTAIN_MEANS)
        return size;
    for (int i = 1; i <= SERIES_TERMS && term > 1e-12; i++) {
        term *= x / i;
        growth += term;
    }
    return (uint64_t)((double)size * (growth + 1) / growth);
}

/* Each event has the type's name too, but spelled as reflection does. */
static struct tick read_tick(uint32_t event_id, struct reader *payload)
{
    struct tick tick;
    if (event_id == EVENT_ALLOCATION_TICK) {
        reader_bytes(payload, TICK_UNUSED_BYTES);
        tick.bytes = reader_u64(payload);
        tick.type = reader_u64(payload);
        return tick;
    }
    reader_bytes(payload, SAMPLED_UNUSED_BYTES);
    tick.type = reader_u64(payload);
    while (reader_u16(payload) != 0)
        continue;
    reader_u64(payload); /* its address */
    tick.bytes = bytes_stood_for(reader_u64(payload));
    return tick;
}

static void deliver(uint32_t event_id, struct reader payload)
{
    struct snapshot snapshot;
    struct notice notice = {.tick = read_tick(event_id, &payload)};
    if (payload.failed || subscribers.count == 0)
        return;
    notice.stack = snapshot_of_this_thread(&snapshot);
    subscribers_notify(&subscribers, post, &notice);
}

static bool samples_at_random(void)
{
    return self_checks_major_version() >= FIRST_SAMPLING_VERSION;
}

static struct event_source *source(void)
{
    static struct event_source ticks = {
        GC_KEYWORD, LEVEL_VERBOSE, {EVENT_ALLOCATION_TICK}, .deliver = deliver};
    static struct event_source samples = {
        SAMPLING_KEYWORD, LEVEL_INFORMATIONAL, {EVENT_ALLOCATION_SAMPLED}, .deliver = deliver};
    return samples_at_random() ? &samples : &ticks;
}

static void take_raw(struct capture *capture, struct reader bytes)
{
    struct allocations *self = capture->state;
    struct tick tick;
    reader_copy(&bytes, &tick, sizeof tick);
    const struct addresses stack = {(const void *)bytes.next, bytes.left / sizeof *stack.at};
    const struct allocation_sample sample = {tick.bytes};
    writer_rewind(&self->fields, 0);
    writer_bytes(&self->fields, &sample, sizeof sample);
    writer_string(&self->fields, class_names_find(&self->names, tick.type)->name);
    writer_u8(&self->fields, samples_at_random());
    if (self->fields.failed ||
        !resolver_send(capture->slot, RECORD_ALLOCATION, stack, writer_contents(&self->fields)))
        capture_count(capture, COUNTER_DROPPED);
}

static void free_state(struct allocations *self)
{
    class_names_free(&self->names);
    writer_free(&self->fields);
    free(self);
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    (void)request, (void)reply;
    capture->state = calloc(1, sizeof(struct allocations));
    if (!capture->state)
        return error_out_of_memory(err);
    if (subscribers_add(&subscribers, capture, &(struct resolver_client){.take_raw = take_raw},
                        err)) {
        if (event_pipe_acquire(source(), err))
            return true;
        subscribers_remove(&subscribers, capture);
    }
    free_state(capture->state);
    return false;
}

static void stop(struct capture *capture)
{
    subscribers_remove(&subscribers, capture);
    event_pipe_release(source());
    free_state(capture->state);
}

const struct kind allocations_capture_kind = {.start = start, .stop = stop};

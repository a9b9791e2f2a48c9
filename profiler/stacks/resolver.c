#include "profiler/stacks/resolver.h"

#include "profiler/capture/outbox.h"
#include "profiler/os/pages.h"
#include "profiler/os/slot_guard.h"
#include "profiler/os/worker.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/messages.h"
#include "profiler/shared/wire/ring.h"
#include "profiler/stacks/dynamic_methods.h"
#include "profiler/stacks/frames.h"
#include "profiler/stacks/places.h"

#include <stdatomic.h>

enum {
    POLL_MS = 10, /* posting makes no system call, so it wakes nobody */
    UNHURRIED_POLL_MS = 100,
    UNHURRIED_MAX_BYTES = RING_DATA_BYTES / 16, /* in one pass */
    SHUTDOWN_WAIT_MS = 1000,
    TYPE_RAW = 0,
    NAP_US = 50,
};

/* The way from any thread to the resolver's: a private ring, with a guard for each capture slot.
 * Only the resolver includes this. */

static struct ring *ring;
static struct slot_guard guards[CAPTURE_SLOT_COUNT];

/* Control thread. Stop when every slot is closed. */
static bool queue_start(void)
{
    ring = pages_map(sizeof *ring);
    return ring;
}

static void queue_stop(void)
{
    pages_unmap(ring, sizeof *ring);
    ring = NULL;
}

static void queue_open_slot(uint8_t slot)
{
    slot_guard_open(&guards[slot]);
}

/* Returns when nothing is being put in for that slot any more. */
static void queue_close_slot(uint8_t slot)
{
    slot_guard_close(&guards[slot]);
}

/* Any thread at any time, in a signal handler too. False if the slot is closed or there is no room.
 */
static bool queue_put(struct record_label label, const struct reader *pieces, size_t count)
{
    if (!slot_guard_enter(&guards[label.slot]))
        return false;
    bool put = ring_write_pieces(ring, RING_CONTROL, label, pieces, count);
    slot_guard_leave(&guards[label.slot]);
    return put;
}

/* Stands for all whose putting has begun by now. */
static uint64_t queue_end(void)
{
    return ring->head;
}

/* The next of those, aligned for any use; it waits for one that is half-written. */
static bool queue_take(uint64_t end, struct record_label *label, struct writer *payload)
{
    while (ring->tail < end) {
        enum ring_result result = ring_read(ring, false, label, payload);
        if (result != RING_EMPTY)
            return result == RING_RECORD;
        clock_nap(NAP_US * NS_PER_US);
    }
    return false;
}

struct client {
    struct capture *capture; /* NULL while the slot is closed */
    struct resolver_client functions;
    int64_t next_tick_ns;
};

struct change {
    uint8_t slot;
    struct client client;
};

static struct worker worker = WORKER_INITIALIZER;
static uint32_t open_count; /* the control thread's */

/* Each is set before a ticket is taken, and read as a pass begins. */
static const struct change *_Atomic wanted_change;
static _Atomic uint32_t unload_count;
static _Atomic bool runtime_is_gone;

/* The resolver's own. */
static struct client clients[CAPTURE_SLOT_COUNT];
static struct writer posted, record;
static size_t drained_bytes; /* in the latest pass */

bool resolver_post(uint8_t slot, enum record_type type, struct addresses stack,
                   struct reader fields)
{
    const uint32_t head[] = {dynamic_methods_epoch(), (uint32_t)(stack.count * sizeof *stack.at)};
    const struct reader pieces[] = {reader_of(head, sizeof head), reader_of(stack.at, head[1]),
                                    fields};
    return queue_put((struct record_label){(uint8_t)type, slot}, pieces, COUNT_OF(pieces));
}

bool resolver_post_raw(uint8_t slot, struct reader head, struct reader body)
{
    const uint32_t epoch_and_padding[] = {dynamic_methods_epoch(), 0};
    const struct reader pieces[] = {reader_of(epoch_and_padding, sizeof epoch_and_padding), head,
                                    body};
    return queue_put((struct record_label){TYPE_RAW, slot}, pieces, COUNT_OF(pieces));
}

bool resolver_send(uint8_t slot, enum record_type type, struct addresses stack,
                   struct reader fields)
{
    writer_rewind(&record, 0);
    size_t block = writer_block_begin(&record);
    for (size_t i = 0; i < stack.count; i++) {
        uint32_t id = places_find(stack.at[i]).frame_id;
        if (!frames_announce(slot, id))
            return false;
        writer_u32(&record, id);
    }
    writer_block_end(&record, block);
    writer_bytes(&record, fields.next, fields.left);
    return outbox_write(RING_OPENING, type, slot, writer_contents(&record));
}

static void take(struct record_label label, struct reader rest)
{
    const struct client *client = &clients[label.slot];
    dynamic_methods_resolve_as_of(reader_u32(&rest));
    struct reader bytes = reader_block(&rest);
    if (rest.failed || !client->capture)
        return;
    void (*tell)(struct capture *, uint8_t, struct reader) = NULL;
    if (label.type != TYPE_RAW) {
        struct addresses stack = {(const void *)bytes.next, bytes.left / sizeof *stack.at};
        tell = resolver_send(label.slot, label.type, stack, rest) ? client->functions.sent
                                                                  : client->functions.lost;
    } else if (client->functions.take_raw) {
        client->functions.take_raw(client->capture, rest);
    }
    if (tell)
        tell(client->capture, label.type, rest);
}

static void drain(void)
{
    struct record_label label;
    drained_bytes = 0;
    for (uint64_t end = queue_end(); queue_take(end, &label, &posted);) {
        drained_bytes += posted.size;
        take(label, writer_contents(&posted));
    }
}

/* On a virtual machine, waking costs more than a pass does. The interval grows by steps, so that a
 * high rate shows before it can fill the queue. */
static int poll_interval_ms(void)
{
    static int interval_ms = POLL_MS;
    bool can_wait = drained_bytes < UNHURRIED_MAX_BYTES;
    for (const struct client *client = clients; client < clients + CAPTURE_SLOT_COUNT; client++)
        can_wait &= !client->capture || client->functions.is_unhurried;
    interval_ms = can_wait ? MIN_OF(2 * interval_ms, UNHURRIED_POLL_MS) : POLL_MS;
    return interval_ms;
}

/* Returns when the next one is due. */
static int64_t run_ticks(void)
{
    int64_t next_ns = clock_deadline_ns(poll_interval_ms());
    for (struct client *client = clients; client < clients + CAPTURE_SLOT_COUNT; client++) {
        if (!client->capture || !client->functions.tick)
            continue;
        dynamic_methods_resolve_as_of(dynamic_methods_epoch());
        if (client->next_tick_ns <= clock_monotonic_ns())
            client->next_tick_ns = client->functions.tick(client->capture);
        next_ns = MIN_OF(next_ns, client->next_tick_ns);
    }
    return next_ns;
}

static void adopt_wanted_change(void)
{
    const struct change *change = atomic_exchange(&wanted_change, NULL);
    if (!change)
        return;
    frames_forget_slot(change->slot);
    clients[change->slot] = change->client;
}

static void run(void)
{
    uint32_t known_unloads = unload_count;
    for (int64_t due_ns = 0; worker_begin_pass(&worker, due_ns);) {
        uint32_t unloads = unload_count;
        bool may_call_runtime = !runtime_is_gone;
        adopt_wanted_change();
        if (may_call_runtime)
            drain();
        if (unloads != known_unloads)
            places_forget();
        known_unloads = unloads;
        worker_end_pass(&worker);
        due_ns = may_call_runtime ? run_ticks() : WORKER_NEVER;
    }
}

bool resolver_wait(int timeout_ms)
{
    return worker_await_pass(&worker, clock_deadline_ns(timeout_ms));
}

uint32_t resolver_unload_count(void)
{
    return unload_count;
}

void resolver_module_unloading(void)
{
    unload_count++;
    if (!runtime_is_gone)
        worker_await_pass(&worker, WORKER_NEVER);
}

void resolver_shut_down(void)
{
    runtime_is_gone = true;
    resolver_wait(SHUTDOWN_WAIT_MS);
}

static void free_memory(void)
{
    queue_stop();
    places_stop();
    frames_stop();
    writer_free(&posted);
    writer_free(&record);
}

static bool start_thread(struct error *err)
{
    if (!queue_start() || !places_start())
        error_out_of_memory(err);
    else if (worker_start(&worker, "clrprobe-stacks", run, err))
        return true;
    free_memory();
    return false;
}

static bool start(struct error *err)
{
    if (!event_mask_acquire(MASK_STACK_SNAPSHOT, err))
        return false;
    if (event_mask_acquire(MASK_DYNAMIC_METHOD_UNLOADS, err)) {
        if (start_thread(err))
            return true;
        event_mask_release(MASK_DYNAMIC_METHOD_UNLOADS);
    }
    event_mask_release(MASK_STACK_SNAPSHOT);
    return false;
}

static void stop(void)
{
    worker_stop(&worker);
    free_memory();
    event_mask_release(MASK_DYNAMIC_METHOD_UNLOADS);
    event_mask_release(MASK_STACK_SNAPSHOT);
}

static void set_client(uint8_t slot, struct client client)
{
    /* The first pass lets the leaving client have what it posted. */
    if (!client.capture)
        worker_await_pass(&worker, WORKER_NEVER);
    const struct change change = {slot, client};
    wanted_change = &change;
    worker_await_pass(&worker, WORKER_NEVER);
}

bool resolver_open(struct capture *capture, const struct resolver_client *client, struct error *err)
{
    if (open_count == 0 && !start(err))
        return false;
    open_count++;
    set_client(capture->slot, (struct client){.capture = capture, .functions = *client});
    queue_open_slot(capture->slot);
    return true;
}

void resolver_close(struct capture *capture)
{
    queue_close_slot(capture->slot);
    set_client(capture->slot, (struct client){0});
    if (--open_count == 0)
        stop();
}

#include "profiler/kinds/loads/loads.h"

#include "profiler/calls/delays.h"
#include "profiler/capture/capture.h"
#include "profiler/capture/outbox.h"
#include "profiler/os/own_thread.h"
#include "profiler/os/slot_guard.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/wire/loads.h"

#include <errno.h>

enum {
    NAP_US = 200
};

static struct listener {
    struct slot_guard guard; /* around the rest */
    const struct capture *capture;
    bool is_awaited;
    /* The last load whose wait ran out. Nothing waits again until the agent has caught up. */
    _Atomic uint64_t overdue;
} listeners[CAPTURE_SLOT_COUNT];

static _Atomic bool waits_at_start;
static _Atomic int64_t start_deadline_ns;

void loads_wait_at_start(void)
{
    waits_at_start = true;
}

void loads_let_start(void)
{
    waits_at_start = false;
}

static void await_start(void)
{
    int64_t unset = 0;
    atomic_compare_exchange_strong(&start_deadline_ns, &unset,
                                   clock_deadline_ns(LOADS_START_WAIT_MS));
    while (waits_at_start && clock_monotonic_ns() < start_deadline_ns)
        clock_nap(NAP_US * NS_PER_US);
    waits_at_start = false;
}

/* Inside its guard. Returns the number to wait for, or 0. */
static uint64_t announce(struct listener *listener, bool may_wait)
{
    const struct capture *capture = listener->capture;
    bool waits =
        may_wait && listener->is_awaited && *capture->counters.settled >= listener->overdue;
    if (!waits)
        capture_count(capture, LOADS_UNAWAITED_COUNTER);
    capture_count(capture, LOADS_COUNTER);
    outbox_write(RING_OPENING, RECORD_MODULE_LOADED, capture->slot, reader_of(NULL, 0));
    return waits ? counters_sum(&capture->counters, 0, LOADS_COUNTER) : 0;
}

/* The guard is left between looks, so that the capture can be stopped meanwhile. */
static void await_settled(struct listener *listener, uint64_t number, int64_t deadline_ns)
{
    while (slot_guard_enter(&listener->guard)) {
        const struct capture *capture = listener->capture;
        bool is_over = !listener->is_awaited || *capture->counters.settled >= number;
        if (!is_over && clock_monotonic_ns() >= deadline_ns) {
            listener->overdue = number;
            capture_count(capture, LOADS_UNAWAITED_COUNTER);
            is_over = true;
        }
        slot_guard_leave(&listener->guard);
        if (is_over)
            return;
        clock_nap(NAP_US * NS_PER_US);
    }
}

void loads_on_module_loaded(void)
{
    if (!runtime_has_started())
        return;
    int saved_errno = errno;
    /* The agent may be waiting for one of our threads. */
    bool may_wait = (waits_at_start || start_deadline_ns != 0) && !own_thread_is_current();
    uint64_t numbers[CAPTURE_SLOT_COUNT] = {0};
    runtime_held_loads += may_wait;
    if (may_wait && waits_at_start)
        await_start();
    for (size_t slot = 0; slot < CAPTURE_SLOT_COUNT; slot++) {
        if (slot_guard_enter(&listeners[slot].guard)) {
            numbers[slot] = announce(&listeners[slot], may_wait);
            slot_guard_leave(&listeners[slot].guard);
        }
    }
    int64_t deadline_ns = clock_deadline_ns(LOADS_WAIT_MS);
    for (size_t slot = 0; slot < CAPTURE_SLOT_COUNT; slot++) {
        if (numbers[slot] == 0)
            continue;
        delay_begin();
        await_settled(&listeners[slot], numbers[slot], deadline_ns);
        delay_end();
    }
    runtime_held_loads -= may_wait;
    errno = saved_errno;
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    (void)request, (void)reply, (void)err;
    struct listener *listener = &listeners[capture->slot];
    listener->capture = capture;
    listener->is_awaited = waits_at_start;
    listener->overdue = 0;
    slot_guard_open(&listener->guard);
    return true;
}

static void stop(struct capture *capture)
{
    slot_guard_close(&listeners[capture->slot].guard);
}

const struct kind loads_capture_kind = {.start = start, .stop = stop};

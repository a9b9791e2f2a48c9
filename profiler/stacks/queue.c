#include "profiler/stacks/queue.h"

#include "profiler/os/pages.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/messages.h"

enum {
    GATE_OPEN = 1,
    GATE_WRITER = 2, /* added by each thread that is inside */
    NAP_US = 50,
};

struct gate {
    _Alignas(64) _Atomic uint32_t state;
};

static struct ring *ring;
static struct gate gates[CAPTURE_SLOT_COUNT];

bool queue_start(void)
{
    ring = pages_map(sizeof *ring);
    return ring;
}

void queue_stop(void)
{
    pages_unmap(ring, sizeof *ring);
    ring = NULL;
}

void queue_open_slot(uint8_t slot)
{
    gates[slot].state |= GATE_OPEN;
}

void queue_close_slot(uint8_t slot)
{
    gates[slot].state &= ~(uint32_t)GATE_OPEN;
    while (gates[slot].state != 0)
        clock_nap(NAP_US * NS_PER_US);
}

bool queue_put(struct record_label label, const struct reader *pieces, size_t count)
{
    _Atomic uint32_t *gate = &gates[label.slot].state;
    if (!(*gate & GATE_OPEN))
        return false;
    bool put = atomic_fetch_add(gate, GATE_WRITER) & GATE_OPEN &&
               ring_write_pieces(ring, RING_CONTROL, label, pieces, count);
    atomic_fetch_sub(gate, GATE_WRITER);
    return put;
}

uint64_t queue_end(void)
{
    return ring->head;
}

bool queue_take(uint64_t end, struct record_label *label, struct writer *payload)
{
    while (ring->tail < end) {
        enum ring_result result = ring_read(ring, false, label, payload);
        if (result != RING_EMPTY)
            return result == RING_RECORD;
        clock_nap(NAP_US * NS_PER_US);
    }
    return false;
}

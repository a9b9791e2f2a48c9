#include "profiler/stacks/queue.h"

#include "profiler/os/pages.h"
#include "profiler/os/slot_guard.h"
#include "profiler/shared/wire/messages.h"

enum {
    NAP_US = 50,
};

static struct ring *ring;
static struct slot_guard guards[CAPTURE_SLOT_COUNT];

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
    slot_guard_open(&guards[slot]);
}

void queue_close_slot(uint8_t slot)
{
    slot_guard_close(&guards[slot]);
}

bool queue_put(struct record_label label, const struct reader *pieces, size_t count)
{
    if (!slot_guard_enter(&guards[label.slot]))
        return false;
    bool put = ring_write_pieces(ring, RING_CONTROL, label, pieces, count);
    slot_guard_leave(&guards[label.slot]);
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

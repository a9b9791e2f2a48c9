/* The records' way from the app to the agent: many writers, one reader, in shared memory.
 * Writing takes no lock and makes no system call. Neither side trusts what the other stored.
 * Records come out in the order in which their space was reserved. */
#pragma once

#include "profiler/shared/base/writer.h"

#include <stdatomic.h>

enum {
    RING_DATA_BYTES = 4 << 20,
    RING_MAX_RECORD_BYTES = 1 << 20,
};

/* Zeroed memory is an empty ring. */
struct ring {
    _Alignas(128) _Atomic uint64_t head; /* bytes ever reserved */
    _Alignas(128) _Atomic uint64_t tail; /* bytes ever consumed */
    _Alignas(128) uint8_t data[RING_DATA_BYTES];
};

/* How full the ring may be after a record, so that a flood cannot starve what closes it. */
enum ring_priority {
    RING_OPENING = RING_DATA_BYTES / 16 * 10, /* a record that begins something */
    RING_CLOSING = RING_DATA_BYTES / 16 * 13, /* one that completes it, or a definition */
    RING_LOSS = RING_DATA_BYTES - 4096,       /* a few bytes that stand in for a closing record */
    RING_CONTROL = RING_DATA_BYTES,           /* the end of a capture */
};

struct record_label {
    uint8_t type; /* enum record_type */
    uint8_t slot;
};

/* False if there is no room. Any thread. */
bool ring_write_bytes(struct ring *ring, enum ring_priority priority, struct record_label label,
                      const void *payload, size_t size);

/* The same, and false for a payload that has failed. */
static inline bool ring_write(struct ring *ring, enum ring_priority priority,
                              struct record_label label, struct reader payload)
{
    return !payload.failed && ring_write_bytes(ring, priority, label, payload.next, payload.left);
}

/* The same for a payload that lies in several pieces. */
bool ring_write_pieces(struct ring *ring, enum ring_priority priority, struct record_label label,
                       const struct reader *pieces, size_t count);

/* Whether a small record would fit now, to spare the work of building one. */
bool ring_has_room(const struct ring *ring, enum ring_priority priority);

/* Makes the next `size` bytes resident in this process, so that their writers take no page fault.
 * It changes nothing that a writer or the reader can see. */
void ring_map_ahead(struct ring *ring, size_t size);

enum ring_result {
    RING_RECORD,
    RING_EMPTY, /* or the next record is still being written */
    RING_CORRUPT,
};

/* Replaces `payload` with a private copy of the next record. With `writers_gone`, records that a
 * dead process left half-written are passed over. One thread only. */
enum ring_result ring_read(struct ring *ring, bool writers_gone, struct record_label *label,
                           struct writer *payload);

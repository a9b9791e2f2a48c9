/* The controller's ring, as the profiler's writers see it. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/wire/records.h"
#include "profiler/shared/wire/ring.h"

/* Control thread. Close only when nothing else can be writing. */
MUST_USE bool outbox_open(int ring_fd, struct error *err);
void outbox_close(void);

/* NULL while it is closed. */
extern struct ring *outbox_ring;

/* The capabilities that the controller has asked us to use. Control thread. */
extern uint64_t outbox_capabilities;

/* False if there is no room. Any thread, in a probe too, while the outbox is open. */
static inline bool outbox_write(enum ring_priority priority, enum record_type type, uint8_t slot,
                                struct reader payload)
{
    return ring_write(outbox_ring, priority, (struct record_label){(uint8_t)type, slot}, payload);
}

static inline bool outbox_has_room(enum ring_priority priority)
{
    return ring_has_room(outbox_ring, priority);
}

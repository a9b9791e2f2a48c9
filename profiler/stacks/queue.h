/* The way from any thread to the resolver's: a private ring, with a guard for each capture slot.
 * Only the resolver includes this. */
#pragma once

#include "profiler/shared/wire/ring.h"

/* Control thread. Stop when every slot is closed. */
MUST_USE bool queue_start(void);
void queue_stop(void);
void queue_open_slot(uint8_t slot);
/* Returns when nothing is being put in for that slot any more. */
void queue_close_slot(uint8_t slot);

/* Any thread at any time, in a signal handler too. False if the slot is closed or there is no room.
 */
bool queue_put(struct record_label label, const struct reader *pieces, size_t count);

/* Stands for all whose putting has begun by now. */
uint64_t queue_end(void);
/* The next of those, aligned for any use; it waits for one that is half-written. */
bool queue_take(uint64_t end, struct record_label *label, struct writer *payload);

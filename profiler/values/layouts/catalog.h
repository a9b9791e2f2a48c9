/* Owns all that the layout thread has built, and publishes it to probes and to the agent. The
 * layout thread calls it with the modules pinned, and others hold modules_lock while they are not.
 */
#pragma once

#include "profiler/shared/base/arena.h"
#include "profiler/values/reading/access.h"

/* Holds struct slots (see shape.h). Layouts are in layouts_by_class, from access.h. */
extern struct lookup slots_by_frame;

uint32_t catalog_next_id(void);

/* Sends the agent what it needs to show values of this layout. False if the ring is full. */
MUST_USE bool catalog_define(const struct layout *layout);

/* Takes `memory`, which holds `item`, whether it succeeds or not. */
bool catalog_publish(struct lookup *lookup, uint64_t key, const void *item, struct arena *memory,
                     bool collectible);

void catalog_drop_collectible(void);
void catalog_clear(void);

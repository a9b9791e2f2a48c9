/* Keeps the entry values of calls whose condition needs their outcome. It is bounded and takes no
 * lock. Any thread, but a ticket has one user at a time. */
#pragma once

#include "profiler/os/pool.h"
#include "profiler/shared/base/writer.h"

struct pending_entries;

struct pending_entries *pending_entries_create(void);               /* NULL when out of memory */
void pending_entries_free(struct pending_entries *pending_entries); /* accepts NULL */

/* Returns a ticket for a copy of the bytes, or POOL_NONE if there is no room. */
uint32_t pending_entries_store(struct pending_entries *pending_entries, struct reader bytes);
/* Appends up to `max_size` of the ticket's bytes, from the start. */
void pending_entries_fetch(const struct pending_entries *pending_entries, uint32_t ticket,
                           size_t max_size, struct writer *out);
void pending_entries_release(struct pending_entries *pending_entries,
                             uint32_t ticket); /* accepts POOL_NONE */

/* Keeps the entry values of calls whose condition needs their outcome. It is bounded and takes no
 * lock. Any thread, but a ticket has one user at a time. */
#pragma once

#include "profiler/os/pool.h"
#include "profiler/shared/base/writer.h"

struct parking;

struct parking *parking_create(void);       /* NULL when out of memory */
void parking_free(struct parking *parking); /* accepts NULL */

/* Returns a ticket for a copy of the bytes, or POOL_NONE if there is no room. */
uint32_t parking_store(struct parking *parking, struct reader bytes);
/* Appends up to `max_size` of the ticket's bytes, from the start. */
void parking_fetch(const struct parking *parking, uint32_t ticket, size_t max_size,
                   struct writer *out);
void parking_release(struct parking *parking, uint32_t ticket); /* accepts POOL_NONE */

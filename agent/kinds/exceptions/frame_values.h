/* Gives the frames of an exception's stack the values that the watches of throws have sent. */
#pragma once

#include "agent/kinds/exceptions/exception_event.h"
#include "agent/kinds/exceptions/throw_watches.h"

/* Appends the `values` of struct exception_details, or nothing if there are none, and defines their
 * types. A watch knows its line better than a stack does, so some of `stack` may be replaced. */
void frame_values_write(struct writer *out, struct recording *recording,
                        struct throw_watches *watches, const struct exception_details *details,
                        struct frame_table *frames, uint32_t *stack, size_t frame_count);

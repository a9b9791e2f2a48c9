/* Records a capture's `select` paths, in place of its arguments and result. */
#pragma once

#include "profiler/values/values.h"

struct selection;

/* As condition_load and condition_free. */
MUST_USE struct selection *selection_load(struct reader paths, uint32_t method_count,
                                          struct error *err);
void selection_free(struct selection *selection);

/* These take the place of values_write_entry and values_write_exit, on the same terms. */

/* The paths that start at a parameter or at `this`, and the whole receiver if asked for. */
bool selection_write_entry(const struct selection *selection, uint32_t method_index,
                           const struct frame *frame, bool with_this,
                           const struct value_sink *sink);
/* The paths that start at the outcome, and the exception if there is one. */
bool selection_write_exit(const struct selection *selection, uint32_t method_index,
                          const struct frame *frame, int64_t duration_ns,
                          const struct value_sink *sink);

/* Makes sure that a capture's probes see every call, or says which methods have calls that they
 * cannot see. The runtime recompiles ordinary inliners by itself; this deals with the rest.
 * Control thread only. */
#pragma once

#include "profiler/shared/base/macros.h"

#include <stdbool.h>
#include <stdint.h>

struct coverage;
struct probed_method;

/* Is told once of each method that is partial. */
typedef void coverage_listener(void *context, uint32_t row, const char *reason);

/* To be called before the rejit_reconcile that installs the methods, some of which may be NULL.
 * NULL when out of memory. */
MUST_USE struct coverage *coverage_create(struct probed_method *const *methods, uint32_t count,
                                          coverage_listener *listener, void *context);
/* To be called after it. */
void coverage_start(struct coverage *coverage);

/* Returns the latest time for the next call, on the monotonic clock. */
int64_t coverage_tick(struct coverage *coverage);
/* From then on, each call is seen unless the listener has been told otherwise. */
bool coverage_is_settled(const struct coverage *coverage);

/* To be called before the methods are released. It may still tell the listener. Accepts NULL. */
void coverage_destroy(struct coverage *coverage);

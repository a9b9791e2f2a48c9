/* All the watches that a method can have, as the profiler would hand them to the rewriter. */
#pragma once

#include "agent/locals/watches.h"
#include "tests/unit/rewrite/specimen.h"

/* Adds one for each statement, one of exits and one of throws. Free `out` either way. */
bool watch_requests_plan(struct watches *out, struct catalog *catalog, struct method_ref method,
                         const struct secret_names *rules, struct error *err);

/* An array in which each is linked to the next. The caller frees it. */
struct watch_request *watch_requests_of(const struct watches *watches);
struct watch_request watch_requests_for(const struct watch *watch);

/* With no points of a call. */
struct rewrite_request watch_requests_alone(struct specimen *s, uint32_t method);

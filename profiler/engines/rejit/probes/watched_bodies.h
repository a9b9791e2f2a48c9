/* The method bodies that have watches (profiler/shared/image/watch.h). To its captures, a watch is
 * a probed method like any other. But a body has just one IL, so that is built from all its
 * watches, and from the points of the probed method that holds the body, if one does. Control
 * thread only. */
#pragma once

#include "profiler/engines/rejit/probes/probed_method.h"

struct watch_request;

/* As probed_method_acquire, but the IL is built by the next commit, which may yet refuse it. */
MUST_USE struct probed_method *watched_bodies_acquire(struct module *module, uint32_t token,
                                                      struct reader description, struct error *err);

/* Builds the IL of the bodies that have changed. Call it before rejit_reconcile, after any probed
 * method was acquired or released. */
void watched_bodies_commit(void);

/* For probed_method.c. Each accepts a body with no watch. */
const struct watch_request *watched_bodies_list(const struct module *module, uint32_t token);
void watched_bodies_make_way(const struct module *module, uint32_t token);
void watched_bodies_note_change(const struct module *module, uint32_t token);

/* The inside of a probed method, for probed_method.c and watched_bodies.c. */
#pragma once

#include "profiler/engines/rejit/probes/plan.h"
#include "profiler/engines/rejit/probes/probed_method.h"
#include "profiler/engines/rejit/reconciler/rejit.h"

struct watched_body;

/* One that is a watch has no IL of its own: its `body` only names the method. */
struct probed_method {
    struct method_context context;
    struct probed_method *next;
    enum engine engine;
    struct plan plan;
    const char *reason; /* why its end cannot be seen, or why a watch is refused; or NULL */
    const char *bypass_reason;
    struct replacement body;
    const struct probe_point *points; /* of that body */
    size_t point_count;
    struct watched_body *watched_body; /* NULL unless it is a watch */
    struct watch_request watch;
    uint32_t user_count;
    bool can_tag, was_installed, has_task_hooks, has_task_sources;
    const char *_Atomic rejected;    /* static text that says why, or NULL */
    struct replacement move_nexts[]; /* for each machine of the plan */
};

/* Has no points, and no IL yet. NULL when out of memory. */
struct probed_method *probed_method_allocate(struct module *module, uint32_t token,
                                             uint32_t machine_count);

/* The one whose IL is wanted for this body, or NULL. */
struct probed_method *probed_method_holding(const struct module *module, uint32_t token);
/* Builds and wants that IL again, with the watches that the body now has. A failure changes
 * nothing. */
MUST_USE bool probed_method_rewrite_again(struct probed_method *method, uint32_t token,
                                          struct error *err);

/* A method that captures have asked one engine for. Its code depends only on whether any of them
 * still does, never on which. It is never freed. Control thread only. */
#pragma once

#include "profiler/calls/method_context.h"
#include "profiler/runtime/corprof.h"
#include "profiler/shared/wire/arguments.h"

struct metadata;
struct module;
struct probed_method;

/* Counts a user. The first one has the IL or the hooks installed by the next rejit_reconcile.
 * A refusal's detail does not name the method. */
MUST_USE struct probed_method *probed_method_acquire(struct module *module, uint32_t token,
                                                     enum engine engine, struct error *err);
/* The same for the GetResult of a ValueTask's source; see task_sources.h. */
MUST_USE struct probed_method *probed_method_acquire_source(struct module *module, uint32_t token,
                                                            struct error *err);
bool probed_method_gives_source_result(const struct metadata *md, uint32_t token);
/* Gives the IL a POINT_TAG, from the next rejit_reconcile on. */
MUST_USE bool probed_method_add_tag_point(struct probed_method *method, struct error *err);
/* The last user's leaving has them removed by the next rejit_reconcile. */
void probed_method_release(struct probed_method *method);

/* Its own, and each MoveNext that has probes for it. */
size_t probed_method_body_count(const struct probed_method *method);
struct method_def probed_method_body(const struct probed_method *method, size_t index);
/* Whether it is the watch of a line; see watched_bodies.h. */
bool probed_method_is_line(const struct probed_method *method);

const struct method_context *probed_method_context(const struct probed_method *method);
struct method_status probed_method_status(const struct probed_method *method);
/* NULL, or why some calls do not reach its probes until its last user has left. */
const char *probed_method_bypass_reason(const struct probed_method *method);

enum tree_role {
    IN_NO_TREE,
    IN_TREES_AS_ROOT, /* and as a callee too, where a root is running */
    IN_TREES_AS_CALLEE,
};

/* Shows the method's calls to a slot's capture, as its method number `row`. */
void probed_method_arm(struct probed_method *method, uint8_t slot, uint16_t row,
                       enum tree_role role);
/* Until it is disarmed for that slot. */
void probed_method_start_tagging(struct probed_method *method, uint8_t slot);
void probed_method_disarm(struct probed_method *method, uint8_t slot);

/* Hides the parts of a path that its route names as secrets, as in /reset/{token}. The profiler
 * cannot do that: it reads the path before the request is routed. */
#pragma once

#include "agent/support/numbering.h"
#include "profiler/shared/secrets/secret_names.h"

bool route_secrets_are_named(const char *route, const struct secret_names *rules);

/* Appends the path with those segments redacted. False, and appends nothing, if the route has no
 * parameter with a secret's name. */
bool route_secrets_redact(struct writer *out, const char *path, const char *route,
                          const struct secret_names *rules);

/* Whole routes, or the parts that a controller or a group adds to. A zeroed set is empty. */
struct route_set {
    struct numbering routes;
    struct numbering literals; /* their segments that are no parameters, in lower case */
    struct numbering anchors;  /* of each route with a secret, the literal that is nearest to it */
    bool has_bare_secret;      /* one has no literal, so that any path may be its */
};

void route_set_add(struct route_set *set, const char *route, const struct secret_names *rules);
void route_set_free(struct route_set *set);

/* Whether the route says what each part of the path is. That of a catch-all or of a rewritten path
 * does not, and neither does "". */
bool route_secrets_are_settled(const char *path, const char *route);

/* For any other path: appends it without what may be the secret of some route. Returns whether it
 * has hidden anything. */
bool route_secrets_redact_stray(struct writer *out, const char *path, bool is_routed,
                                const struct route_set *set);

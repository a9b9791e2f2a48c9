/* Hides the parts of a path that its route names as secrets, as in /reset/{token}. The profiler
 * cannot do that: it reads the path before the request is routed. */
#pragma once

#include "profiler/shared/base/writer.h"
#include "profiler/shared/secrets/secret_names.h"

/* Appends the path with those segments redacted. False, and appends nothing, if the route has no
 * parameter with a secret's name. */
bool route_secrets_redact(struct writer *out, const char *path, const char *route,
                          const struct secret_names *rules);

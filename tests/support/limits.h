/* A container's limits, as the files that a cgroup would show. Nothing enforces them. */
#pragma once

/* A `wrapper` for an app, which gives it a mount namespace with those files. */
const char *const *limits_wrapper(long memory_bytes, int millicores);

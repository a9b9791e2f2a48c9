/* What /proc tells about a process in our PID namespace, or in one below it. Any thread may call.
 */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

#include <limits.h>
#include <sys/types.h>

/* Appends the pid of each, as a u32. */
void visible_process_list(struct writer *pids);

struct visible_folder {
    char
        path[PATH_MAX]; /* by which we reach it: through /proc, where the app's own path won't do */
    size_t length_in_app; /* of the app's own path */
};

/* The folder where a runtime in that process would put its socket. It may not exist. */
void visible_process_folder(pid_t pid, struct visible_folder *out);

/* For a .NET process that discovery can't ask, sets a diagnosis. Returns false for any other. */
bool visible_process_diagnose(pid_t pid, struct error *diagnosis);

/* Reads a process's threads, memory, CPU time and container limits from /proc and from cgroup v1 or
 * v2. Any thread, outside probes. */
#pragma once

#include "profiler/shared/wire/features.h"

/* `process` is its folder in /proc. `root` stands before the paths that it sees: "" for our own. */
struct vitals vitals_read(const char *process, const char *root);

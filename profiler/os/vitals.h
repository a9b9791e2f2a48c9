/* Reads a process's threads, memory and container limits from /proc and from cgroup v1 or v2.
 * Any thread, outside probes. */
#pragma once

#include "profiler/shared/wire/features.h"

/* `root` stands before every path: "" for this process. */
struct vitals vitals_read(const char *root);

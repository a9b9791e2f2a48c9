/* How much more memory the app may take before the kernel kills it. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct memory_room {
    uint64_t own_bytes;  /* the app's private memory that is resident */
    uint64_t free_bytes; /* under the tightest limit: that of a cgroup, or the machine's */
    bool knows_limits;   /* false where the files of its cgroup cannot be read */
    bool has_seccomp;
};

struct memory_room memory_room_measure(void);

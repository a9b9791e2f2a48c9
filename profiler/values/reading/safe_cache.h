/* Keeps what a probe has read through profiler/os/safe_memory.h, to spare it system calls. */
#pragma once

#include "profiler/os/safe_memory.h"
#include "profiler/values/reading/layout.h"

#include <stddef.h>

enum {
    SAFE_LINE_COUNT = 32,
};

/* The cost of a read is the system call, not the bytes. Zero `filled` to start. */
struct safe_cache {
    uint32_t filled; /* lines ever */
    struct safe_line {
        uintptr_t address;
        uint32_t number; /* in the order of reading */
    } labels[SAFE_LINE_COUNT];
    uint8_t lines[SAFE_LINE_COUNT][SAFE_LINE_BYTES];
};

/* In a probe, with a reference just read from `place`. Its object may be younger than lines that
 * were read before that one, so those that could hold any of it are dropped. Accepts NULL. */
void safe_cache_follow(struct safe_cache *cache, uintptr_t place, uintptr_t object);

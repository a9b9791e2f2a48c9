/* Reads the app's memory through the kernel, which reports a bad address in place of a fault. */
#pragma once

#include "profiler/values/reading/layout.h"

#include <stddef.h>

enum {
    /* A line is aligned, and smaller than any page, so it is readable whole or not at all. */
    SAFE_LINE_BYTES = 1024,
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

/* Control thread, while no probe is armed. */
void safe_read_start(void);
void safe_read_stop(void);

/* NULL, or why it failed. Any thread, in a probe too. */
const struct layout *safe_read(uintptr_t address, void *out, size_t size);

/* In a probe, with a reference just read from `place`. Its object may be younger than lines that
 * were read before that one, so those that could hold any of it are dropped. Accepts NULL. */
void safe_cache_follow(struct safe_cache *cache, uintptr_t place, uintptr_t object);

/* Reads and writes the app's memory through the kernel, which reports a bad address in place of a
 * fault. Any thread, in a probe too, while an agent is in control. */
#pragma once

#include "profiler/shared/base/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LOWEST_ADDRESS = 4096,
    /* A line is aligned, and smaller than any page, so it is readable whole or not at all. */
    SAFE_LINE_BYTES = 1024,
};

enum read_result {
    READ_OK,
    READ_BAD_ADDRESS,
    READ_NO_PIPE,
};

/* Control thread, while no probe is armed. */
void safe_read_start(void);
void safe_read_stop(void);

enum read_result safe_read(uintptr_t address, void *out, size_t size);

MUST_USE static inline bool peek(uintptr_t address, void *out, size_t size)
{
    return address >= LOWEST_ADDRESS && safe_read(address, out, size) == READ_OK;
}

/* 0 if it cannot be read. */
static inline uintptr_t peek_word(uintptr_t address)
{
    uintptr_t word;
    return address % sizeof word == 0 && peek(address, &word, sizeof word) ? word : 0;
}

/* Writes go through a pipe, so that the kernel reports a page that has gone. */
struct poker {
    struct pipe *pipe;
};

MUST_USE bool poker_open(struct poker *poker);
void poker_close(const struct poker *poker);
/* Writes nothing if the page has gone. */
void poker_write(const struct poker *poker, uintptr_t address, uintptr_t word);

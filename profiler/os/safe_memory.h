/* Safe reads and writes of the runtime's own structures, which may change or go at any time. They
 * work while an agent is in control. */
#pragma once

#include "profiler/shared/base/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

MUST_USE bool peek(uintptr_t address, void *out, size_t size);
/* 0 if it cannot be read. */
uintptr_t peek_word(uintptr_t address);

/* Writes go through a pipe, so that the kernel reports a page that has gone. */
struct poker {
    struct pipe *pipe;
};

MUST_USE bool poker_open(struct poker *poker);
void poker_close(const struct poker *poker);
/* Writes nothing if the page has gone. */
void poker_write(const struct poker *poker, uintptr_t address, uintptr_t word);

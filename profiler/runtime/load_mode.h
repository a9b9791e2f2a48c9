/* How this library came into the process, and whether it can leave again. Any thread. */
#pragma once

#include "profiler/shared/wire/messages.h"

/* Set before any thread of ours starts. */
extern enum profiler_mode load_mode;

/* The profiler that we were to load at start-up, in whose place we stand. Set at the same time. */
extern struct chained_profiler {
    char library[CHAINED_TEXT_BYTES], failure[CHAINED_TEXT_BYTES]; /* each empty if there is none */
    bool has_hooks;                 /* the runtime's one set of Enter/Leave hooks is its */
    _Atomic bool has_event_session; /* it has started one, at any time */
} chained;

/* Notes that the library can never be unloaded. `reason` is static text that completes "it can't be
 * detached, because ...". The first one stands. */
void load_mode_pin(const char *reason);
const char *load_mode_pinned_by(void); /* NULL if nothing has */

/* These copy a path of at most `size` bytes, and are false if there is none. */
bool load_mode_own_library(char *path, size_t size);
/* Another library that offers the runtime a profiler. */
bool load_mode_other_profiler(char *path, size_t size);

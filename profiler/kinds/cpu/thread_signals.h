/* What the kernel shows of how one of this process's threads treats the timers' signal. */
#pragma once

#include "profiler/shared/base/macros.h"
#include "profiler/shared/wire/cpu.h"

#include <stdbool.h>

struct thread_signals {
    char name[CPU_THREAD_NAME_BYTES];
    /* The app's code has blocked it along with others. */
    bool is_blocked_by_app;
    /* It is blocked, perhaps only for a moment: by a signal handler, or inside libc. */
    bool is_blocked;
    bool is_pending;
};

/* False if the thread has ended, or /proc can't be read. */
MUST_USE bool thread_signals_read(uint32_t thread_id, struct thread_signals *out);

/* Whether it is in a call that waits for signals. Its own mask can't be seen meanwhile. */
bool thread_signals_is_waiting(uint32_t thread_id);

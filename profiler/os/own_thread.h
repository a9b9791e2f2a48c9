/* Threads that the profiler starts inside the app. */
#pragma once

#include "profiler/shared/base/error.h"

#include <pthread.h>

/* Starts a joinable thread that takes none of the app's signals. `name` begins with "clrprobe", is
 * at most 15 bytes and must outlive the thread. */
MUST_USE bool own_thread_start(pthread_t *thread, const char *name, void (*run)(void),
                               struct error *err);

/* Whether the caller is one of them. */
bool own_thread_is_current(void);

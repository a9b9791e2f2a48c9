/* The process's threads, as the kernel shows them. */
#pragma once

#include <stdint.h>
#include <time.h>

/* MAKE_THREAD_CPUCLOCK in the kernel's posix-timers.h. */
static inline clockid_t thread_cpu_clock(uint32_t thread_id)
{
    return (clockid_t)(~thread_id << 3 | 6);
}

/* The id that an entry of /proc/self/task stands for, or 0. */
uint32_t running_threads_id_in(const char *name);

/* Waits until each other thread that is runnable now, or whose name starts so, has had some
 * milliseconds of CPU time or has slept for as long. It gives up at the monotonic deadline. */
void running_threads_await_progress(const char *name, int64_t deadline_ns);

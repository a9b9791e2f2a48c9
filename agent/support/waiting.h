/* How the agent's threads wait for each other. */
#pragma once

#include "profiler/shared/base/error.h"

#include <pthread.h>
#include <stdint.h>

/* A lock, and a way to wait for a change in what it guards. It needs no destructor. */
struct monitor {
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

#define MONITOR_INITIALIZER                                                                        \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER                                        \
    }

void monitor_enter(struct monitor *monitor);
void monitor_leave(struct monitor *monitor);

/* These are called from inside. A wait may end with nothing changed. */
void monitor_notify(struct monitor *monitor);
void monitor_wait(struct monitor *monitor);
/* False once the monotonic deadline has passed. */
bool monitor_wait_until(struct monitor *monitor, int64_t deadline_ns);

/* A descriptor for poll, which is readable from a ring until it is cleared. -1 on failure. */
MUST_USE int doorbell_create(struct error *err);
void doorbell_ring(int fd);
void doorbell_clear(int fd);

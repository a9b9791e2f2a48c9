/* A thread of ours that works in passes, for which other threads can wait. A waiter takes a ticket,
 * which is served by the first pass that begins after that. */
#pragma once

#include "profiler/shared/base/error.h"

#include <pthread.h>
#include <stdint.h>

/* It must be static: old code and callbacks may come to wait at any time, also while it is stopped.
 */
struct worker {
    pthread_mutex_t lock;
    pthread_cond_t ticket_taken, ticket_served;
    uint64_t last_taken, serving, last_served, last_overdue;
    bool has_conditions, running;
    pthread_t thread;
};

#define WORKER_INITIALIZER                                                                         \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }
#define WORKER_NEVER INT64_MAX

/* Control thread. Stopping releases all waiters. */
MUST_USE bool worker_start(struct worker *worker, const char *name, void (*run)(void),
                           struct error *err);
void worker_stop(struct worker *worker);
bool worker_is_running(const struct worker *worker);

/* The worker's own thread. It sleeps until there is a ticket, or until `due_ns` on the monotonic
 * clock. False once it should return. */
bool worker_begin_pass(struct worker *worker, int64_t due_ns);
void worker_end_pass(struct worker *worker);

/* Any other thread. False if the worker is stopped, or if the deadline came first. */
bool worker_await_pass(struct worker *worker, int64_t deadline_ns);
/* The same, but without waiting while the first pass that a waiter gave up on has not ended. */
bool worker_await_unless_overdue(struct worker *worker, int64_t deadline_ns);
/* Asks for a pass, unless that would mean waiting for the lock. */
bool worker_try_wake(struct worker *worker);

#include "profiler/os/worker.h"

#include "profiler/os/own_thread.h"
#include "profiler/os/stall_guard.h"
#include "profiler/shared/base/clock.h"

#include <errno.h>

static void prepare_conditions(struct worker *worker)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&worker->ticket_taken, &attributes);
    pthread_cond_init(&worker->ticket_served, &attributes);
    pthread_condattr_destroy(&attributes);
    worker->has_conditions = true;
}

static void set_running(struct worker *worker, bool running)
{
    pthread_mutex_lock(&worker->lock);
    if (!worker->has_conditions)
        prepare_conditions(worker);
    worker->running = running;
    pthread_cond_signal(&worker->ticket_taken);
    pthread_cond_broadcast(&worker->ticket_served);
    pthread_mutex_unlock(&worker->lock);
}

bool worker_start(struct worker *worker, const char *name, void (*run)(void), struct error *err)
{
    set_running(worker, true);
    if (own_thread_start(&worker->thread, name, run, err))
        return true;
    set_running(worker, false);
    return false;
}

void worker_stop(struct worker *worker)
{
    set_running(worker, false);
    for (;; stall_guard_step(true)) {
        int64_t step_ns = stall_guard_deadline_ns() - clock_monotonic_ns();
        const struct timespec deadline = clock_timespec(clock_wall_ns() + step_ns);
        if (pthread_timedjoin_np(worker->thread, NULL, &deadline) != ETIMEDOUT)
            return;
    }
}

/* Only the control thread changes it, so that needs no lock to read it. */
bool worker_is_running(const struct worker *worker)
{
    return worker->running;
}

/* False when the deadline has passed. */
static bool wait_on(struct worker *worker, pthread_cond_t *condition, int64_t deadline_ns)
{
    const struct timespec deadline = clock_timespec(deadline_ns);
    return (deadline_ns == WORKER_NEVER
                ? pthread_cond_wait(condition, &worker->lock)
                : pthread_cond_timedwait(condition, &worker->lock, &deadline)) == 0;
}

bool worker_begin_pass(struct worker *worker, int64_t due_ns)
{
    pthread_mutex_lock(&worker->lock);
    while (worker->running && worker->last_served == worker->last_taken &&
           wait_on(worker, &worker->ticket_taken, due_ns)) {
    }
    worker->serving = worker->last_taken;
    bool running = worker->running;
    pthread_mutex_unlock(&worker->lock);
    return running;
}

void worker_end_pass(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->last_served = worker->serving;
    pthread_cond_broadcast(&worker->ticket_served);
    pthread_mutex_unlock(&worker->lock);
}

static uint64_t take_ticket(struct worker *worker)
{
    if (worker->running)
        pthread_cond_signal(&worker->ticket_taken);
    return ++worker->last_taken;
}

/* As wait_on, but the control thread comes back early, when it has seen to its deadlines. */
static bool wait_for_service(struct worker *worker, int64_t deadline_ns)
{
    int64_t step_ns = stall_guard_deadline_ns();
    if (wait_on(worker, &worker->ticket_served, MIN_OF(step_ns, deadline_ns)))
        return true;
    if (deadline_ns <= step_ns)
        return false;
    pthread_mutex_unlock(&worker->lock);
    stall_guard_step(true);
    pthread_mutex_lock(&worker->lock);
    return true;
}

/* Needs the lock. */
static bool await_pass(struct worker *worker, int64_t deadline_ns)
{
    uint64_t ticket = take_ticket(worker);
    while (worker->running && worker->last_served < ticket) {
        if (!wait_for_service(worker, deadline_ns)) {
            if (worker->last_overdue <= worker->last_served)
                worker->last_overdue = ticket;
            break;
        }
    }
    return worker->last_served >= ticket;
}

bool worker_await_pass(struct worker *worker, int64_t deadline_ns)
{
    pthread_mutex_lock(&worker->lock);
    bool served = await_pass(worker, deadline_ns);
    pthread_mutex_unlock(&worker->lock);
    return served;
}

bool worker_await_unless_overdue(struct worker *worker, int64_t deadline_ns)
{
    pthread_mutex_lock(&worker->lock);
    bool is_overdue = worker->last_served < worker->last_overdue;
    bool served = await_pass(worker, is_overdue ? 0 : deadline_ns);
    pthread_mutex_unlock(&worker->lock);
    return served;
}

bool worker_try_wake(struct worker *worker)
{
    if (pthread_mutex_trylock(&worker->lock) != 0)
        return false;
    take_ticket(worker);
    pthread_mutex_unlock(&worker->lock);
    return true;
}

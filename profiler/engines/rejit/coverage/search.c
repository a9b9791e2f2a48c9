#include "profiler/engines/rejit/coverage/search.h"

#include "profiler/engines/rejit/coverage/generated.h"
#include "profiler/engines/rejit/coverage/old_frames.h"
#include "profiler/engines/rejit/coverage/renewal.h"
#include "profiler/engines/rejit/coverage/suspended_calls.h"
#include "profiler/os/worker.h"
#include "profiler/shared/base/clock.h"

#include <stdlib.h>

enum {
    /* These count from the request, so that a queue of searches delays no reply for long. */
    GENERATED_LIMIT_MS = 3000,
    GRACE_MS = 750,
    /* These count from the beginning of their steps. */
    STACKS_LIMIT_MS = 1500,
    SUSPENDED_LIMIT_MS = 3000,
    SHUTDOWN_WAIT_MS = 1000,
};

struct search {
    struct search *next;
    struct copies copies;
    int64_t requested_ns;
    struct budget budget;
    _Atomic bool has_ended;
    bool is_released;
};

static struct worker worker = WORKER_INITIALIZER;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct search *queue; /* the first is the one that runs */
static bool is_shut_down;

static void sort(struct copies copies)
{
    qsort(copies.at, copies.count, sizeof *copies.at, old_frames_compare);
}

static void run_search(struct search *search)
{
    search->budget.grace_ns = search->requested_ns + GRACE_MS * NS_PER_MS - clock_monotonic_ns();
    bool has_generated = false;
    for (size_t i = 0; i < search->copies.count; i++)
        has_generated |= search->copies.at[i].is_generated;
    if (has_generated) {
        sort(search->copies);
        renewal_run(&search->copies, &search->budget);
    }
    sort(search->copies);
    search->budget.deadline_ns = clock_deadline_ns(STACKS_LIMIT_MS);
    old_frames_await(search->copies, &search->budget);
    search->budget.deadline_ns = clock_deadline_ns(SUSPENDED_LIMIT_MS);
    suspended_calls_await(search->copies, &search->budget);
}

static void destroy(struct search *search)
{
    free(search->copies.at);
    free(search);
}

/* Ends the search that has run, if any, and gives the next. */
static struct search *take_next(struct search *ended)
{
    pthread_mutex_lock(&lock);
    if (ended) {
        queue = ended->next;
        if (ended->is_released)
            destroy(ended);
        else
            ended->has_ended = true;
    }
    struct search *next = is_shut_down ? NULL : queue;
    pthread_mutex_unlock(&lock);
    return next;
}

static void run(void)
{
    for (bool running = true; running;) {
        running = worker_begin_pass(&worker, WORKER_NEVER);
        for (struct search *search = take_next(NULL); search; search = take_next(search))
            if (!search->budget.cancelled)
                run_search(search);
        worker_end_pass(&worker);
    }
}

struct search *search_start(struct copies copies)
{
    struct error ignored;
    struct search *search = calloc(1, sizeof *search);
    if (!search ||
        (!worker_is_running(&worker) && !worker_start(&worker, "clrprobe-search", run, &ignored))) {
        free(search);
        return NULL;
    }
    search->copies = copies;
    search->requested_ns = clock_monotonic_ns();
    search->budget.deadline_ns = search->requested_ns + GENERATED_LIMIT_MS * NS_PER_MS;
    pthread_mutex_lock(&lock);
    struct search **end = &queue;
    while (*end)
        end = &(*end)->next;
    *end = search;
    pthread_mutex_unlock(&lock);
    worker_await_pass(&worker, 0);
    return search;
}

const struct copies *search_result(const struct search *search)
{
    return search->has_ended ? &search->copies : NULL;
}

void search_release(struct search *search)
{
    if (!search)
        return;
    pthread_mutex_lock(&lock);
    search->budget.cancelled = true;
    search->is_released = true;
    if (search->has_ended)
        destroy(search);
    pthread_mutex_unlock(&lock);
}

void search_stop_all(void)
{
    if (worker_is_running(&worker))
        worker_stop(&worker);
    generated_restore_all();
}

void search_shut_down(void)
{
    pthread_mutex_lock(&lock);
    is_shut_down = true;
    bool is_busy = queue;
    for (struct search *search = queue; search; search = search->next)
        search->budget.cancelled = true;
    pthread_mutex_unlock(&lock);
    if (is_busy)
        worker_await_pass(&worker, clock_deadline_ns(SHUTDOWN_WAIT_MS));
}

#include "profiler/cpu/thread_timers.h"

#include "profiler/base/clock.h"
#include "profiler/cpu/thread_table.h"
#include "profiler/cpu/timer_signal.h"
#include "profiler/runtime/masks.h"
#include "profiler/stacks/resolver.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* With many threads, a search is not repeated for this many times its CPU time. */
    REST_FACTOR = 1000
};

struct timer_set {
    int64_t period_ns; /* 0 while the slot has none */
    int64_t next_search_ns;
    uint64_t refused_count;
    struct thread_table threads;
};

/* Starting and ending threads take it, so it is held for one thread's sake at a time. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct timer_set sets[CAPTURE_SLOT_COUNT];
static uint64_t timer_count, timer_budget, random_state;

static pthread_key_t ending_key;

/* Each timer holds one of the user's pending signals, and the runtime needs those to stop threads
 * for a collection. */
static uint64_t read_timer_budget(void)
{
    struct rlimit limit = {0};
    syscall(SYS_prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
    return limit.rlim_cur / 2;
}

/* With a random phase, a thread that uses less than a period has a fair chance of a sample. */
static int64_t random_phase_ns(int64_t period_ns)
{
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return 1 + (int64_t)(random_state >> 33) % period_ns;
}

static struct thread_entry *add_timer(struct timer_set *set, uint32_t thread_id, bool is_new)
{
    struct thread_entry *entry = thread_table_add(&set->threads, thread_id);
    errno = EAGAIN;
    if (entry && timer_count < timer_budget)
        entry->timer = timer_signal_start_timer(
            &(struct timer_request){(uint8_t)(set - sets), thread_id, is_new,
                                    is_new ? 1 : random_phase_ns(set->period_ns), set->period_ns});
    bool has_timer = entry && entry->timer >= 0;
    timer_count += has_timer;
    /* The other errors mean that the thread has ended. */
    set->refused_count += !has_timer && errno != EINVAL && errno != ESRCH;
    return has_timer ? entry : NULL;
}

static void delete_timer(struct thread_entry *entry)
{
    if (entry->timer < 0)
        return;
    timer_signal_delete_timer(entry->timer);
    entry->timer = -1;
    timer_count--;
}

static void on_thread_ending(void *unused)
{
    (void)unused;
    struct cpu_sample end = {.thread_id = (uint32_t)syscall(SYS_gettid), .thread_is_new = true};
    prctl(PR_GET_NAME, end.thread_name);
    pthread_mutex_lock(&lock);
    for (struct timer_set *set = sets; set < sets + CAPTURE_SLOT_COUNT; set++) {
        struct thread_entry *entry = thread_table_visit(&set->threads, end.thread_id);
        if (!entry || !entry->is_new)
            continue;
        delete_timer(entry);
        end.cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - entry->cpu_ns;
        thread_table_remove(&set->threads, entry);
        resolver_post((uint8_t)(set - sets), RECORD_CPU_THREAD_END, (struct addresses){0},
                      reader_of(&end, sizeof end));
    }
    pthread_mutex_unlock(&lock);
}

static void adopt_this_thread(struct timer_set *set, uint32_t thread_id)
{
    struct thread_entry *entry = thread_table_visit(&set->threads, thread_id);
    if (entry && entry->is_new)
        return;
    /* A search has come first, or found an earlier thread with this id. */
    if (entry) {
        delete_timer(entry);
        thread_table_remove(&set->threads, entry);
    }
    entry = add_timer(set, thread_id, true);
    if (!entry || pthread_setspecific(ending_key, set) != 0)
        return;
    /* A native thread may have run for long before it first calls managed code. */
    int64_t used_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    entry->cpu_ns = used_ns < set->period_ns ? 0 : used_ns;
    entry->is_new = true;
}

hresult thread_timers_on_thread_started(void *self, runtime_thread_id thread, uint32_t os_id)
{
    (void)self, (void)thread;
    if (os_id != syscall(SYS_gettid))
        return HR_OK;
    int app_errno = errno;
    pthread_mutex_lock(&lock);
    for (struct timer_set *set = sets; set < sets + CAPTURE_SLOT_COUNT; set++)
        if (set->period_ns > 0)
            adopt_this_thread(set, os_id);
    pthread_mutex_unlock(&lock);
    errno = app_errno;
    return HR_OK;
}

/* 0 for a name that is no number. */
static uint32_t thread_id_in(const char *name)
{
    uint32_t id = 0;
    for (; *name >= '0' && *name <= '9'; name++)
        id = id * 10 + (uint32_t)(*name - '0');
    return id;
}

static bool search(struct timer_set *set)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    pthread_mutex_lock(&lock);
    thread_table_begin_round(&set->threads);
    pthread_mutex_unlock(&lock);
    for (const struct dirent *task; (task = readdir(tasks));) {
        uint32_t id = thread_id_in(task->d_name);
        pthread_mutex_lock(&lock);
        if (id && !thread_table_visit(&set->threads, id))
            add_timer(set, id, false);
        pthread_mutex_unlock(&lock);
    }
    closedir(tasks);
    pthread_mutex_lock(&lock);
    thread_table_end_round(&set->threads, delete_timer);
    pthread_mutex_unlock(&lock);
    return true;
}

void thread_timers_search(uint8_t slot)
{
    struct timer_set *set = &sets[slot];
    if (clock_monotonic_ns() < set->next_search_ns)
        return;
    int64_t begin_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    search(set);
    int64_t rest_ns = (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - begin_ns) * REST_FACTOR;
    set->next_search_ns = clock_monotonic_ns() + rest_ns;
}

uint64_t thread_timers_refused(uint8_t slot)
{
    pthread_mutex_lock(&lock);
    uint64_t count = sets[slot].refused_count;
    pthread_mutex_unlock(&lock);
    return count;
}

bool thread_timers_start(uint8_t slot, int64_t period_ns, struct error *err)
{
    static bool has_key;
    if (!has_key && pthread_key_create(&ending_key, on_thread_ending) != 0)
        return error_set(err, ERR_INTERNAL, "the app has used up its thread-local keys");
    has_key = true;
    if (!masks_acquire(MASK_THREADS, err))
        return false;
    timer_signal_open_slot(slot);
    pthread_mutex_lock(&lock);
    timer_budget = read_timer_budget();
    random_state += (uint64_t)clock_monotonic_ns();
    sets[slot] = (struct timer_set){.period_ns = period_ns};
    pthread_mutex_unlock(&lock);
    if (search(&sets[slot]))
        return true;
    error_set(err, ERR_UNSUPPORTED, "the app cannot list its threads in /proc/self/task: %s",
              strerror(errno));
    thread_timers_stop(slot);
    return false;
}

void thread_timers_stop(uint8_t slot)
{
    timer_signal_close_slot(slot);
    masks_release(MASK_THREADS);
    pthread_mutex_lock(&lock);
    sets[slot].period_ns = 0;
    thread_table_free(&sets[slot].threads, delete_timer);
    pthread_mutex_unlock(&lock);
}

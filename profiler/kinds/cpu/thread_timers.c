#include "profiler/kinds/cpu/thread_timers.h"

#include "profiler/kinds/cpu/thread_signals.h"
#include "profiler/kinds/cpu/thread_table.h"
#include "profiler/kinds/cpu/timer_signal.h"
#include "profiler/os/running_threads.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/shared/base/clock.h"
#include "profiler/stacks/resolver.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LEAST_CHECK_INTERVAL_MS = 20,
    MOST_CHECK_INTERVAL_MS = 200,
    /* With many threads, these are not repeated for so many times their CPU time. */
    CHECK_REST_FACTOR = 300,
    SEARCH_REST_FACTOR = 1000,
    /* A handler or libc holds the signal back too briefly to be seen this often in a row. */
    MAX_SUSPICION = 3,
    MAX_ADMISSION_NAPS = 5,
};

struct timer_set {
    int64_t period_ns; /* 0 while the slot has none */
    bool may_signal;
    bool has_listed_threads; /* so one that is not in the table began during the capture */
    int64_t next_search_ns;
    int64_t process_start_ns, own_ns;
    struct thread_totals totals;
    struct thread_table threads;
};

/* Starting and ending threads take it, so it is held for one thread's sake at a time. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct timer_set sets[CAPTURE_SLOT_COUNT];
static uint64_t timer_count, timer_budget;

static pthread_key_t ending_key;

/* Each timer holds one of the user's pending signals, and the runtime needs those to stop threads
 * for a collection. */
static uint64_t read_timer_budget(void)
{
    struct rlimit limit = {0};
    syscall(SYS_prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
    return limit.rlim_cur / 2;
}

/* Negative if the thread has ended. */
static int64_t read_thread_clock_ns(uint32_t thread_id)
{
    struct timespec time;
    return clock_gettime(thread_cpu_clock(thread_id), &time) == 0
               ? time.tv_sec * NS_PER_S + time.tv_nsec
               : -1;
}

static void report_time(struct timer_set *set, struct thread_entry *entry)
{
    struct cpu_sample time = {entry->seen_ns - entry->reported_ns, entry->id,
                              entry->state == THREAD_TIMED && entry->is_new, ""};
    memcpy(time.thread_name, entry->name, sizeof time.thread_name);
    if (entry->state == THREAD_OWN)
        set->own_ns += time.cpu_ns;
    else if (time.cpu_ns > 0 &&
             !resolver_post((uint8_t)(set - sets), RECORD_CPU_THREAD_END, (struct addresses){0},
                            reader_of(&time, sizeof time)))
        return;
    entry->reported_ns = entry->seen_ns;
}

static void start_timer(struct timer_set *set, struct thread_entry *entry)
{
    errno = EAGAIN;
    entry->timer = timer_count < timer_budget
                       ? timer_signal_start_timer((uint8_t)(set - sets), entry->id, set->period_ns)
                       : -1;
    entry->state = entry->timer >= 0 ? THREAD_TIMED : THREAD_BARRED;
    timer_count += entry->timer >= 0;
    /* The other errors mean that the thread has ended. */
    set->totals.refused_count += entry->timer < 0 && errno != EINVAL && errno != ESRCH;
}

/* Since Linux 6.13, deleting a timer also withdraws its pending signal. */
static void bar(struct timer_set *set, struct thread_entry *entry)
{
    if (entry->state == THREAD_TIMED) {
        timer_signal_delete_timer(entry->timer);
        timer_count--;
    }
    report_time(set, entry);
    entry->state = THREAD_BARRED;
}

static void forget(struct timer_set *set, struct thread_entry *entry)
{
    bar(set, entry);
    thread_table_remove(&set->threads, entry);
}

/* NULL if the thread has ended, or memory has run out. */
static struct thread_entry *find_or_add(struct timer_set *set, uint32_t thread_id)
{
    int64_t used_ns = read_thread_clock_ns(thread_id);
    struct thread_entry *entry = thread_table_find(&set->threads, thread_id);
    if (entry && used_ns >= entry->seen_ns)
        return entry;
    /* A clock that has gone back is that of a later thread with the same id. */
    if (entry)
        forget(set, entry);
    entry = used_ns < 0 ? NULL : thread_table_add(&set->threads, thread_id);
    if (entry && !set->has_listed_threads)
        entry->seen_ns = entry->reported_ns = used_ns;
    return entry;
}

/* The entry stays until the thread is gone, or a search would count its time again. */
static void on_thread_ending(void *unused)
{
    (void)unused;
    uint32_t thread_id = (uint32_t)syscall(SYS_gettid);
    pthread_mutex_lock(&lock);
    for (struct timer_set *set = sets; set < sets + CAPTURE_SLOT_COUNT; set++) {
        struct thread_entry *entry = thread_table_find(&set->threads, thread_id);
        if (!entry || entry->state == THREAD_OWN)
            continue;
        prctl(PR_GET_NAME, entry->name);
        entry->seen_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        bar(set, entry);
    }
    pthread_mutex_unlock(&lock);
}

static void adopt_this_thread(struct timer_set *set, uint32_t thread_id)
{
    struct thread_entry *entry = find_or_add(set, thread_id);
    if (!entry || entry->state != THREAD_UNTIMED || pthread_setspecific(ending_key, set) != 0)
        return;
    prctl(PR_GET_NAME, entry->name);
    if (starts_with(entry->name, "clrprobe"))
        return;
    entry->is_new = true;
    if (set->may_signal && timer_signal_suits_this_thread())
        start_timer(set, entry);
    else
        entry->state = THREAD_BARRED;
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

void thread_timers_admit(uint8_t slot, uint32_t thread_id, bool has_managed_frames)
{
    struct thread_signals signals;
    if (!thread_signals_read(thread_id, &signals))
        return;
    /* Any other thread without frames is a library's, which once called managed code. */
    if (!has_managed_frames && thread_id != (uint32_t)getpid() &&
        !starts_with(signals.name, ".NET Finalizer") && !starts_with(signals.name, ".NET Tiered"))
        return;
    if (signals.is_blocked_by_app || thread_signals_is_waiting(thread_id))
        return;
    /* One that was running has just been paused in the runtime's handler, and is about to leave. */
    const struct timespec nap = clock_timespec(NS_PER_MS);
    for (int i = 0; signals.is_blocked && i < MAX_ADMISSION_NAPS; i++) {
        nanosleep(&nap, NULL);
        if (!thread_signals_read(thread_id, &signals))
            return;
    }
    struct timer_set *set = &sets[slot];
    pthread_mutex_lock(&lock);
    struct thread_entry *entry = set->may_signal ? find_or_add(set, thread_id) : NULL;
    if (entry)
        entry->is_admitted = true;
    if (entry && entry->state == THREAD_UNTIMED && !signals.is_blocked)
        start_timer(set, entry);
    pthread_mutex_unlock(&lock);
}

/* The runtime does not announce the GC's threads. They run none of the app's code, so no other
 * thread inherits their names. */
static void classify(struct timer_set *set, struct thread_entry *entry,
                     const struct thread_signals *signals)
{
    if (starts_with(signals->name, "clrprobe"))
        entry->state = THREAD_OWN;
    else if (set->may_signal && !signals->is_blocked &&
             (entry->is_admitted || starts_with(signals->name, ".NET Server GC") ||
              starts_with(signals->name, ".NET BGC")))
        start_timer(set, entry);
}

static void judge(struct timer_set *set, struct thread_entry *entry,
                  const struct thread_signals *signals)
{
    memcpy(entry->name, signals->name, sizeof entry->name);
    if (entry->state == THREAD_UNTIMED)
        classify(set, entry, signals);
    if (entry->state != THREAD_TIMED)
        return;
    entry->suspicion = signals->is_blocked && signals->is_pending ? entry->suspicion + 1 : 0;
    if (signals->is_blocked_by_app || entry->suspicion == MAX_SUSPICION ||
        timer_signal_has_stopped_timer(entry->timer))
        bar(set, entry);
}

/* A thread that has not run has changed nothing. /proc is read without the lock. */
static void check_thread(struct timer_set *set, uint32_t thread_id)
{
    struct thread_entry *entry = thread_table_find(&set->threads, thread_id);
    int64_t used_ns = read_thread_clock_ns(thread_id);
    if (used_ns < entry->seen_ns) {
        forget(set, entry);
        return;
    }
    bool needs_judging = entry->state != THREAD_OWN && (used_ns > entry->seen_ns || !*entry->name);
    entry->seen_ns = used_ns;
    if (needs_judging) {
        struct thread_signals signals;
        pthread_mutex_unlock(&lock);
        bool is_read = thread_signals_read(thread_id, &signals);
        pthread_mutex_lock(&lock);
        entry = thread_table_find(&set->threads, thread_id);
        if (!entry)
            return;
        if (is_read)
            judge(set, entry, &signals);
    }
    if (entry->state == THREAD_TIMED && !set->may_signal)
        bar(set, entry);
    else if (entry->state != THREAD_TIMED)
        report_time(set, entry);
}

static void check_threads(struct timer_set *set)
{
    uint32_t id = 0;
    do {
        pthread_mutex_lock(&lock);
        const struct thread_entry *next = thread_table_after(&set->threads, id);
        id = next ? next->id : 0;
        if (id)
            check_thread(set, id);
        pthread_mutex_unlock(&lock);
    } while (id);
}

static bool search(struct timer_set *set)
{
    int64_t begin_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    for (const struct dirent *task; (task = readdir(tasks));) {
        uint32_t id = running_threads_id_in(task->d_name);
        pthread_mutex_lock(&lock);
        if (id && !thread_table_find(&set->threads, id))
            find_or_add(set, id);
        pthread_mutex_unlock(&lock);
    }
    closedir(tasks);
    int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - begin_ns;
    set->next_search_ns = clock_monotonic_ns() + cost_ns * SEARCH_REST_FACTOR;
    return true;
}

static void forbid_signals(struct timer_set *set)
{
    pthread_mutex_lock(&lock);
    set->may_signal = false;
    pthread_mutex_unlock(&lock);
}

/* The process's clock is read first, so that none of our own time can pass for the app's. */
static void read_clocks(struct timer_set *set)
{
    int64_t process_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - set->process_start_ns;
    check_threads(set);
    pthread_mutex_lock(&lock);
    set->totals.app_ns = MAX_OF(process_ns - set->own_ns, 0);
    pthread_mutex_unlock(&lock);
}

int64_t thread_timers_check(uint8_t slot)
{
    struct timer_set *set = &sets[slot];
    if (set->may_signal && !timer_signal_is_still_safe())
        forbid_signals(set);
    if (clock_monotonic_ns() >= set->next_search_ns)
        search(set);
    int64_t begin_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    read_clocks(set);
    int64_t rest_ns = (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - begin_ns) * CHECK_REST_FACTOR;
    /* At a low rate, these checks would cost more than the samples. */
    rest_ns = MAX_OF(rest_ns, 2 * set->period_ns);
    return clock_monotonic_ns() + MIN_OF(MAX_OF(rest_ns, LEAST_CHECK_INTERVAL_MS * NS_PER_MS),
                                         MOST_CHECK_INTERVAL_MS * NS_PER_MS);
}

struct thread_totals thread_timers_totals(uint8_t slot)
{
    pthread_mutex_lock(&lock);
    struct thread_totals totals = sets[slot].totals;
    pthread_mutex_unlock(&lock);
    return totals;
}

bool thread_timers_start(uint8_t slot, int64_t period_ns, bool may_signal, struct error *err)
{
    static bool has_key;
    if (!has_key && pthread_key_create(&ending_key, on_thread_ending) != 0)
        return error_set(err, ERR_INTERNAL, "the app has used up its thread-local keys");
    has_key = true;
    if (!event_mask_acquire(MASK_THREADS, err))
        return false;
    timer_signal_open_slot(slot);
    struct timer_set *set = &sets[slot];
    pthread_mutex_lock(&lock);
    timer_budget = read_timer_budget();
    *set = (struct timer_set){.period_ns = period_ns, .may_signal = may_signal};
    pthread_mutex_unlock(&lock);
    if (!search(set)) {
        error_set(err, ERR_UNSUPPORTED, "the app cannot list its threads in /proc/self/task: %s",
                  strerror(errno));
        thread_timers_stop(slot);
        return false;
    }
    pthread_mutex_lock(&lock);
    set->has_listed_threads = true;
    set->process_start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    pthread_mutex_unlock(&lock);
    return true;
}

void thread_timers_stop(uint8_t slot)
{
    struct timer_set *set = &sets[slot];
    timer_signal_close_slot(slot);
    event_mask_release(MASK_THREADS);
    /* Without leave to signal, the last reading takes each thread's timer. */
    forbid_signals(set);
    search(set);
    read_clocks(set);
    pthread_mutex_lock(&lock);
    set->period_ns = 0;
    thread_table_free(&set->threads);
    pthread_mutex_unlock(&lock);
}

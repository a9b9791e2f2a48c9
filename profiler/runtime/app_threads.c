#include "profiler/runtime/app_threads.h"

#include "profiler/shared/base/clock.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

pthread_key_t app_thread_key;
bool app_threads_have_membarrier;
struct app_thread *_Atomic app_thread_hints[1 << APP_THREAD_HINT_BITS];

/* Records are reused but never freed, so the list can be walked with no lock. */
static struct app_thread *_Atomic first;
static _Atomic uint32_t record_count;

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static struct app_thread *spare; /* the records of threads that have ended */

static void reclaim(void *record)
{
    struct app_thread *thread = record;
    thread->owner = 0;
    pthread_mutex_lock(&spare_lock);
    thread->next_spare = spare;
    spare = thread;
    pthread_mutex_unlock(&spare_lock);
}

/* The runtime makes the same calls, so a seccomp filter that lets it run does not kill for them. */
static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

bool app_threads_start(void)
{
    app_threads_have_membarrier = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) &&
                                  membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    return pthread_key_create(&app_thread_key, reclaim) == 0;
}

static struct app_thread *take_record(void)
{
    pthread_mutex_lock(&spare_lock);
    struct app_thread *thread = spare;
    if (thread)
        spare = thread->next_spare;
    pthread_mutex_unlock(&spare_lock);
    if (thread)
        return thread;

    thread = aligned_alloc(_Alignof(struct app_thread), sizeof *thread);
    if (!thread)
        return NULL;
    memset(thread, 0, sizeof *thread);
    thread->number = record_count++;
    thread->next = first;
    while (!atomic_compare_exchange_weak(&first, &thread->next, thread)) {
    }
    return thread;
}

bool app_thread_register(void)
{
    if (app_thread_current())
        return true;
    struct app_thread *thread = take_record();
    if (!thread)
        return false;
    thread->trace_stack.depth = 0;
    thread->delays.start_ns = 0;
    thread->shadow.is_ready = false;
    stack_window_open(&thread->stack);
    thread->os_id = (uint32_t)syscall(SYS_gettid);
    if (pthread_setspecific(app_thread_key, thread) != 0) {
        reclaim(thread);
        return false;
    }
    thread->owner = arch_thread_pointer();
    app_thread_hints[app_thread_hint_index(thread->owner)] = thread;
    return true;
}

struct app_thread *app_thread_current_or_new(void)
{
    struct app_thread *thread = app_thread_current();
    if (thread)
        return thread;
    int saved_errno = errno;
    app_thread_register();
    errno = saved_errno;
    return app_thread_current();
}

void app_threads_wait_for_probes(void)
{
    const struct timespec pause = clock_timespec(50 * NS_PER_US);
    atomic_thread_fence(memory_order_seq_cst);
    if (app_threads_have_membarrier && !membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
        /* It has worked before. A store is seen by other processors far sooner than this. */
        const struct timespec drain = clock_timespec(20000 * NS_PER_US);
        nanosleep(&drain, NULL);
    }
    for (struct app_thread *thread = first; thread; thread = thread->next) {
        uint32_t count = thread->probe_count;
        while (count % 2 == 1 && thread->probe_count == count)
            nanosleep(&pause, NULL);
    }
}

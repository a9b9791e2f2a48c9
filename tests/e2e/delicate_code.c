/* Native code that a sampler's signal would disturb. Each piece burns CPU time for `ms`, and
 * returns 0 if all went as it does with no sampler. */
#include <alloca.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <ucontext.h>

/* musl has none of these, and is not asked for a coroutine. */
#pragma weak getcontext
#pragma weak makecontext
#pragma weak swapcontext
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    SMALL_STACK_BYTES = 64 << 10,
    STACK_LEFT_BYTES = 2000,
    ENOUGH_FOR_A_SIGNAL_BYTES = 24 << 10,
    UNTOUCHED = 0x5a,
};

typedef long piece(long ms);

EXPORTED piece burn, poll_with_signals_let_in, wait_for_signals, leave_signals_pending,
    use_nearly_all_stack, use_most_stack, run_coroutine, run_roomy_coroutine,
    move_handler_to_alternate_stack;
EXPORTED long on_new_thread(piece *run, long ms);

static long thread_cpu_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

long burn(long ms)
{
    for (long end_us = thread_cpu_us() + ms * 1000; thread_cpu_us() < end_us;)
        for (volatile int i = 0; i < 3000; i++) {
        }
    return 0;
}

static sigset_t block_all(sigset_t *before)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, before);
    return all;
}

long poll_with_signals_let_in(long ms)
{
    sigset_t before;
    long failures = 0;
    block_all(&before);
    for (long i = 0; i < ms; i++) {
        burn(1);
        failures += ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, &before) < 0;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failures;
}

long wait_for_signals(long ms)
{
    sigset_t before, all = block_all(&before);
    burn(ms);
    int signal = sigtimedwait(&all, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return signal < 0 && errno == EAGAIN ? 0 : signal;
}

/* The thread goes on blocking signals. */
long leave_signals_pending(long ms)
{
    sigset_t pending;
    block_all(NULL);
    burn(ms);
    sigpending(&pending);
    return sigismember(&pending, SIGRTMIN);
}

static long burn_with_stack_left(long ms, size_t left_bytes)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    volatile char *used = alloca((uintptr_t)&size - (uintptr_t)lowest - left_bytes);
    used[0] = 0;
    return burn(ms) + used[0];
}

long use_nearly_all_stack(long ms)
{
    return burn_with_stack_left(ms, STACK_LEFT_BYTES);
}

long use_most_stack(long ms)
{
    return burn_with_stack_left(ms, ENOUGH_FOR_A_SIGNAL_BYTES);
}

static long coroutine_ms;

static void coroutine(void)
{
    burn(coroutine_ms);
}

/* Its stack has no guard page, as a goroutine's has none. Counts the bytes written below it. */
static long burn_in_coroutine(long ms, size_t stack_bytes)
{
    static char memory[SMALL_STACK_BYTES];
    size_t below = sizeof memory - stack_bytes;
    ucontext_t caller, callee;
    memset(memory, UNTOUCHED, sizeof memory);
    coroutine_ms = ms;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = memory + below, .ss_size = stack_bytes};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine, 0);
    swapcontext(&caller, &callee);
    long written = 0;
    for (size_t i = 0; i < below; i++)
        written += memory[i] != UNTOUCHED;
    return written;
}

long run_coroutine(long ms)
{
    return burn_in_coroutine(ms, STACK_LEFT_BYTES);
}

long run_roomy_coroutine(long ms)
{
    return burn_in_coroutine(ms, ENOUGH_FOR_A_SIGNAL_BYTES);
}

/* Go's runtime does this to every handler as it is loaded. */
long move_handler_to_alternate_stack(long ms)
{
    struct sigaction action;
    sigaction(SIGRTMIN, NULL, &action);
    action.sa_flags |= SA_ONSTACK;
    return sigaction(SIGRTMIN, &action, NULL) + burn(ms);
}

struct job {
    piece *run;
    long ms, result;
};

static void *run_job(void *data)
{
    struct job *job = data;
    prctl(PR_SET_NAME, "delicate");
    job->result = job->run(job->ms);
    return NULL;
}

long on_new_thread(piece *run, long ms)
{
    struct job job = {run, ms, -1};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
    if (pthread_create(&thread, &attributes, run_job, &job) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return job.result;
}

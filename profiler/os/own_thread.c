#include "profiler/os/own_thread.h"

#include "profiler/shared/base/writer.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* The runtime's type loader runs on these threads, and musl's default of 128 KiB is too small. */
enum {
    STACK_BYTES = 1536 * 1024
};

struct start {
    const char *name;
    void (*run)(void);
};

static void *begin(void *argument)
{
    struct start start = *(struct start *)argument;
    free(argument);
    prctl(PR_SET_NAME, start.name);
    start.run();
    return NULL;
}

/* The runtime handles faults itself, and interrupts threads with a real-time signal. */
static void fill_with_app_signals(sigset_t *signals)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS};
    enum {
        FIRST_REAL_TIME_GLIBC = 34,
        FIRST_REAL_TIME_MUSL = 35
    };
    sigfillset(signals);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(signals, faults[i]);
    sigdelset(signals, FIRST_REAL_TIME_GLIBC);
    sigdelset(signals, FIRST_REAL_TIME_MUSL);
}

bool own_thread_start(pthread_t *thread, const char *name, void (*run)(void), struct error *err)
{
    pthread_attr_t attributes;
    struct start *start = malloc(sizeof *start);
    if (!start || pthread_attr_init(&attributes) != 0) {
        free(start);
        return error_out_of_memory(err);
    }
    *start = (struct start){name, run};
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    sigset_t blocked, before;
    fill_with_app_signals(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, &attributes, begin, start) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    pthread_attr_destroy(&attributes);
    if (started)
        return true;
    free(start);
    return error_set(err, ERR_INTERNAL,
                     "the app cannot start another thread; raise its pids limit");
}

bool own_thread_is_current(void)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    return starts_with(name, "clrprobe");
}

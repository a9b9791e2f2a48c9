#include "profiler/probes/wakeup.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int descriptor = -1;
static uint32_t user_count;

static void replace_descriptor(int next)
{
    pthread_mutex_lock(&lock);
    if (descriptor >= 0)
        close(descriptor);
    descriptor = next;
    pthread_mutex_unlock(&lock);
}

bool wakeup_acquire(struct error *err)
{
    if (user_count == 0)
        replace_descriptor((int)syscall(SYS_eventfd2, 0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (descriptor < 0)
        return error_set(err, ERR_INTERNAL, "the app gives us no descriptor: %s", strerror(errno));
    user_count++;
    return true;
}

void wakeup_release(void)
{
    if (--user_count == 0)
        replace_descriptor(-1);
}

int wakeup_descriptor(void)
{
    return descriptor;
}

bool wakeup_take(void)
{
    uint64_t count;
    return descriptor >= 0 && read(descriptor, &count, sizeof count) > 0;
}

void wakeup_send(void)
{
    const uint64_t one = 1;
    pthread_mutex_lock(&lock);
    if (descriptor >= 0)
        (void)!write(descriptor, &one, sizeof one);
    pthread_mutex_unlock(&lock);
}

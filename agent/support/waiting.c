#include "agent/support/waiting.h"

#include "profiler/shared/base/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>

void monitor_enter(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
}

void monitor_leave(struct monitor *monitor)
{
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_notify(struct monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

void monitor_wait(struct monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->lock);
}

bool monitor_wait_until(struct monitor *monitor, int64_t deadline_ns)
{
    struct timespec deadline = clock_timespec(deadline_ns);
    return pthread_cond_clockwait(&monitor->changed, &monitor->lock, CLOCK_MONOTONIC, &deadline) !=
           ETIMEDOUT;
}

int doorbell_create(struct error *err)
{
    int fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (fd < 0)
        error_set(err, ERR_INTERNAL, "cannot make an event descriptor: %s", strerror(errno));
    return fd;
}

void doorbell_ring(int fd)
{
    eventfd_write(fd, 1);
}

void doorbell_clear(int fd)
{
    eventfd_t rings;
    eventfd_read(fd, &rings);
}

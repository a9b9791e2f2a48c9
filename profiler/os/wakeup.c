#include "profiler/os/wakeup.h"

#include "profiler/os/pipes.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pipe *doorbell;
static uint32_t user_count;

static bool empty_doorbell(void)
{
    uint8_t rings[256];
    bool has_rung = false;
    while (read(doorbell->out, rings, sizeof rings) > 0)
        has_rung = true;
    return has_rung;
}

static void replace_doorbell(struct pipe *next)
{
    pthread_mutex_lock(&lock);
    if (doorbell && pipe_is_intact(doorbell))
        empty_doorbell();
    pipes_give_back(doorbell);
    doorbell = next;
    pthread_mutex_unlock(&lock);
}

bool wakeup_acquire(struct error *err)
{
    if (!doorbell)
        replace_doorbell(pipes_take());
    if (!doorbell)
        return error_set(err, ERR_INTERNAL, "the app gives us no descriptor: %s", strerror(errno));
    user_count++;
    return true;
}

void wakeup_release(void)
{
    if (--user_count == 0)
        replace_doorbell(NULL);
}

int wakeup_descriptor(void)
{
    return doorbell ? doorbell->out : -1;
}

bool wakeup_take(void)
{
    if (user_count == 0)
        return false;
    if (doorbell && pipe_is_intact(doorbell))
        return empty_doorbell();
    /* The app has closed it, so a call may have been lost. */
    replace_doorbell(pipes_take());
    return true;
}

void wakeup_send(void)
{
    const uint8_t ring = 1;
    pthread_mutex_lock(&lock);
    if (doorbell && pipe_is_intact(doorbell))
        (void)!write(doorbell->in, &ring, sizeof ring);
    pthread_mutex_unlock(&lock);
}

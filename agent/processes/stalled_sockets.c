#include "agent/processes/stalled_sockets.h"

#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/macros.h"

#include <pthread.h>

enum {
    MEMORY_MS = 10000 /* then it gets the full time again, in case it is merely slow */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t added;
static struct stalled {
    dev_t device;
    ino_t inode;
    struct timespec made; /* since inodes are reused */
    int64_t until_ns;
} recent[64];

void stalled_sockets_add(const struct stat *socket)
{
    pthread_mutex_lock(&lock);
    recent[added++ % COUNT_OF(recent)] = (struct stalled){
        socket->st_dev, socket->st_ino, socket->st_mtim, clock_deadline_ns(MEMORY_MS)};
    pthread_mutex_unlock(&lock);
}

bool stalled_sockets_has(const struct stat *socket)
{
    int64_t now_ns = clock_monotonic_ns();
    bool found = false;
    pthread_mutex_lock(&lock);
    for (const struct stalled *s = recent; s < recent + COUNT_OF(recent) && !found; s++)
        found = s->device == socket->st_dev && s->inode == socket->st_ino &&
                s->made.tv_sec == socket->st_mtim.tv_sec &&
                s->made.tv_nsec == socket->st_mtim.tv_nsec && now_ns < s->until_ns;
    pthread_mutex_unlock(&lock);
    return found;
}

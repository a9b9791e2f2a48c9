#include "profiler/kinds/contention/contention.h"

#include "profiler/events/event_pipe.h"
#include "profiler/events/subscribers.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/events.h"
#include "profiler/stacks/snapshot.h"

#include <pthread.h>

enum {
    CONTENTION_KEYWORD = 0x4000,
    LEVEL_INFORMATIONAL = 4,
    EVENT_CONTENTION_START = 81,
    EVENT_CONTENTION_STOP = 91,
    MANAGED_LOCK = 0, /* the ContentionFlags with which both events begin */
};

struct news {
    enum record_type type;
    struct addresses stack;
    struct lock_wait wait;
};

static struct audience audience;

static void post(struct capture *capture, const void *posted)
{
    const struct news *news = posted;
    if (!resolver_post(capture->slot, news->type, news->stack,
                       reader_of(&news->wait, sizeof news->wait)))
        audience_count(capture, COUNTER_DROPPED);
}

/* The stack is taken as the wait begins: at its end the thread holds the lock that others want. */
static void deliver(uint32_t event_id, struct reader payload)
{
    struct snapshot snapshot;
    if (reader_u8(&payload) != MANAGED_LOCK || audience.size == 0)
        return;
    struct news news = {RECORD_WAIT_ENDED, .wait = {clock_monotonic_ns(), pthread_self()}};
    if (event_id == EVENT_CONTENTION_START) {
        news.type = RECORD_WAIT_BEGAN;
        news.stack = snapshot_of_this_thread(&snapshot);
    }
    audience_tell(&audience, post, &news);
}

static struct event_source source = {CONTENTION_KEYWORD,
                                     LEVEL_INFORMATIONAL,
                                     {EVENT_CONTENTION_START, EVENT_CONTENTION_STOP},
                                     .deliver = deliver};

static void count_loss(struct capture *capture, uint8_t type, struct reader fields)
{
    (void)type, (void)fields;
    audience_count(capture, COUNTER_DROPPED);
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    (void)request, (void)reply;
    if (!audience_join(&audience, capture, &(struct resolver_client){.lost = count_loss}, err))
        return false;
    if (event_pipe_acquire(&source, err))
        return true;
    audience_leave(&audience, capture);
    return false;
}

static void stop(struct capture *capture)
{
    audience_leave(&audience, capture);
    event_pipe_release(&source);
}

const struct kind contention_capture_kind = {.start = start, .stop = stop};

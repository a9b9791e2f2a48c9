/* The profiler's half of the kind `contention`. */
#include "profiler/capture/capture.h"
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

struct notice {
    enum record_type type;
    struct addresses stack;
    struct lock_wait wait;
};

static struct subscribers subscribers;

static void post(struct capture *capture, const void *posted)
{
    const struct notice *notice = posted;
    if (!resolver_post(capture->slot, notice->type, notice->stack,
                       reader_of(&notice->wait, sizeof notice->wait)))
        capture_count(capture, COUNTER_DROPPED);
}

/* The stack is taken as the wait begins: at its end the thread holds the lock that others want. */
static void deliver(uint32_t event_id, struct reader payload)
{
    struct snapshot snapshot;
    if (reader_u8(&payload) != MANAGED_LOCK || subscribers.count == 0)
        return;
    struct notice notice = {RECORD_WAIT_ENDED, .wait = {clock_monotonic_ns(), pthread_self()}};
    if (event_id == EVENT_CONTENTION_START) {
        notice.type = RECORD_WAIT_BEGAN;
        notice.stack = snapshot_of_this_thread(&snapshot);
    }
    subscribers_notify(&subscribers, post, &notice);
}

static struct event_source source = {CONTENTION_KEYWORD,
                                     LEVEL_INFORMATIONAL,
                                     {EVENT_CONTENTION_START, EVENT_CONTENTION_STOP},
                                     .deliver = deliver};

static void count_loss(struct capture *capture, uint8_t type, struct reader fields)
{
    (void)type, (void)fields;
    capture_count(capture, COUNTER_DROPPED);
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    (void)request, (void)reply;
    if (!subscribers_add(&subscribers, capture, &(struct resolver_client){.lost = count_loss}, err))
        return false;
    if (event_pipe_acquire(&source, err))
        return true;
    subscribers_remove(&subscribers, capture);
    return false;
}

static void stop(struct capture *capture)
{
    subscribers_remove(&subscribers, capture);
    event_pipe_release(&source);
}

const struct kind contention_capture_kind = {.start = start, .stop = stop};

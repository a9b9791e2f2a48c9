#include "profiler/events/subscribers.h"

bool subscribers_add(struct subscribers *subscribers, struct capture *capture,
                     const struct resolver_client *client, struct error *err)
{
    if (!resolver_open(capture, client, err))
        return false;
    subscribers->captures[capture->slot] = capture;
    slot_guard_open(&subscribers->guards[capture->slot]);
    subscribers->count++;
    return true;
}

void subscribers_remove(struct subscribers *subscribers, struct capture *capture)
{
    subscribers->count--;
    slot_guard_close(&subscribers->guards[capture->slot]);
    resolver_close(capture);
}

void subscribers_notify(struct subscribers *subscribers,
                        void (*notify)(struct capture *, const void *event), const void *event)
{
    for (size_t slot = 0; slot < CAPTURE_SLOT_COUNT; slot++) {
        if (!slot_guard_enter(&subscribers->guards[slot]))
            continue;
        notify(subscribers->captures[slot], event);
        slot_guard_leave(&subscribers->guards[slot]);
    }
}

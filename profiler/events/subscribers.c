#include "profiler/events/subscribers.h"

#include "profiler/shared/base/clock.h"

bool audience_join(struct audience *audience, struct capture *capture,
                   const struct resolver_client *client, struct error *err)
{
    if (!resolver_open(capture, client, err))
        return false;
    audience->seats[capture->slot].capture = capture;
    audience->size++;
    return true;
}

void audience_leave(struct audience *audience, struct capture *capture)
{
    struct seat *seat = &audience->seats[capture->slot];
    audience->size--;
    seat->capture = NULL;
    while (seat->visitors > 0)
        clock_nap(50 * NS_PER_US);
    resolver_close(capture);
}

void audience_tell(struct audience *audience, void (*tell)(struct capture *, const void *news),
                   const void *news)
{
    for (struct seat *seat = audience->seats; seat < audience->seats + CAPTURE_SLOT_COUNT; seat++) {
        if (!seat->capture)
            continue;
        seat->visitors++;
        struct capture *capture = seat->capture;
        if (capture)
            tell(capture, news);
        seat->visitors--;
    }
}

/* The captures that want to hear of something that happens on the app's threads. A zeroed audience
 * is empty. Callbacks can come at any time, so it must be static. */
#pragma once

#include "profiler/stacks/resolver.h"

struct audience {
    _Atomic uint32_t size;
    struct seat {
        struct capture *_Atomic capture;
        _Atomic uint32_t visitors;
    } seats[CAPTURE_SLOT_COUNT];
};

/* Control thread. These also open and close the capture's resolver client. */
MUST_USE bool audience_join(struct audience *audience, struct capture *capture,
                            const struct resolver_client *client, struct error *err);
void audience_leave(struct audience *audience, struct capture *capture);

/* Any thread; no lock. Calls `tell` for each capture, which cannot leave meanwhile. */
void audience_tell(struct audience *audience, void (*tell)(struct capture *, const void *news),
                   const void *news);

/* Adds to the capture's one row of counters. */
static inline void audience_count(const struct capture *capture, enum counter counter)
{
    counters_add(&capture->counters, 0, 0, counter, 1);
}

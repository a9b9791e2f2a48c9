/* The captures that want to hear of something that happens on the app's threads. A zeroed list is
 * empty. Callbacks can come at any time, so it must be static. */
#pragma once

#include "profiler/os/slot_guard.h"
#include "profiler/stacks/resolver.h"

struct subscribers {
    _Atomic uint32_t count;
    struct capture *captures[CAPTURE_SLOT_COUNT];
    struct slot_guard guards[CAPTURE_SLOT_COUNT];
};

/* Control thread. These also open and close the capture's resolver client. */
MUST_USE bool subscribers_add(struct subscribers *subscribers, struct capture *capture,
                              const struct resolver_client *client, struct error *err);
void subscribers_remove(struct subscribers *subscribers, struct capture *capture);

/* Any thread; no lock. Calls `notify` for each capture, which cannot be removed meanwhile. */
void subscribers_notify(struct subscribers *subscribers,
                        void (*notify)(struct capture *, const void *event), const void *event);

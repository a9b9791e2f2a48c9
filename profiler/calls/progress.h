/* What a probe remembers between the attempts of its retry loop, in the `progress` local of the
 * generated IL, and the waits between those attempts. However they add up, a point holds up the
 * app's thread for about WAIT_LIMIT_MS at most, and as long again for each stack that is new. The
 * wait for a revert has a limit of its own. */
#pragma once

#include "profiler/calls/probe_abi.h"

#include <stdbool.h>
#include <string.h>

enum {
    LAST_ATTEMPT = 31
};

enum wait_cause {
    WAIT_FOR_THREAD_RECORD,
    WAIT_FOR_LAYOUTS,
    WAIT_FOR_SUSPENSION, /* another thread is about to say which call a task stands for */
    WAIT_FOR_CALLERS,
    WAIT_FOR_SOURCE, /* see task_sources.h */
    WAIT_FOR_REVERT, /* see recursion.h */
};

/* All zero in the first attempt. */
struct progress {
    uint32_t done_slots;
    uint16_t admitted_serial; /* of the capture that has counted this call against its limits */
    uint16_t waited_steps : 7;
    uint16_t attempt : 5, cause : 3, last_try : 1;
};
_Static_assert(sizeof(struct progress) == sizeof(uint64_t), "it lives in one 64-bit local");

static inline struct progress progress_load(const uint64_t *local)
{
    struct progress progress;
    memcpy(&progress, local, sizeof progress);
    return progress;
}

/* Each stores the progress and returns what the probe is to answer. */

static inline enum probe_reply progress_done(uint64_t *local)
{
    *local = 0;
    return PROBE_DONE;
}

static inline enum probe_reply progress_again(uint64_t *local, struct progress progress)
{
    if (progress.attempt < LAST_ATTEMPT)
        progress.attempt++;
    else
        progress.last_try = true;
    memcpy(local, &progress, sizeof progress);
    return PROBE_AGAIN;
}

static inline enum probe_reply progress_wait_for(uint64_t *local, struct progress progress,
                                                 enum wait_cause cause)
{
    progress.cause = cause;
    progress_again(local, progress);
    return PROBE_WAIT;
}

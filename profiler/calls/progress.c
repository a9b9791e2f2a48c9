#include "profiler/calls/progress.h"

enum {
    LAST_ATTEMPT = 31
};

enum probe_reply progress_again(uint64_t *local, struct progress progress)
{
    if (progress.attempt < LAST_ATTEMPT)
        progress.attempt++;
    else
        progress.last_try = true;
    memcpy(local, &progress, sizeof progress);
    return PROBE_AGAIN;
}

enum probe_reply progress_wait_for(uint64_t *local, struct progress progress, enum wait_cause cause)
{
    progress.cause = cause;
    progress_again(local, progress);
    return PROBE_WAIT;
}

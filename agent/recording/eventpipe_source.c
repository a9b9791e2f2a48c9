#include "agent/recording/kind.h"
#include "agent/sources/eventpipe/session.h"

static bool start(struct target *target, const struct source_start *capture, struct error *err)
{
    return session_start(&target->process, target->cancel_fd, capture, err);
}

const struct record_source eventpipe_source = {.reach = targets_reach, .start = start};

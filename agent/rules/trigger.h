/* A hidden capture in whose events rules look for their conditions. Only the runner of its process
 * may call. */
#pragma once

#include "agent/rules/backoff.h"
#include "agent/rules/rule_capture.h"

/* A zeroed one is closed. */
struct trigger {
    struct rule_capture capture;
    struct stream *stream;
    struct writer lines; /* events that have been read and not yet given */
    size_t given_bytes;
    struct backoff backoff;
};

/* Starts it, unless it is open or pauses after a failure. False only for a new failure. */
MUST_USE bool trigger_open(struct trigger *trigger, struct rule_process *process,
                           const struct rule *rule, const json_t *request, struct error *err);
/* Erases its capture. */
void trigger_close(struct trigger *trigger, struct rule_process *process);
/* The same, but the capture is kept as one of the rule's. */
void trigger_keep(struct trigger *trigger, struct rule_process *process, const struct rule *rule);

/* Closes it if it has ended. False if that was a failure. */
MUST_USE bool trigger_tend(struct trigger *trigger, struct rule_process *process,
                           struct error *err);

/* The next event that is stored, or NULL. It never waits. */
json_t *trigger_next_event(struct trigger *trigger);

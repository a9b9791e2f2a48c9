/* The captures of one request of an `always` rule in one process, one after another. Only the
 * runner of that process may call. */
#pragma once

#include "agent/rules/backoff.h"
#include "agent/rules/rule_capture.h"

/* It starts zeroed. */
struct succession {
    struct rule_capture capture;
    struct backoff backoff;
    uint64_t started_count;
    bool is_healthy; /* since its last failure, a capture has gone well */
};

/* Starts the next capture if that is due, and notes failures with the rule. Returns the monotonic
 * time at which the one after it is due. */
int64_t succession_tend(struct succession *self, struct rule_process *process,
                        const struct rule *rule, uint32_t index);

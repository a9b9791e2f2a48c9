/* One rule in one process: when it fires, and the captures that it has running. Only the runner of
 * that process may call. */
#pragma once

#include "agent/rules/succession.h"
#include "agent/rules/trigger.h"

enum {
    ASSIGNMENT_STOP_MS =
        5000 /* the longest wait for captures to end, as the process may be paused */
};

/* It starts zeroed but for the rule, which it holds. */
struct assignment {
    struct rule *rule;
    struct succession requests[RULE_MAX_CAPTURES]; /* only `always` uses more than their captures */
    uint64_t firing_count;
    struct backoff backoff; /* after a firing that started nothing */
    bool is_healthy;
    struct trigger exception;
    int64_t above_ns;       /* for how long its counter has been above the limit */
    uint32_t missing_count; /* events in a row without its counter, until one has it */
    bool has_seen_counter;
};

/* Returns the monotonic time at which it next has something to do by the clock. */
int64_t assignment_tend(struct assignment *self, struct rule_process *process);
/* Ends the pauses that follow failures. */
void assignment_retry_now(struct assignment *self);
/* For a rule on a counter: an event of a `counters` capture, and the failure of that capture. */
void assignment_take_counters(struct assignment *self, struct rule_process *process,
                              const json_t *event);
void assignment_lose_counters(struct assignment *self, const struct rule_process *process,
                              const struct error *why);

/* Releases the rule. With a `warning`, which must last for ever, its captures are stopped, and it
 * waits for that. */
void assignment_end(struct assignment *self, struct rule_process *process, const char *warning);

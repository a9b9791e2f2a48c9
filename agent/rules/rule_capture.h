/* A capture that a rule has started, within the limits that all rules share in one process.
 * Only the runner of that process may call. */
#pragma once

#include "agent/captures/registry.h"
#include "agent/rules/rule_set.h"
#include "agent/targets/targets.h"

struct rule_services {
    struct rule_set *set;
    struct registry *registry;
    struct targets *targets;
};

struct rule_process {
    struct rule_services services;
    struct dotnet_process process;
    size_t running;  /* captures of all rules */
    bool has_exited; /* or did not answer, and has not been seen since */
};

/* A zeroed one is not running. */
struct rule_capture {
    struct live_capture *live;
    int64_t started_ns, duration_ns;
    uint64_t charged; /* recompiled methods that are in the ledger */
};

struct rule_start {
    const struct rule *rule; /* NULL for a trigger that serves several */
    enum capture_role role;
    uint32_t index;
    const json_t *request;
    json_t *trigger;   /* borrowed, or NULL */
    bool is_successor; /* of an equal capture that still runs, so that nothing is recompiled */
};

/* Returns once it is armed. A failure may set `has_exited`. */
MUST_USE bool rule_capture_start(struct rule_capture *capture, struct rule_process *process,
                                 const struct rule_start *start, struct error *err);

/* END_NONE while it runs. err is filled for an end that is the rule's failure, and else emptied. */
enum end_reason rule_capture_tend(struct rule_capture *capture, struct rule_process *process,
                                  struct error *err);

/* Fails for a pending capture that has matched nothing so far. */
MUST_USE bool rule_capture_check_matched(const struct rule_capture *capture, struct error *err);

/* These accept one that is not running. The first leaves it to end by itself. */
void rule_capture_release(struct rule_capture *capture, struct rule_process *process);
/* Stops it, waits for that, and erases it. */
void rule_capture_discard(struct rule_capture *capture, struct rule_process *process);

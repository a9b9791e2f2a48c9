/* What history has in the store, by process, whether or not that still runs. One thread at a time.
 */
#pragma once

#include "agent/captures/registry.h"

#define HISTORY_RULE "@history"

struct kept_process {
    char id[OWNER_PROCESS_BYTES];
    struct period period;
    bool is_recorded; /* some capture of it is running */
    json_t *latest;   /* its newest capture */
};

/* A zeroed one is empty. */
struct kept {
    struct owned_captures captures;               /* oldest first */
    struct VECTOR(struct kept_process) processes; /* in the order of their starts */
};

/* Free `kept` either way. */
MUST_USE bool kept_read(struct kept *kept, struct registry *registry, struct error *err);
void kept_free(struct kept *kept);

/* Leaves only the processes that `wanted` means in this period: one, or the runs of an app that was
 * restarted. Fails unless there are any. */
MUST_USE bool kept_choose(struct kept *kept, const char *wanted, struct period period,
                          struct error *err);

/* Its {id, pid, name}. */
json_t *kept_identity(const struct kept_process *process);
bool kept_has_exited(const struct kept_process *process);

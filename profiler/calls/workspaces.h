/* Memory in which probes build records, since they may neither allocate nor use much stack. */
#pragma once

#include "profiler/conditions/condition.h"
#include "profiler/runtime/app_threads.h"
#include "profiler/shared/secrets/fingerprints.h"
#include "profiler/shared/wire/records.h"

struct workspace {
    _Alignas(64) _Atomic bool taken;
    _Alignas(64) uint8_t scratch[VALUES_SCRATCH_BYTES];
    struct fingerprint fingerprints[FINGERPRINTS_MAX + 1]; /* a full list stands for too many */
    uint8_t bytes[sizeof(uint32_t) + CONDITION_MEMO_MAX_BYTES + CALL_ENTRY_MAX_BYTES];
};

/* Control thread. Users are counted, and the last one's leaving gives the memory back. */
MUST_USE bool workspaces_acquire(void);
void workspaces_release(void);

/* NULL if all are in use, which takes that many threads preempted inside probes. */
struct workspace *workspace_take(struct app_thread *thread);
void workspace_give(struct workspace *workspace); /* accepts NULL */

/* Between these two, the values that are read from the frame leave their fingerprints in `list`.
 * The first keeps room for them in the record, and the second appends them as a part. */
void workspace_begin_fingerprints(struct workspace *workspace, struct writer *list,
                                  struct frame *frame, struct writer *record);
void workspace_end_fingerprints(struct frame *frame, struct writer *record);

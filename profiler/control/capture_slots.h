/* The capture slots and their deadlines. A capture ends on time even if the agent has stalled.
 * Control thread only. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/wire/features.h"

/* Each serves the message of its name; see profiler/shared/wire/messages.h. */
MUST_USE bool capture_slots_start(struct reader request, int counters_fd, struct writer *reply,
                                  struct error *err);
MUST_USE bool capture_slots_stop(struct reader request, struct error *err);

/* Also gives kinds their ticks. Returns when to call it again, or INT64_MAX. */
int64_t capture_slots_end_overdue(void);
void capture_slots_end_all(void);
/* For when the control thread is held up in the middle of any of these (profiler/os/stall_guard.h).
 * It disarms the captures that should have ended, and reverts once no other has probes. */
void capture_slots_remove_overdue_probes(bool agent_has_left, bool may_revert);

/* The captures that use a feature. Their labels are listed as strings. */
void capture_slots_end_users(enum feature feature);
void capture_slots_list_users(enum feature feature, struct writer *labels);

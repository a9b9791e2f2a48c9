/* The capture slots and their deadlines. A capture ends on time even if the agent has stalled.
 * Control thread only. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/wire/features.h"

/* Each serves the message of its name; see profiler/shared/wire/messages.h. */
MUST_USE bool captures_start(struct reader request, int counters_fd, struct writer *reply,
                             struct error *err);
MUST_USE bool captures_stop(struct reader request, struct error *err);

/* Also gives kinds their ticks. Returns when to call it again, or INT64_MAX. */
int64_t captures_end_overdue(void);
void captures_end_all(void);
/* For when the control thread is held up in the middle of any of these (runtime/patience.h). It
 * disarms the captures that should have ended, and reverts once no other has probes. */
void captures_remove_overdue_probes(bool agent_has_left, bool may_revert);

/* The captures that use a feature. Their labels are listed as strings. */
void captures_end_users(enum feature feature);
void captures_list_users(enum feature feature, struct writer *labels);

struct capture;
/* For a kind's tick: the capture ends once that has returned. */
void captures_end_soon(const struct capture *capture);
/* For a kind that is armed later than its `start` returns. The capture has no deadline from the
 * first of these, and its duration counts from the second. */
void captures_hold_clock(const struct capture *capture);
void captures_restart_clock(const struct capture *capture);

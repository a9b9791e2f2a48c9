/* The control thread ends captures, so a wait for another of our threads must not keep it from
 * that. It waits in steps, and between them it calls a function that takes overdue probes out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Control thread, first of all. `may_revert` is false in a wait that a revert itself can meet. */
void stall_guard_start(void (*meanwhile)(bool may_revert));
void stall_guard_stop(void);

/* Any thread. When the next step of a wait ends, on the monotonic clock. On any thread but the
 * control thread that is INT64_MAX. */
int64_t stall_guard_deadline_ns(void);
/* After a step that has run out, with no lock held that it waited for. */
void stall_guard_step(bool may_revert);

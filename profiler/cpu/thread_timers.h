/* Gives each of the app's threads a timer for each capture. A timer for the whole process would
 * wake sleeping threads, and before Linux 6.4 it would mostly sample the main one.
 *
 * A managed thread gets its timer as it starts, and reports its CPU time as it ends. Other threads
 * are found by searching. */
#pragma once

#include "profiler/base/error.h"
#include "profiler/runtime/corprof.h"

/* Control thread, after timer_signal_prepare, and while the slot's resolver client is open. */
MUST_USE bool thread_timers_start(uint8_t slot, int64_t period_ns, struct error *err);
void thread_timers_stop(uint8_t slot);

/* Control thread, a few times a second. Looks for threads that the runtime does not announce,
 * unless the last search was costly. */
void thread_timers_search(uint8_t slot);
/* How many threads were left without a timer. */
uint64_t thread_timers_refused(uint8_t slot);

/* The runtime's ThreadAssignedToOSThread. */
hresult thread_timers_on_thread_started(void *self, runtime_thread_id thread, uint32_t os_id);

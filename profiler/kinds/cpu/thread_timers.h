/* Counts the CPU time of each of the app's threads for each capture, and gives a timer to those
 * that can take its signal: the threads that run managed code, which the runtime itself interrupts
 * with that signal, and those of the GC and the JIT. Nothing is known of any other thread's stack
 * or signals, so only its clock is read. So is that of a thread that proves to block the signal.
 *
 * A timer for the whole process would wake sleeping threads, and could pick any thread. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/error.h"

/* Control thread. `may_signal` needs a timer_signal_prepare that has passed. Stopping reports the
 * rest of each thread's time, so the slot's resolver client should still be open. */
MUST_USE bool thread_timers_start(uint8_t slot, int64_t period_ns, bool may_signal,
                                  struct error *err);
void thread_timers_stop(uint8_t slot);

/* Any thread of ours. For one that the runtime knew before the start. */
void thread_timers_admit(uint8_t slot, uint32_t thread_id, bool has_managed_frames);

/* Control thread. Reads the clocks, takes the timer from each thread that should no longer have
 * one, and looks for threads that the runtime does not announce. Returns when it is next due. */
int64_t thread_timers_check(uint8_t slot);

/* Control thread, also after the stop. */
struct thread_totals {
    int64_t app_ns;         /* by the process's clock at the latest check, without our threads */
    uint64_t refused_count; /* of threads for which there was no timer */
};
struct thread_totals thread_timers_totals(uint8_t slot);

/* The runtime's ThreadAssignedToOSThread. */
hresult thread_timers_on_thread_started(void *self, runtime_thread_id thread, uint32_t os_id);

/* Time that app threads lose to us: waits in probes, and compilations that we caused. A duration is
 * the app's own time, so these delays are taken out of it.
 *
 * A delay is charged to the calls that it is known to hold up: those on its thread's stack, and the
 * async calls that await them. That gives the call's own clock. It may be wrong either way. A delay
 * can hold up others unseen, such as a thread that needs the method being compiled, and work that
 * the call has started goes on during its delays. So each call is also timed on a clock that stands
 * still for every delay in the process, and on one that never does. The truth lies between those
 * two. */
#pragma once

#include "profiler/calls/invocations.h"

/* Outside probes, around such a stretch. A stretch that is never ended counts for nothing. */
void delay_begin(void);
void delay_end(void);

/* The rest is safe in a probe. */

/* How far the slowest clock is behind the fastest, which is the quick one. */
extern _Atomic int64_t delays_longest_ns;

/* An instant of a call's life on its three clocks, given that on the quick one. */
static inline struct call_time delays_time_of(const struct invocation *invocation, int64_t now_ns)
{
    int64_t charged_ns = atomic_load_explicit(&invocation->charged_ns, memory_order_relaxed);
    if (invocation->thread)
        charged_ns +=
            atomic_load_explicit(&invocation->thread->delays.total_ns, memory_order_relaxed);
    return (struct call_time){
        .own_ns = now_ns - charged_ns,
        .least_ns = now_ns - atomic_load_explicit(&delays_longest_ns, memory_order_relaxed),
        .most_ns = now_ns};
}

/* Callees that overlap can charge their awaiter with more than it can have met. */
static inline int64_t delays_own_duration_ns(const struct call_time *start,
                                             const struct call_time *end)
{
    return MAX_OF(end->own_ns - start->own_ns, MAX_OF(end->least_ns - start->least_ns, 1));
}

/* A duration on each. A bound equals the own time unless it differs by enough to matter. */
struct call_time delays_duration(struct call_time start, struct call_time end);

/* For a call that has just been opened on this thread. */
void delays_start_call(struct app_thread *thread, struct invocation *invocation);

/* Adds a step to the thread's trace stack, which says that this async call runs here. Accepts NULL.
 */
void delays_run_call(struct app_thread *thread, const struct invocation *invocation);

/* This thread is about to resume or to end an async call. Charges it with the delays that the
 * thread has just met in code that we do not follow, since they lay on the way here. */
void delays_catch_up(struct app_thread *thread, struct invocation *invocation);

/* Whether there has been one in the last second, so that more are likely. */
bool delays_are_recent(void);

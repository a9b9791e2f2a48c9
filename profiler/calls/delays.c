#include "profiler/calls/delays.h"

#include "profiler/calls/call_capture.h"
#include "profiler/calls/method_context.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/duration_bounds.h"

#include <sys/prctl.h>

enum {
    /* Delays on one thread that are this close together belong to one piece of work. */
    SAME_WORK_GAP_NS = 2 * NS_PER_MS,
    MAX_AWAITERS = 256,
    /* Trees need the rest of the trace stack. */
    MAX_CALL_STEP_DEPTH = TRACE_STACK_MAX_STEPS / 8,
    THREAD_NAME_BYTES = 16,
};

/* Delays on different threads overlap. This is the longest run of them that follow each other,
 * which is the most that any one call can have met. */
_Atomic int64_t delays_longest_ns;
static _Atomic int64_t last_end_ns;
static _Atomic uint32_t last_serial;

/* The runtime optimizes our code on a thread of its own, for which nobody waits. */
static bool is_background_compiler(void)
{
    char name[THREAD_NAME_BYTES] = "";
    prctl(PR_GET_NAME, name);
    return starts_with(name, ".NET Tiered");
}

void delay_begin(void)
{
    if (is_background_compiler() || !app_thread_register())
        return;
    struct thread_delays *delays = &app_thread_current()->delays;
    delays->longest_at_start_ns = delays_longest_ns;
    delays->start_ns = clock_monotonic_ns();
}

/* The serial keeps a call that awaits several of those on the trace stack from being charged twice.
 */
static void charge(struct invocation *invocation, uint32_t serial, int64_t delay_ns)
{
    for (int i = 0; invocation && i < MAX_AWAITERS; i++) {
        if (atomic_exchange(&invocation->last_delay, serial) == serial)
            return;
        invocation->charged_ns += delay_ns;
        invocation = invocation_from_tag(invocation->awaiter);
    }
}

static struct invocation *running_call(const struct trace_stack *trace_stack)
{
    for (uint32_t i = trace_stack->depth; i-- > 0 && trace_stack->steps[i].kind != STEP_SCOPE;) {
        struct invocation *invocation = trace_stack->steps[i].kind == STEP_ASYNC_CALL
                                            ? invocation_from_tag(trace_stack->steps[i].node)
                                            : NULL;
        if (invocation)
            return invocation;
    }
    return NULL;
}

static void keep_uncharged(struct thread_delays *delays, uint32_t serial, int64_t end_ns)
{
    struct uncharged_delays *run = &delays->uncharged;
    if (run->is_claimed || delays->start_ns - run->end_ns > SAME_WORK_GAP_NS)
        *run = (struct uncharged_delays){.start_ns = delays->start_ns};
    run->total_ns += end_ns - delays->start_ns;
    run->end_ns = end_ns;
    run->serial = serial;
}

void delay_end(void)
{
    struct app_thread *thread = app_thread_current();
    if (!thread || thread->delays.start_ns == 0)
        return;
    struct thread_delays *delays = &thread->delays;
    int64_t end_ns = clock_monotonic_ns(), delay_ns = end_ns - delays->start_ns;
    int64_t longest_ns = delays_longest_ns, run_ns = delays->longest_at_start_ns + delay_ns;
    while (longest_ns < run_ns &&
           !atomic_compare_exchange_weak(&delays_longest_ns, &longest_ns, run_ns)) {
    }
    last_end_ns = end_ns;

    uint32_t serial = ++last_serial;
    delays->total_ns += delay_ns;
    for (uint32_t i = 0; i < thread->trace_stack.depth; i++)
        if (thread->trace_stack.steps[i].kind == STEP_ASYNC_CALL)
            charge(invocation_from_tag(thread->trace_stack.steps[i].node), serial, delay_ns);
    call_captures_charge_delay(thread, delay_ns);
    if (!running_call(&thread->trace_stack))
        keep_uncharged(delays, serial, end_ns);
    delays->start_ns = 0;
}

struct call_time delays_duration(struct call_time start, struct call_time end)
{
    int64_t least_ns = MAX_OF(end.least_ns - start.least_ns, 1);
    int64_t own_ns = delays_own_duration_ns(&start, &end);
    return (struct call_time){own_ns, duration_bound_that_matters(least_ns, own_ns),
                              duration_bound_that_matters(end.most_ns - start.most_ns, own_ns)};
}

void delays_start_call(struct app_thread *thread, struct invocation *invocation)
{
    bool is_async = invocation->method->awaited;
    invocation->thread = is_async ? NULL : thread;
    atomic_store_explicit(&invocation->charged_ns, is_async ? 0 : -thread->delays.total_ns,
                          memory_order_relaxed);
    if (!is_async)
        return;
    const struct invocation *awaiter = running_call(&thread->trace_stack);
    invocation->awaiter = awaiter ? invocation_tag(awaiter) : 0;
    invocation->opened_ns = clock_monotonic_ns();
}

void delays_run_call(struct app_thread *thread, const struct invocation *invocation)
{
    struct trace_stack *trace_stack = &thread->trace_stack;
    if (invocation && trace_stack->depth < MAX_CALL_STEP_DEPTH)
        trace_stack->steps[trace_stack->depth++] =
            (struct trace_step){.node = invocation_tag(invocation), .kind = STEP_ASYNC_CALL};
}

void delays_catch_up(struct app_thread *thread, struct invocation *invocation)
{
    struct uncharged_delays *run = &thread->delays.uncharged;
    if (invocation->thread || run->start_ns < invocation->opened_ns ||
        clock_monotonic_ns() - run->end_ns > SAME_WORK_GAP_NS)
        return;
    run->is_claimed = true;
    charge(invocation, run->serial, run->total_ns);
}

bool delays_are_recent(void)
{
    return clock_read_ns(CLOCK_MONOTONIC_COARSE) - last_end_ns < NS_PER_S;
}

#include "profiler/engines/elt/shadow_stack.h"

#include "profiler/calls/attempt.h"
#include "profiler/os/pages.h"
#include "profiler/os/quick_clock.h"
#include "profiler/runtime/runtime.h"

enum {
    WEAK_HANDLE = 1
};

static void forget_exceptions_from(struct shadow_stack *stack, uint32_t first)
{
    while (stack->exception_count > first)
        RUNTIME_CALL(DestroyHandle, stack->exceptions[--stack->exception_count]);
}

static void show_end(struct probe_hit *hit, bool was_seen)
{
    app_thread_enter(hit->thread);
    if (!was_seen || call_captures_call_ends(hit) != PROBE_DONE)
        call_captures_call_lost(hit);
    app_thread_leave(hit->thread);
    invocation_close(hit->invocation);
    values_hurry();
}

void shadow_stack_end_call(struct probe_hit *hit)
{
    show_end(hit, true);
}

static inline struct invocation *take_innermost(struct app_thread *thread)
{
    struct shadow_stack *stack = &thread->shadow;
    const struct shadow_call *call = &stack->calls[--stack->depth];
    if (call->trace_stack_mark != 0)
        call_captures_leave(thread, call->trace_stack_mark);
    if (stack->depth == 0 && stack->exception_count > 0)
        forget_exceptions_from(stack, 0);
    return call->invocation;
}

/* Without an exception the calls are lost. */
static void fail_dead(struct app_thread *thread, uintptr_t place, const void *exception)
{
    while (shadow_stack_has_dead(&thread->shadow, place)) {
        struct invocation *invocation = take_innermost(thread);
        if (!invocation)
            continue;
        attempt_stop_clock(thread, invocation, thread->shadow.unwinding_ns);
        struct probe_hit hit = shadow_stack_hit(thread, invocation->method);
        hit.invocation = invocation;
        hit.frame.exception = &exception;
        show_end(&hit, exception != NULL);
    }
}

/* The record's last thread may have left calls, if they threw after their captures had stopped. */
bool shadow_stack_create(struct app_thread *thread)
{
    struct shadow_stack *stack = &thread->shadow;
    for (uint32_t i = 0; i < stack->depth; i++)
        stack->calls[i].trace_stack_mark = 0;
    fail_dead(thread, UINTPTR_MAX, NULL);
    if (!stack->calls)
        stack->calls = pages_map(SHADOW_MAX_DEPTH * sizeof *stack->calls);
    stack->is_ready = stack->calls;
    return stack->is_ready;
}

bool shadow_stack_is_watched(const struct app_thread *thread)
{
    for (uint32_t i = thread->shadow.depth; i-- > 0;) {
        const struct invocation *invocation = thread->shadow.calls[i].invocation;
        if (invocation && invocation->slots & invocation->method->armed)
            return true;
    }
    return false;
}

void shadow_stack_lose_innermost(struct app_thread *thread)
{
    fail_dead(thread, thread->shadow.calls[thread->shadow.depth - 1].place, NULL);
}

static const void *exception_at(const struct shadow_stack *stack, uint32_t index)
{
    const void *exception = NULL;
    RUNTIME_CALL(GetObjectIDFromHandle, stack->exceptions[index], &exception);
    return exception;
}

void shadow_stack_fail_dead(struct app_thread *thread, uintptr_t place)
{
    const struct shadow_stack *stack = &thread->shadow;
    fail_dead(thread, place,
              stack->exception_count ? exception_at(stack, stack->exception_count - 1) : NULL);
}

struct invocation *shadow_stack_pop(struct app_thread *thread, uintptr_t place,
                                    const struct method_context *method)
{
    const struct shadow_stack *stack = &thread->shadow;
    shadow_stack_drop_dead(thread, place - 1);
    if (!shadow_stack_has_dead(stack, place) || stack->calls[stack->depth - 1].method != method)
        return NULL;
    struct invocation *invocation = take_innermost(thread);
    if (invocation)
        attempt_stop_clock(thread, invocation, quick_clock_ns());
    return invocation;
}

/* The object can move before its calls are ended, as when a finally block runs in between. */
void shadow_stack_note_thrown(struct app_thread *thread, const void *exception)
{
    struct shadow_stack *stack = &thread->shadow;
    shadow_stack_drop_dead(thread, 0);
    if (stack->depth == 0)
        return;
    stack->unwinding_ns = quick_clock_ns();
    forget_exceptions_from(stack, COUNT_OF(stack->exceptions) - 1);
    if (hr_succeeded(RUNTIME_CALL(CreateHandle, exception, WEAK_HANDLE,
                                  &stack->exceptions[stack->exception_count])))
        stack->exception_count++;
}

void shadow_stack_note_caught(struct app_thread *thread, const void *exception,
                              uintptr_t handler_place)
{
    struct shadow_stack *stack = &thread->shadow;
    fail_dead(thread, handler_place, exception);
    for (uint32_t index = stack->exception_count; index-- > 0;) {
        if (exception_at(stack, index) == exception) {
            forget_exceptions_from(stack, index);
            break;
        }
    }
}

/* Objects may be moving now, so the rest is left to the next hook or callback. */
void shadow_stack_note_finally(struct app_thread *thread, uintptr_t handler_place)
{
    struct shadow_stack *stack = &thread->shadow;
    for (uint32_t i = stack->depth; i-- > 0 && stack->calls[i].place <= handler_place;) {
        struct shadow_call *call = &stack->calls[i];
        if (call->trace_stack_mark != 0)
            call_captures_leave(thread, call->trace_stack_mark);
        if (call->invocation && !call->is_unwound)
            attempt_stop_clock(thread, call->invocation, stack->unwinding_ns);
        call->trace_stack_mark = 0;
        call->is_unwound = true;
    }
}

void shadow_stack_note_unwinding(struct app_thread *thread)
{
    thread->shadow.unwinding_ns = quick_clock_ns();
}

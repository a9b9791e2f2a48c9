/* A thread's hooked calls whose end some capture wants to see.
 *
 * A call that throws gets no Leave hook, and frames of the same method may be unhooked or unwanted.
 * So calls are not paired by counting, but known by their place on the real stack: once the thread
 * is seen above a call's place, that call is over.
 *
 * Each is for the thread itself. All but the last two need it in cooperative mode, as it is in a
 * hook and in the callbacks that pass an object. None blocks. */
#pragma once

#include "profiler/calls/call_capture.h"
#include "profiler/calls/method_context.h"

enum {
    SHADOW_MAX_DEPTH = INVOCATION_COUNT + TRACE_STACK_MAX_STEPS
};

/* It has an invocation, or a mark, or both. */
struct shadow_call {
    uintptr_t place;
    const struct method_context *method;
    struct invocation *invocation;
    uint32_t trace_stack_mark;
    bool is_unwound;
};

/* Once for each thread, before the rest. False when out of memory. */
MUST_USE bool shadow_stack_create(struct app_thread *thread);

/* A hit as hooks make them: it can neither wait nor make another attempt. */
static inline struct probe_hit shadow_stack_hit(struct app_thread *thread,
                                                const struct method_context *method)
{
    return (struct probe_hit){.thread = thread,
                              .frame = {.shape = method->shape, .last_try = true},
                              .progress = {.attempt = 1, .last_try = true},
                              .method = method};
}

/* The current thread's record, or NULL if it has no call here. */
static inline struct app_thread *shadow_stack_busy_thread(void)
{
    struct app_thread *thread = app_thread_current();
    return thread && thread->shadow.is_ready && thread->shadow.depth > 0 ? thread : NULL;
}

/* Between app_thread_enter and app_thread_leave: whether a capture wants some call's outcome. */
bool shadow_stack_is_watched(const struct app_thread *thread);

/* The rare halves of the two that follow. */
void shadow_stack_lose_innermost(struct app_thread *thread);
void shadow_stack_fail_dead(struct app_thread *thread, uintptr_t place);

/* Takes the invocation. No two live calls share an invocation or a mark, so only the marks of dead
 * ones can fill the stack. */
static inline void shadow_stack_push(struct app_thread *thread, struct shadow_call call)
{
    if (thread->shadow.depth == SHADOW_MAX_DEPTH)
        shadow_stack_lose_innermost(thread);
    thread->shadow.calls[thread->shadow.depth++] = call;
}

static inline bool shadow_stack_has_dead(const struct shadow_stack *stack, uintptr_t place)
{
    return stack->depth > 0 && (stack->calls[stack->depth - 1].place <= place ||
                                stack->calls[stack->depth - 1].is_unwound);
}

/* Ends the calls at or below `place`, and those noted as unwound, as failed by an exception. */
static inline void shadow_stack_drop_dead(struct app_thread *thread, uintptr_t place)
{
    if (shadow_stack_has_dead(&thread->shadow, place))
        shadow_stack_fail_dead(thread, place);
}

/* Takes off the call at `place`, if it is here. Returns its invocation, if any, for the next. */
struct invocation *shadow_stack_pop(struct app_thread *thread, uintptr_t place,
                                    const struct method_context *method);
/* Shows the captures the end of hit->invocation, with the outcome in hit->frame. */
void shadow_stack_end_call(struct probe_hit *hit);

void shadow_stack_note_thrown(struct app_thread *thread, const void *exception);
/* `handler_place` lies in the frame that has the handler, or is 0 if that is not known. */
void shadow_stack_note_caught(struct app_thread *thread, const void *exception,
                              uintptr_t handler_place);
void shadow_stack_note_finally(struct app_thread *thread, uintptr_t handler_place);
void shadow_stack_note_unwinding(struct app_thread *thread);

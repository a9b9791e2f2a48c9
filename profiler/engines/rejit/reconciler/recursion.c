#include "profiler/engines/rejit/reconciler/recursion.h"

#include "profiler/calls/delays.h"
#include "profiler/engines/rejit/reconciler/rejit.h"
#include "profiler/os/wakeup.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"

#include <errno.h>

enum {
    /* A method recurs if it has this many of the innermost frames. */
    LEAST_REPEATS = 6,
    WALKED_FRAMES = 512,
    TALLY_SIZE = 128,
    SCANNED_WORDS = 8192,
    WAIT_LIMIT_MS = 500,
    HOOK_WAIT_LIMIT_MS = 1,
    NAP_US = 50,
};

struct tally {
    uint32_t frame_count, function_count;
    function_id functions[TALLY_SIZE];
    uint16_t repeats[TALLY_SIZE];
};

static hresult count_frame(function_id function, uintptr_t address, uintptr_t frame_info,
                           uint32_t context_size, const void *context, void *data)
{
    (void)address, (void)frame_info, (void)context_size, (void)context;
    struct tally *tally = data;
    if (!function)
        return HR_OK;
    uint32_t index = 0;
    while (index < tally->function_count && tally->functions[index] != function)
        index++;
    if (index < TALLY_SIZE) {
        tally->function_count += index == tally->function_count;
        tally->functions[index] = function;
        tally->repeats[index]++;
    }
    return ++tally->frame_count < WALKED_FRAMES ? HR_OK : HR_FAIL;
}

/* False if the method runs the app's own code. */
static bool ask_revert(function_id function)
{
    class_id owner;
    runtime_module_id module;
    uint32_t method, count;
    return hr_succeeded(RUNTIME_CALL(GetFunctionInfo2, function, 0, &owner, &module, &method, 0,
                                     &count, NULL)) &&
           rejit_ask_revert(module, method);
}

static bool await_reverts(int timeout_ms)
{
    int64_t deadline_ns = clock_deadline_ns(timeout_ms);
    wakeup_send();
    while (rejit_revert_is_asked() && clock_monotonic_ns() < deadline_ns)
        clock_nap(NAP_US * NS_PER_US);
    return !rejit_revert_is_asked();
}

void recursion_look(struct app_thread *thread, uintptr_t place)
{
    struct tally tally = {0};
    RUNTIME_CALL(DoStackSnapshot, 0, count_frame, 0, &tally, NULL, 0);
    bool has_asked = false;
    for (uint32_t i = 0; i < tally.function_count; i++)
        if (tally.repeats[i] >= LEAST_REPEATS)
            has_asked |= ask_revert(tally.functions[i]);
    /* The runtime refuses a walk while another thread is walking this one. */
    if (tally.frame_count > 0 && (!has_asked || await_reverts(WAIT_LIMIT_MS)))
        stack_window_pass(&thread->stack, place);
    else
        stack_window_pass_briefly(&thread->stack, place);
}

/* The runtime walks no stack for a hook. A call recurs if its return address does. */
static bool call_recurs(const struct stack_window *window, uintptr_t place)
{
    const uintptr_t *words = (const uintptr_t *)place, return_address = words[-1];
    size_t count = MIN_OF((window->stack_top - place) / sizeof *words, SCANNED_WORDS), repeats = 1;
    for (size_t i = 0; i < count && repeats < LEAST_REPEATS; i++)
        repeats += words[i] == return_address;
    return repeats == LEAST_REPEATS;
}

void recursion_look_in_hook(struct app_thread *thread, uintptr_t function, uintptr_t place)
{
    int saved_errno = errno;
    delay_begin();
    if (!call_recurs(&thread->stack, place) || !ask_revert(function))
        stack_window_pass_briefly(&thread->stack, place);
    else
        await_reverts(HOOK_WAIT_LIMIT_MS);
    delay_end();
    errno = saved_errno;
}

intptr_t recursion_check(void)
{
    struct app_thread *thread = app_thread_current();
    return !thread || recursion_look_is_due(thread, (uintptr_t)__builtin_frame_address(0));
}

void recursion_wait(void)
{
    int saved_errno = errno;
    uintptr_t place = (uintptr_t)__builtin_frame_address(0);
    struct app_thread *thread = app_thread_current_or_new();
    if (thread && recursion_look_is_due(thread, place)) {
        delay_begin();
        recursion_look(thread, place);
        delay_end();
    }
    errno = saved_errno;
}

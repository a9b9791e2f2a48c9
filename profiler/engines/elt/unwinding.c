#include "profiler/engines/elt/unwinding.h"

#include "profiler/calls/delays.h"
#include "profiler/engines/elt/hook_window.h"
#include "profiler/engines/elt/shadow_stack.h"
#include "profiler/runtime/runtime.h"

#include <errno.h>

enum {
    LAYOUT_WAIT_MS = 200
};

static uintptr_t place_of_handler(void)
{
    struct clause_info clause;
    return RUNTIME_CALL(GetNotifiedExceptionClauseInfo, &clause) == HR_OK ? clause.frame : 0;
}

void unwinding_on_thrown(const void *exception)
{
    struct app_thread *thread = shadow_stack_busy_thread();
    if (!thread)
        return;
    shadow_stack_note_thrown(thread, exception);
    app_thread_enter(thread);
    thread->shadow.lacks_layouts =
        shadow_stack_is_watched(thread) && !values_prefetch_exception(&exception);
    app_thread_leave(thread);
}

/* Of these callbacks, only those of the search for a handler let a garbage collection run
 * meanwhile. So this is where the thread may wait. */
hresult unwinding_on_search(void *self, function_id function)
{
    (void)self, (void)function;
    int saved_errno = errno;
    window_close_abandoned();
    struct app_thread *thread = shadow_stack_busy_thread();
    if (thread && thread->shadow.lacks_layouts) {
        thread->shadow.lacks_layouts = false;
        delay_begin();
        values_wait(LAYOUT_WAIT_MS);
        delay_end();
    }
    errno = saved_errno;
    return HR_OK;
}

hresult unwinding_on_frame(void *self, function_id function)
{
    (void)self, (void)function;
    struct app_thread *thread = shadow_stack_busy_thread();
    if (thread)
        shadow_stack_note_unwinding(thread);
    return HR_OK;
}

hresult unwinding_on_finally(void *self, function_id function)
{
    (void)self, (void)function;
    struct app_thread *thread = shadow_stack_busy_thread();
    if (thread)
        shadow_stack_note_finally(thread, place_of_handler());
    return HR_OK;
}

void unwinding_on_catch(const void *exception)
{
    struct app_thread *thread = shadow_stack_busy_thread();
    if (thread)
        shadow_stack_note_caught(thread, exception, place_of_handler());
}

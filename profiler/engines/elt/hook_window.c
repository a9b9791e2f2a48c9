#include "profiler/engines/elt/hook_window.h"

#include "profiler/calls/call_capture.h"
#include "profiler/engines/elt/hook_site.h"
#include "profiler/engines/rejit/reconciler/rejit.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/runtime.h"

#include <stdlib.h>

enum {
    LAYOUT_WAIT_MS = 200
};

/* A thread's compilations nest, since one may run the app's code to resolve an assembly. */
struct window {
    struct window *outer;
    const struct site *site;
    bool is_open;
};

static void shut(struct window *window)
{
    if (window->is_open)
        event_mask_release(MASK_ENTER_LEAVE);
    window->is_open = false;
}

static void forget_innermost(struct app_thread *thread)
{
    struct window *window = thread->window;
    thread->window = window->outer;
    shut(window);
    event_mask_release(MASK_JIT_COMPILATION);
    free(window);
}

/* The last chance to wait before the method's first call, and the first to know the value types
 * that it is instantiated with. */
static void await_layouts(struct app_thread *thread, const struct site *site)
{
    struct site_type_arguments storage;
    const struct frame frame = {.shape = site->method->shape,
                                .type_arguments = site_find_type_arguments(site, 0, &storage)};
    app_thread_enter(thread);
    bool ready = (site->method->armed & ~site->method->callees) == 0 || values_prefetch(&frame);
    app_thread_leave(thread);
    if (!ready)
        values_wait(LAYOUT_WAIT_MS);
}

static const struct site *site_to_hook(function_id function)
{
    class_id type;
    runtime_module_id module;
    uint32_t method;
    const struct method_context *context =
        hr_succeeded(RUNTIME_CALL(GetFunctionInfo, function, &type, &module, &method))
            ? rejit_hooked_method(module, method)
            : NULL;
    return context ? site_of(context, function) : NULL;
}

hresult hook_window_on_rejit_started(void *self, function_id function)
{
    (void)self;
    const struct site *site = site_to_hook(function);
    if (!site || !app_thread_register())
        return HR_OK;
    struct app_thread *thread = app_thread_current();
    await_layouts(thread, site);

    /* The window holds the bit that reports its end, as the last capture may stop meanwhile. */
    struct error ignored;
    struct window *window = malloc(sizeof *window);
    if (!window || !event_mask_acquire(MASK_JIT_COMPILATION, &ignored)) {
        free(window);
        return HR_OK;
    }
    *window = (struct window){thread->window, site, event_mask_acquire(MASK_ENTER_LEAVE, &ignored)};
    thread->window = window;
    return HR_OK;
}

static struct window *window_for(function_id function)
{
    const struct app_thread *thread = app_thread_current();
    return thread && thread->window && thread->window->site->function == function ? thread->window
                                                                                  : NULL;
}

/* Whatever other threads compile while a window is open is asked about too. Hooks in a method's
 * original code could never be removed. */
uintptr_t window_map_function(function_id function, void *data, int32_t *wants_hooks)
{
    (void)data;
    struct window *window = window_for(function);
    *wants_hooks = window != NULL;
    if (!window)
        return function;
    shut(window);
    return (uintptr_t)window->site;
}

hresult hook_window_on_rejit_finished(void *self, function_id function)
{
    (void)self;
    if (window_for(function))
        forget_innermost(app_thread_current());
    return HR_OK;
}

void window_close_abandoned(void)
{
    struct app_thread *thread = app_thread_current();
    while (thread && thread->window)
        forget_innermost(thread);
}

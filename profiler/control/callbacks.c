/* The COM objects that the runtime calls: the class factory and ICorProfilerCallback.
 * Both are static, and nothing is freed at shutdown, because calls can come until the very end. */
#include "profiler/calls/delays.h"
#include "profiler/chain/chain.h"
#include "profiler/control/server.h"
#include "profiler/control/startup.h"
#include "profiler/engines/elt/hook_window.h"
#include "profiler/engines/elt/hooks.h"
#include "profiler/engines/elt/unwinding.h"
#include "profiler/engines/rejit/coverage/compilations.h"
#include "profiler/engines/rejit/coverage/heap_search.h"
#include "profiler/engines/rejit/coverage/search.h"
#include "profiler/engines/rejit/inliners/inlining_race.h"
#include "profiler/engines/rejit/reconciler/rejit.h"
#include "profiler/events/event_pipe.h"
#include "profiler/kinds/cpu/thread_timers.h"
#include "profiler/kinds/exceptions/throws.h"
#include "profiler/kinds/exceptions/type_totals.h"
#include "profiler/kinds/gc/collections.h"
#include "profiler/kinds/heap/heap_job.h"
#include "profiler/kinds/loads/loads.h"
#include "profiler/runtime/app_threads.h"
#include "profiler/runtime/callback_slots.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/wire/attach.h"
#include "profiler/stacks/dynamic_methods.h"
#include "profiler/stacks/image_guard.h"
#include "profiler/stacks/resolver.h"
#include "profiler/values/values.h"

#include <errno.h>
#include <stdlib.h>

#define UNUSED __attribute__((unused))

typedef void any_function(void);

struct com_object {
    any_function *const *vtbl;
};

static const struct guid iid_unknown = {0, 0, 0, {0xc0, 0, 0, 0, 0, 0, 0, 0x46}};

/* Serves AddRef and Release, whose result is a count. */
static uint32_t keep(UNUSED void *self)
{
    return 1;
}

/* Serves every callback that we have no use for: on Linux the caller removes the arguments. */
static hresult ignore(void)
{
    return HR_OK;
}

static hresult answer_query(void *self, bool is_known, const struct guid *iid, void **out)
{
    bool found = is_known || guid_equal(iid, &iid_unknown);
    *out = found ? self : NULL;
    return found ? HR_OK : HR_NO_INTERFACE;
}

static hresult callback_query(void *self, const struct guid *iid, void **out)
{
    bool is_known = false;
    for (size_t i = 0; i < CALLBACK_VERSION_COUNT; i++)
        is_known |= guid_equal(iid, &callback_versions[i].iid);
    return answer_query(self, is_known, iid, out);
}

static hresult failure_with_errno(int number)
{
    return (hresult)(ATTACH_ERRNO_HRESULT | (uint16_t)number);
}

/* After a failure the runtime unloads the library, so nothing of ours may be left running. */
static hresult start(const struct attach_data *data)
{
    if (!app_threads_start())
        return failure_with_errno(EAGAIN);
    if (server_start(data))
        return HR_OK;
    hresult failure = failure_with_errno(errno);
    pthread_key_delete(app_thread_key);
    return failure;
}

/* The app starts quietly without a profiler that cancels its activation. */
static hresult on_initialize(UNUSED void *self, void *info)
{
    const hresult cancel_activation = (hresult)0x80131375;
    struct attach_data data;
    struct error ignored;
    load_mode = PROFILER_STARTUP;
    load_mode_pin("it was loaded at start-up");
    return runtime_adopt(info) && startup_learn_settings(&data) &&
                   event_mask_acquire(MASK_MODULE_LOADS, &ignored) &&
                   (chained.has_hooks || hooks_install()) && hr_succeeded(start(&data))
               ? HR_OK
               : cancel_activation;
}

static hresult on_attach(UNUSED void *self, void *info, const void *client_data, uint32_t size)
{
    struct attach_data data;
    if (size < sizeof data)
        return failure_with_errno(EINVAL);
    memcpy(&data, client_data, sizeof data);
    data.socket_dir[sizeof data.socket_dir - 1] = '\0';
    return runtime_adopt(info) ? start(&data) : HR_NO_INTERFACE;
}

static hresult on_load_as_notification_only(UNUSED void *self, int32_t *answer)
{
    *answer = load_mode == PROFILER_OBSERVER;
    return HR_OK;
}

/* The library is unmapped as soon as this returns. */
static hresult on_detach_succeeded(void)
{
    server_finish_detaching();
    pthread_key_delete(app_thread_key);
    modules_lock();
    modules_forget_all();
    modules_unlock();
    return HR_OK;
}

static hresult on_shutdown(void)
{
    server_shut_down();
    search_shut_down();
    heap_job_shut_down();
    resolver_shut_down();
    return HR_OK;
}

static hresult on_module_load_finished(void)
{
    runtime_note_module_loaded();
    image_guard_module_loaded();
    loads_on_module_loaded();
    return HR_OK;
}

static hresult on_dynamic_method_unloaded(void)
{
    dynamic_methods_one_is_going();
    return HR_OK;
}

static hresult on_compilation_started(UNUSED void *self, function_id function)
{
    inlining_race_on_started(function);
    return HR_OK;
}

static hresult on_compilation_finished(UNUSED void *self, function_id function)
{
    inlining_race_on_finished(function);
    return HR_OK;
}

static hresult on_inlining(UNUSED void *self, UNUSED function_id caller, function_id callee,
                           int32_t *should_inline)
{
    *should_inline = inlining_race_allows(callee);
    return HR_OK;
}

static hresult on_dynamic_compilation_started(void *self, function_id function)
{
    compilations_on_started(function);
    return on_compilation_started(self, function);
}

static hresult on_dynamic_compilation_finished(void *self, function_id function)
{
    compilations_on_finished(function);
    return on_compilation_finished(self, function);
}

static hresult on_collection_started(void *self, int32_t count, const int32_t *collected,
                                     uint32_t reason)
{
    heap_search_on_collection_started(count, collected);
    return collections_on_started(self, count, collected, reason);
}

static hresult on_collection_finished(void *self)
{
    heap_search_on_collection_finished();
    return collections_on_finished(self);
}

static hresult on_module_unload_started(UNUSED void *self, runtime_module_id runtime_id)
{
    resolver_module_unloading();
    modules_lock();
    type_totals_settle();
    struct module *module = modules_known(runtime_id);
    /* Other modules are reported only while the process exits, when probes may still use them. */
    if (!module || module->collectible)
        values_module_unloading();
    if (module && module->collectible)
        modules_forget(module);
    modules_unlock();
    return HR_OK;
}

static hresult on_exception_thrown(UNUSED void *self, const void *object)
{
    unwinding_on_thrown(object);
    throws_on_thrown(object);
    return HR_OK;
}

static hresult on_exception_search(void *self, function_id function)
{
    throws_on_search(function);
    return unwinding_on_search(self, function);
}

static hresult on_catcher_enter(UNUSED void *self, function_id function, const void *object)
{
    unwinding_on_catch(object);
    throws_on_catcher_entered(function, object);
    return HR_OK;
}

static hresult on_get_rejit_parameters(UNUSED void *self, runtime_module_id module, uint32_t method,
                                       struct function_control *control)
{
    return rejit_provide_il(module, method, control);
}

static hresult on_rejit_started(void *self, function_id function, uintptr_t version)
{
    compilations_on_version(version);
    delay_begin();
    inlining_race_on_started(function);
    return hook_window_on_rejit_started(self, function);
}

static hresult on_rejit_finished(void *self, function_id function)
{
    delay_end();
    inlining_race_on_finished(function);
    return hook_window_on_rejit_finished(self, function);
}

static hresult on_rejit_error(UNUSED void *self, runtime_module_id module, uint32_t method,
                              UNUSED function_id function, hresult status)
{
    rejit_report_error(module, method, status);
    return HR_OK;
}

/* By slot in corprof.idl. The gaps are filled with `ignore` before the runtime gets the table. */
static any_function *callback_vtbl[CALLBACK_SLOT_COUNT] = {
    [0] = (any_function *)callback_query,
    [1] = (any_function *)keep,
    [2] = (any_function *)keep,
    [3] = (any_function *)on_initialize,
    [4] = (any_function *)on_shutdown,
    [14] = (any_function *)on_module_load_finished,
    [15] = (any_function *)on_module_unload_started,
    [23] = (any_function *)on_compilation_started,
    [24] = (any_function *)on_compilation_finished,
    [28] = (any_function *)on_inlining,
    [31] = (any_function *)thread_timers_on_thread_started,
    [42] = (any_function *)collections_on_suspend_started,
    [45] = (any_function *)collections_on_resume_started,
    [54] = (any_function *)on_exception_thrown,
    [55] = (any_function *)on_exception_search,
    [62] = (any_function *)unwinding_on_frame,
    [64] = (any_function *)unwinding_on_finally,
    [66] = (any_function *)on_catcher_enter,
    [73] = (any_function *)on_collection_started,
    [75] = (any_function *)on_collection_finished,
    [80] = (any_function *)on_attach,
    [82] = (any_function *)on_detach_succeeded,
    [83] = (any_function *)on_rejit_started,
    [84] = (any_function *)on_get_rejit_parameters,
    [85] = (any_function *)on_rejit_finished,
    [86] = (any_function *)on_rejit_error,
    [92] = (any_function *)on_dynamic_compilation_started,
    [93] = (any_function *)on_dynamic_compilation_finished,
    [94] = (any_function *)on_dynamic_method_unloaded,
    [95] = (any_function *)event_pipe_on_event,
    [97] = (any_function *)on_load_as_notification_only,
};

static hresult factory_query(void *self, const struct guid *iid, void **out)
{
    return answer_query(self, guid_equal(iid, &iid_class_factory), iid, out);
}

/* Set where the runtime has asked for another profiler's class, which is then chained. */
static const char *vendor_path;
static struct guid vendor_clsid;

static hresult factory_create(UNUSED void *self, UNUSED void *outer, const struct guid *iid,
                              void **out)
{
    static struct com_object callback = {callback_vtbl};
    for (size_t slot = 0; slot < COUNT_OF(callback_vtbl); slot++)
        if (!callback_vtbl[slot])
            callback_vtbl[slot] = (any_function *)ignore;
    return com_query(vendor_path ? chain_create(vendor_path, &vendor_clsid, &callback) : &callback,
                     iid, out);
}

__attribute__((visibility("default"))) hresult
DllGetClassObject(const struct guid *clsid, const struct guid *iid, void **out);

hresult DllGetClassObject(const struct guid *clsid, const struct guid *iid, void **out)
{
    static const uint8_t our_clsid[] = PROFILER_CLSID_BYTES;
    static any_function *const factory_vtbl[] = {
        (any_function *)factory_query, (any_function *)keep, (any_function *)keep,
        (any_function *)factory_create, (any_function *)ignore /* LockServer */};
    static struct com_object factory = {factory_vtbl};
    uint8_t last = clsid->rest[sizeof clsid->rest - 1];
    bool observer = last == OBSERVER_CLSID_LAST_BYTE;
    bool is_ours = memcmp(clsid, our_clsid, sizeof our_clsid - 1) == 0 &&
                   (observer || last == our_clsid[sizeof our_clsid - 1]);
    /* A library that is running already must not be set up a second time, nor chained to itself. */
    if (runtime_info || vendor_path)
        return HR_CLASS_NOT_AVAILABLE;
    vendor_path = is_ours ? NULL : getenv(STARTUP_CHAIN_VARIABLE);
    vendor_clsid = *clsid;
    if (!is_ours && !vendor_path)
        return HR_CLASS_NOT_AVAILABLE;
    load_mode = is_ours && observer ? PROFILER_OBSERVER : PROFILER_ATTACHED;
    return factory_query(&factory, iid, out);
}

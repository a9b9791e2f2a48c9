#include "profiler/runtime/runtime.h"

#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/modules.h"

#include <stdatomic.h>

struct profiler_info *runtime_info;

bool runtime_adopt(void *unknown)
{
    static const struct guid info14 = {
        0xf460e352, 0xd76d, 0x4fe9, {0x83, 0x5f, 0xf6, 0xaf, 0x9d, 0x6e, 0x86, 0x2d}};
    return hr_succeeded(com_query(unknown, &info14, (void **)&runtime_info));
}

/* CoreLib is loaded while the runtime is still starting, and the next module after that. */
enum {
    LOADS_WHEN_STARTED = 2
};
static _Atomic uint32_t load_count;
_Atomic uint32_t runtime_held_loads;

bool runtime_has_started(void)
{
    return load_mode != PROFILER_STARTUP || load_count >= LOADS_WHEN_STARTED;
}

void runtime_note_module_loaded(void)
{
    if (!runtime_has_started() && ++load_count == LOADS_WHEN_STARTED)
        event_mask_release(MASK_MODULE_LOADS);
}

/* A ReJIT request is the only call that sets a thread up. This one names no method, so all that
 * follows from it is a ReJITError, which matches nothing of ours. */
bool runtime_prepare_thread_for_loading(void)
{
    const struct module *core = modules_core();
    const uint32_t not_a_method = 0x02000001;
    return core && hr_succeeded(RUNTIME_CALL(RequestReJIT, 1, &core->runtime_id, &not_a_method));
}

bool runtime_module_is_permanent(runtime_module_id module)
{
    const uint8_t *base;
    uint32_t length, flags = 0;
    uintptr_t assembly;
    return hr_succeeded(
               RUNTIME_CALL(GetModuleInfo2, module, &base, 0, &length, NULL, &assembly, &flags)) &&
           !(flags & RUNTIME_MODULE_COLLECTIBLE);
}

uintptr_t runtime_domain(void)
{
    const uint8_t *base;
    uint32_t length, flags;
    uintptr_t assembly, domain;
    runtime_module_id manifest;
    return hr_succeeded(RUNTIME_CALL(GetModuleInfo2, modules_core()->runtime_id, &base, 0, &length,
                                     NULL, &assembly, &flags)) &&
                   hr_succeeded(RUNTIME_CALL(GetAssemblyInfo, assembly, 0, &length, NULL, &domain,
                                             &manifest))
               ? domain
               : 0;
}

/* The runtime keeps one flag for a profiler's suspension. If two of our threads asked at once, the
 * first to resume would clear it, and the second could then never resume the app. */
static _Atomic bool is_suspending;

bool runtime_suspend(void)
{
    if (atomic_exchange(&is_suspending, true))
        return false;
    if (hr_succeeded(runtime_info->vtbl->SuspendRuntime(runtime_info)))
        return true;
    is_suspending = false;
    return false;
}

void runtime_resume(void)
{
    runtime_info->vtbl->ResumeRuntime(runtime_info);
    is_suspending = false;
}

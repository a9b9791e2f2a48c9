/* A profiler that hooks methods named AddFour, asks the runtime for their arguments and results,
 * and does nothing with them: the least that Enter and Leave hooks can cost. */
#include "profiler/runtime/runtime.h"
#include "tests/stub_profiler/stub_profiler.h"

enum {
    ENTER_LEAVE_WITH_VALUES = 0x0e001000
};

struct argument_ranges {
    uint32_t count, total_bytes;
    struct value_range at[5]; /* the runtime wants room for one more than it fills */
};

struct metadata_import {
    const union {
        COM_METHOD(30, GetMethodProps, struct metadata_import *, uint32_t method, uint32_t *type,
                   uint16_t *name, uint32_t capacity, uint32_t *length, uint32_t *flags,
                   const void **signature, uint32_t *signature_size, uint32_t *rva,
                   uint32_t *impl_flags);
    } * vtbl;
};

struct profiler_info *runtime_info;

static void on_enter(const struct site *function, const struct hook_info *info)
{
    struct argument_ranges ranges;
    uint32_t size = sizeof ranges;
    uintptr_t frame_info;
    if (RUNTIME_CALL(GetFunctionEnter3Info, (function_id)function, info, &frame_info, &size,
                     &ranges) != HR_OK)
        __builtin_trap();
}

static void on_leave(const struct site *function, const struct hook_info *info)
{
    struct value_range result;
    uintptr_t frame_info;
    if (RUNTIME_CALL(GetFunctionLeave3Info, (function_id)function, info, &frame_info, &result) !=
        HR_OK)
        __builtin_trap();
}

static uintptr_t map_function(function_id function, void *data, int32_t *wants_hooks)
{
    static const struct guid iid = {
        0x7dac8207, 0xd3ae, 0x4c75, {0x9b, 0x67, 0x92, 0x80, 0x1a, 0x49, 0x7d, 0x44}};
    static const uint16_t wanted[] = u"AddFour";
    (void)data;
    class_id type;
    runtime_module_id module;
    uint32_t method;
    struct metadata_import *import = NULL;
    uint16_t name[2 * COUNT_OF(wanted)] = {0};
    if (hr_succeeded(RUNTIME_CALL(GetFunctionInfo, function, &type, &module, &method)) &&
        hr_succeeded(RUNTIME_CALL(GetModuleMetaData, module, 0, &iid, (void **)&import)))
        import->vtbl->GetMethodProps(import, method, NULL, name, COUNT_OF(name), NULL, NULL, NULL,
                                     NULL, NULL, NULL);
    com_release(import);
    *wants_hooks = memcmp(name, wanted, sizeof wanted) == 0;
    return function;
}

hresult stub_profiler_initialize(void *self, void *info)
{
    (void)self;
    runtime_info = info;
    return hr_succeeded(RUNTIME_CALL(SetEventMask2, ENTER_LEAVE_WITH_VALUES, 0)) &&
                   hr_succeeded(RUNTIME_CALL(SetEnterLeaveFunctionHooks3WithInfo, on_enter,
                                             on_leave, on_leave))
               ? RUNTIME_CALL(SetFunctionIDMapper2, map_function, NULL)
               : HR_FAIL;
}

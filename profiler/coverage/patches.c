#include "profiler/coverage/patches.h"

#include "profiler/runtime/internals/dynamic_method.h"
#include "profiler/runtime/internals/peek.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"

#include <stdlib.h>

enum {
    MAX_CODES = 16,
    /* Code no longer than this may be a tail call and nothing else. */
    LONGEST_FORWARDER_BYTES = 16,
};

/* Where `jmp rel32` or `jmp [rip + rel32]` at this address goes, on x86-64. 0 for other code. */
static uintptr_t jump_target(uintptr_t address)
{
    uint8_t code[6];
    int32_t distance;
    uintptr_t target = 0;
    if (!peek(address, code, sizeof code))
        return 0;
    if (code[0] == 0xe9) {
        memcpy(&distance, code + 1, sizeof distance);
        return address + 5 + (uintptr_t)(intptr_t)distance;
    }
    memcpy(&distance, code + 2, sizeof distance);
    return code[0] == 0xff && code[1] == 0x25 &&
                   peek(address + 6 + (uintptr_t)(intptr_t)distance, &target, sizeof target)
               ? target
               : 0;
}

/* The JIT starts a method with a jump out of it only where that is all of the method. */
static bool is_patched(uintptr_t code)
{
    struct code_range range;
    uint32_t count = 0;
    uintptr_t target = jump_target(code);
    if (!target || !hr_succeeded(RUNTIME_CALL(GetCodeInfo4, code, 1, &count, &range)) ||
        count == 0 || target - range.start < range.size)
        return false;
    return range.size > LONGEST_FORWARDER_BYTES || dynamic_method_starts_at(target);
}

static bool version_is_patched(function_id function, uintptr_t version)
{
    uint64_t codes[MAX_CODES];
    uint32_t count = 0;
    if (!hr_succeeded(
            RUNTIME_CALL(GetNativeCodeStartAddresses, function, version, MAX_CODES, &count, codes)))
        return false;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_CODES); i++)
        if (is_patched(codes[i]))
            return true;
    return false;
}

bool patches_cover(runtime_module_id module, uint32_t method)
{
    function_id function = 0;
    uint32_t count = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetFunctionFromToken, module, method, &function)))
        return false;
    if (version_is_patched(function, 0))
        return true;
    /* Patches go on the current code only. The runtime lists the newest versions first. */
    uintptr_t versions[2];
    if (!hr_succeeded(RUNTIME_CALL(GetReJITIDs, function, COUNT_OF(versions), &count, versions)))
        return false;
    for (uint32_t i = 0; i < MIN_OF(count, COUNT_OF(versions)); i++)
        if (versions[i] != 0 && version_is_patched(function, versions[i]))
            return true;
    return false;
}

bool patches_library_is_loaded(void)
{
    modules_lock();
    const struct module *module = modules_refresh();
    while (module && !strstr(module->name, "Harmony") && strncmp(module->name, "MonoMod", 7) != 0)
        module = module->next;
    modules_unlock();
    return module;
}

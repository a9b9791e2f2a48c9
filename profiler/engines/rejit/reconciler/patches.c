#include "profiler/engines/rejit/reconciler/patches.h"

#include "profiler/os/jumps.h"
#include "profiler/os/memory_scan.h"
#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/dynamic_method.h"
#include "profiler/runtime/internals/precode.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"

#define HR_FUNCTION_IS_PARAMETERIZED ((hresult)0x8013135d)

enum {
    MAX_CODES = 16,
    CODE_ALIGNMENT = 16,
    /* Code no longer than this may be a tail call and nothing else. */
    LONGEST_FORWARDER_BYTES = 16,
};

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

/* The word before a method's code points at its header, which is within reach of a jump. */
static bool may_start_patched_code(uintptr_t address, uintptr_t before, uintptr_t first)
{
    return jump_may_start_with(first) && before % sizeof before == 0 &&
           before - address + UINT32_MAX < 2 * (uintptr_t)UINT32_MAX;
}

static void add_method_at(struct patches *patches, uintptr_t code)
{
    uintptr_t version;
    function_id function;
    class_id owner;
    struct method_def method;
    if (code && hr_succeeded(RUNTIME_CALL(GetFunctionFromIP3, code, &function, &version)) &&
        hr_succeeded(
            RUNTIME_CALL(GetFunctionInfo, function, &owner, &method.module, &method.token)))
        vector_add(&patches->found_methods, method);
}

static bool find_patched(void *context, uintptr_t address, const uintptr_t *words, size_t count)
{
    for (size_t i = 0; i < count; i += CODE_ALIGNMENT / sizeof words[0]) {
        uintptr_t code = address + i * sizeof words[0];
        uintptr_t before = i > 0 ? words[i - 1] : peek_word(code - sizeof before);
        if (may_start_patched_code(code, before, words[i]) &&
            dynamic_method_starts_at(jump_target(code)) && !dynamic_method_starts_at(code))
            add_method_at(context, code);
    }
    for (size_t i = 0; patched_stub_start && i < count; i++) {
        uintptr_t stub = address + i * sizeof words[0];
        if (words[i] == patched_stub_start && dynamic_method_starts_at(jump_target(stub)))
            add_method_at(context, counting_stub_code(stub));
    }
    return true;
}

/* The runtime does not list a generic method's instantiations, or any stubs, so patches are looked
 * for in all compiled code. */
static bool search_finds(struct patches *patches, runtime_module_id module, uint32_t method)
{
    struct spans spans = {0};
    if (!patches->is_filled && patches_library_is_loaded() && mappings_of_code(&spans))
        memory_scan_spans(&spans, find_patched, patches);
    vector_free(&spans);
    patches->is_filled = true;
    for (size_t i = 0; i < patches->found_methods.count; i++)
        if (patches->found_methods.at[i].module == module &&
            patches->found_methods.at[i].token == method)
            return true;
    return false;
}

void patches_free(struct patches *patches)
{
    vector_free(&patches->found_methods);
}

bool patches_cover(struct patches *patches, runtime_module_id module, uint32_t method)
{
    function_id function = 0;
    uint32_t count = 0;
    hresult result = RUNTIME_CALL(GetFunctionFromToken, module, method, &function);
    if (!hr_succeeded(result))
        return result == HR_FUNCTION_IS_PARAMETERIZED && search_finds(patches, module, method);
    if (version_is_patched(function, 0) ||
        (patched_stub_start && search_finds(patches, module, method)))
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

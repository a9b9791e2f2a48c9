#include "profiler/runtime/internals/self_checks.h"

#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/dotnet_versions.h"
#include "profiler/shared/image/il.h"
#include "profiler/shared/image/rows.h"

#include <stdatomic.h>

#define TASKS "System.Threading.Tasks"
#define GENERIC "System.Collections.Generic"

enum {
    OPCODE_LDC_I4_M1 = 0x15,
    OPCODE_BLT_S = 0x32,
    OPCODE_AND = 0x5f,
    OPCODE_CEQ = 0x101,
};

/* Private constants are not in CoreLib's metadata, but its own code shows them: the method loads
 * this number, and the next instruction uses it. */
static const struct witness {
    enum assumption assumption;
    const char *namespace_name, *type, *nested_type, *method;
    int32_t number;
    uint16_t use;
} witnesses[] = {
    {ASSUMED_TASK_STATES, TASKS, "Task", NULL, "get_IsFaulted", TASK_STATE_FAULTED, OPCODE_AND},
    {ASSUMED_TASK_STATES, TASKS, "Task", NULL, "get_IsCanceled", TASK_STATE_CANCELED, OPCODE_CEQ},
    {ASSUMED_TASK_STATES, TASKS, "Task", NULL, "get_IsCompletedSuccessfully",
     TASK_STATE_RAN_TO_COMPLETION, OPCODE_CEQ},
    {ASSUMED_HASH_ENTRIES, GENERIC, "Dictionary`2", "Enumerator", "MoveNext",
     HASH_ENTRY_LAST_IN_CHAIN, OPCODE_BLT_S},
    {ASSUMED_HASH_ENTRIES, GENERIC, "HashSet`1", "Enumerator", "MoveNext", HASH_ENTRY_LAST_IN_CHAIN,
     OPCODE_BLT_S},
    {ASSUMED_MEMORY_INDEX, "System", "Memory`1", NULL, "get_Span", MEMORY_INDEX_MASK, OPCODE_AND},
    {ASSUMED_MEMORY_INDEX, "System", "ReadOnlyMemory`1", NULL, "get_Span", MEMORY_INDEX_MASK,
     OPCODE_AND},
};

int self_checks_major_version(void)
{
    uint16_t major = 0;
    RUNTIME_CALL(GetRuntimeInformation, NULL, NULL, &major, NULL, NULL, NULL, 0, NULL, NULL);
    return major;
}

bool self_checks_version_is_tested(void)
{
    int major = self_checks_major_version();
    return major >= OLDEST_MAJOR_VERSION && major <= NEWEST_TESTED_MAJOR_VERSION;
}

static bool loads_number(const struct il_instruction *instruction, int32_t number)
{
    return number == -1
               ? instruction->opcode == OPCODE_LDC_I4_M1
               : instruction->opcode == IL_LDC_I4 && (int32_t)instruction->operand == number;
}

static bool confirms(const struct module *core, const struct witness *witness)
{
    const struct metadata *md = core->metadata;
    uint32_t type =
        metadata_find_type(md, TABLE_TYPE_DEF, 0, witness->namespace_name, witness->type);
    if (type && witness->nested_type)
        type = metadata_find_type(md, TABLE_TYPE_DEF, type, "", witness->nested_type);
    uint32_t method = type ? metadata_find_method(md, type, witness->method) : 0;
    struct il_body body = {0};
    struct error ignored;
    bool found = false;
    if (method && il_decode(module_method_body(core, method), &body, &ignored))
        for (uint32_t i = 0; i + 1 < body.instruction_count; i++)
            found |= loads_number(&body.instructions[i], witness->number) &&
                     body.instructions[i + 1].opcode == witness->use;
    il_free(&body);
    return found;
}

/* Trimming removes or empties a witness that the app does not use, so on a version whose constants
 * the tests have seen, none is asked. */
static bool constants_are_known(const struct module *core, enum assumption assumption)
{
    bool is_tested = self_checks_version_is_tested();
    for (size_t i = 0; !is_tested && i < COUNT_OF(witnesses); i++)
        if (witnesses[i].assumption == assumption && !confirms(core, &witnesses[i]))
            return false;
    return true;
}

/* By way of a method, since asking for a class by its token needs a thread that may load types. */
static class_id find_loaded_class(const struct module *core, const char *name)
{
    uint32_t type = metadata_find_type(core->metadata, TABLE_TYPE_DEF, 0, "System", name);
    struct token_range methods = metadata_methods(core->metadata, type);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        function_id function = 0;
        class_id owner = 0;
        runtime_module_id module;
        uint32_t token;
        if (hr_succeeded(RUNTIME_CALL(GetFunctionFromToken, core->runtime_id, method, &function)) &&
            hr_succeeded(RUNTIME_CALL(GetFunctionInfo, function, &owner, &module, &token)) && owner)
            return owner;
    }
    return 0;
}

/* A component size of 0 stands for a type that is neither an array nor a string. Where the
 * system forbids safe reads, only the version can tell. */
static bool has_sizes(class_id type, uint16_t component_bytes, uint32_t base_bytes)
{
    uint32_t flags = 0, base = 0;
    if (!type || !peek(type + METHOD_TABLE_COMPONENT_SIZE_OFFSET, &flags, sizeof flags) ||
        !peek(type + METHOD_TABLE_BASE_SIZE_OFFSET, &base, sizeof base))
        return self_checks_version_is_tested();
    return base == base_bytes &&
           (flags & METHOD_TABLE_HAS_COMPONENTS ? (uint16_t)flags : 0) == component_bytes;
}

static bool objects_are_as_known(const struct module *core)
{
    const uint32_t unit_bytes = sizeof(uint16_t);
    uint32_t length_offset = 0, units_offset = 0;
    return hr_succeeded(RUNTIME_CALL(GetStringLayout2, &length_offset, &units_offset)) &&
           length_offset == OBJECT_FIELDS_OFFSET &&
           units_offset == OBJECT_FIELDS_OFFSET + STRING_UNITS_OFFSET &&
           has_sizes(find_loaded_class(core, "Object"), 0,
                     OBJECT_OVERHEAD_BYTES + OBJECT_ALIGNMENT) &&
           has_sizes(find_loaded_class(core, "String"), unit_bytes,
                     OBJECT_OVERHEAD_BYTES + STRING_UNITS_OFFSET + unit_bytes);
}

static const struct module *find_core(void)
{
    if (!modules_core()) {
        modules_lock();
        modules_refresh();
        modules_unlock();
    }
    return modules_core();
}

/* Only a pass is remembered: a check may also fail because the runtime is still starting. */
bool self_checks_pass(enum assumption assumption)
{
    static _Atomic bool has_passed[ASSUMPTION_COUNT];
    if (assumption >= ASSUMED_HOOKS)
        return self_checks_version_is_tested();
    const struct module *core = has_passed[assumption] ? NULL : find_core();
    if (core && (assumption == ASSUMED_OBJECTS ? objects_are_as_known(core)
                                               : constants_are_known(core, assumption)))
        has_passed[assumption] = true;
    return has_passed[assumption];
}

bool self_checks_pass_for_type(const char *namespace_name, const char *name)
{
    /* Task<T> has its state from Task. */
    const char *type = strcmp(name, "Task`1") == 0 ? "Task" : name;
    for (size_t i = 0; i < COUNT_OF(witnesses); i++)
        if (strcmp(witnesses[i].type, type) == 0 &&
            strcmp(witnesses[i].namespace_name, namespace_name) == 0)
            return self_checks_pass(witnesses[i].assumption);
    return true;
}

#include "profiler/engines/rejit/reconciler/checked_methods.h"

#include "profiler/engines/rejit/reconciler/metadata_emit.h"
#include "profiler/engines/rejit/reconciler/recursion.h"
#include "profiler/engines/rejit/rewrite/stack_check.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/image/method_code.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUCKET_COUNT = 1024,
    MAX_CALLEES = 32,
};

struct checked_method {
    struct checked_method *next;
    runtime_module_id module;
    uint32_t method;
    struct rewritten il; /* empty where it needs no check */
};

static struct checked_method *_Atomic buckets[BUCKET_COUNT];

/* The methods that one reaches by direct calls within its module. It is the first itself. */
struct callees {
    uint32_t at[MAX_CALLEES], count;
};

/* False if there is no room. */
static bool add_callee(struct callees *callees, uint32_t method)
{
    for (uint32_t i = 0; i < callees->count; i++)
        if (callees->at[i] == method)
            return true;
    if (callees->count == MAX_CALLEES)
        return false;
    callees->at[callees->count++] = method;
    return true;
}

/* These are delegates, the builders of async methods, and what the method may itself override. Any
 * other way back through the library has so many frames of its own that ours matter little. */
static bool library_may_call_back(const char *callee, const char *method)
{
    const char *dot = strrchr(method, '.');
    return strcmp(callee, "Invoke") == 0 || strcmp(callee, "Start") == 0 ||
           strcmp(callee, dot ? dot + 1 : method) == 0;
}

static bool may_lead_back(const struct metadata *md, const struct il_instruction *instruction,
                          struct callees *callees)
{
    uint32_t callee = method_code_callee(md, instruction);
    if (callee == 0)
        return instruction->opcode == IL_CALLI || instruction->opcode == IL_JMP ||
               instruction->opcode == IL_LDFTN || instruction->opcode == IL_LDVIRTFTN;
    if (token_table(callee) != TABLE_METHOD_DEF)
        return !method_code_is_in_library(md, callee) ||
               library_may_call_back(metadata_name(md, callee), metadata_name(md, callees->at[0]));
    return callee == callees->at[0] ||
           metadata_cell(md, callee, COL_METHOD_FLAGS) & METHOD_FLAG_VIRTUAL ||
           !add_callee(callees, callee);
}

static bool may_recur(const struct metadata *md, uint32_t method)
{
    struct callees callees = {{method}, 1};
    bool may = false;
    for (uint32_t next = 0; !may && next < callees.count; next++) {
        struct il_body code = method_code_read(md, callees.at[next]);
        for (uint32_t i = 0; !may && i < code.instruction_count; i++)
            may = may_lead_back(md, &code.instructions[i], &callees);
        il_free(&code);
    }
    return may;
}

const struct stack_check *checked_methods_check_for(const struct metadata *md, uint32_t method)
{
    static const struct stack_check functions = {recursion_check, recursion_wait};
    return may_recur(md, method) ? &functions : NULL;
}

/* CoreLib is left alone, since the wait itself runs its code. */
static void build_il(struct checked_method *checked)
{
    modules_lock();
    const struct module *module = modules_from_runtime_id(checked->module);
    bool is_apps = module && !module->collectible && module != modules_core();
    modules_unlock();
    const struct stack_check *functions =
        is_apps ? checked_methods_check_for(module->metadata, checked->method) : NULL;
    if (!functions)
        return;
    struct error ignored;
    const struct stack_check_request request = {
        .metadata = module->metadata,
        .method = checked->method,
        .body = module_method_body(module, checked->method),
        .tokens = metadata_emit_for(module, &ignored),
        .functions = functions,
    };
    if (!request.tokens || !stack_check_rewrite(&request, &checked->il, &ignored))
        checked->il = (struct rewritten){0};
}

static struct checked_method *_Atomic *bucket_of(runtime_module_id module, uint32_t method)
{
    return &buckets[(module / 64 + method) % BUCKET_COUNT];
}

static const struct checked_method *find(runtime_module_id module, uint32_t method)
{
    const struct checked_method *checked = *bucket_of(module, method);
    while (checked && (checked->module != module || checked->method != method))
        checked = checked->next;
    return checked;
}

void checked_methods_prepare(runtime_module_id module, uint32_t method)
{
    struct checked_method *checked = find(module, method) ? NULL : malloc(sizeof *checked);
    if (!checked)
        return;
    *checked = (struct checked_method){*bucket_of(module, method), module, .method = method};
    build_il(checked);
    *bucket_of(module, method) = checked;
}

const struct rewritten *checked_methods_il(runtime_module_id module, uint32_t method)
{
    const struct checked_method *checked = find(module, method);
    return checked && checked->il.body.size > 0 ? &checked->il : NULL;
}

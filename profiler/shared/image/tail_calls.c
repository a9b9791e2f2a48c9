#include "profiler/shared/image/tail_calls.h"

#include "profiler/shared/image/made_types.h"
#include "profiler/shared/image/method_code.h"

static bool may_make_tail_calls(const struct metadata *md, uint32_t method)
{
    struct il_body code = method_code_read(md, method);
    bool may = code.instruction_count == 0;
    for (uint32_t i = 0; i < code.instruction_count; i++)
        may |= code.instructions[i].opcode == IL_TAIL || code.instructions[i].opcode == IL_JMP;
    il_free(&code);
    return may;
}

/* Each runs the code that it is given inside a handler, or on another thread. */
static bool starts_fsharp_work(const struct metadata *md, uint32_t method, uint32_t type)
{
    static const struct {
        const char *type, *method_prefix;
    } starters[] = {
        {"TaskBuilder", "Run"},
        {"BackgroundTaskBuilder", "Run"},
        {"FSharpAsync", "Start"},
        {"FSharpAsync", "RunSynchronously"},
    };
    for (size_t i = 0; i < COUNT_OF(starters); i++)
        if (metadata_type_is(md, type, FSHARP_CONTROL, starters[i].type) &&
            starts_with(metadata_name(md, method), starters[i].method_prefix))
            return true;
    return false;
}

/* A chain ends in a method that makes no explicit tail call, as none in the base library does. */
static bool ends_chain(const struct metadata *md, const struct il_instruction *call)
{
    uint32_t callee = method_code_callee(md, call), type = method_code_owner(md, callee);
    if (starts_fsharp_work(md, callee, type))
        return true;
    if (token_table(callee) == TABLE_METHOD_DEF)
        return (call->opcode == IL_CALL ||
                !(metadata_cell(md, callee, COL_METHOD_FLAGS) & METHOD_FLAG_VIRTUAL)) &&
               !may_make_tail_calls(md, callee);
    struct type_row row;
    return call->opcode == IL_CALL && token_table(type) == TABLE_TYPE_REF &&
           metadata_type(md, type, &row) && starts_with(metadata_name(md, row.scope), "System.") &&
           strcmp(metadata_name(md, callee), "Invoke") != 0;
}

bool tail_calls_are_needed(const struct metadata *md, const struct il_body *code)
{
    for (uint32_t i = 0; i < code->instruction_count; i++)
        if (code->instructions[i].opcode == IL_TAIL &&
            (i + 1 == code->instruction_count || !ends_chain(md, &code->instructions[i + 1])))
            return true;
    return false;
}

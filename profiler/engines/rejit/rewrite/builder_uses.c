#include "profiler/engines/rejit/rewrite/builder_uses.h"

#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/signature.h"
#include "profiler/shared/image/state_machine.h"

#include <stdlib.h>

struct search {
    const struct metadata *md;
    const struct il_body *code;
    enum made_kind kind;
    uint32_t builder_field, promise_field;
    struct builder_uses *out;
};

static bool is_fsharp(const struct search *search)
{
    return search->kind == MADE_FSHARP_TASK || search->kind == MADE_FSHARP_TASK_DRIVER;
}

static enum builder_use use_by_name(const char *name, uint32_t argument_count)
{
    if (strcmp(name, "AwaitOnCompleted") == 0 || strcmp(name, "AwaitUnsafeOnCompleted") == 0)
        return USE_AWAIT;
    if (strcmp(name, "SetResult") == 0 && argument_count <= 1)
        return argument_count == 0 ? USE_SET_VOID_RESULT : USE_SET_RESULT;
    return strcmp(name, "SetException") == 0 && argument_count == 1 ? USE_SET_EXCEPTION : USE_NONE;
}

static bool pushes_one_value(const struct il_instruction *instruction)
{
    enum il_access access = il_variable_of(instruction->opcode, instruction->operand).access;
    if (access == IL_NO_ACCESS)
        return instruction->opcode >= IL_LDNULL && instruction->opcode <= IL_LDC_R8;
    return access != IL_STORE_ARGUMENT && access != IL_STORE_LOCAL;
}

static bool stores_local(const struct il_instruction *instruction)
{
    return il_variable_of(instruction->opcode, instruction->operand).access == IL_STORE_LOCAL;
}

static struct reader type_argument_of_owner(const struct metadata *md, uint32_t method)
{
    uint32_t owner = metadata_owner(md, method);
    struct signature_type type;
    if (token_table(owner) != TABLE_TYPE_SPEC ||
        !signature_decode_type(metadata_signature(md, owner), &type) || type.arguments.count != 1)
        return (struct reader){.failed = true};
    return signature_type_at(type.arguments, 0);
}

/* Follows the builder's address, which instruction `at` pushes, to the call that takes it. The
 * method called is not enough to go by: the source may use a builder of the same type itself. */
static bool mark_use(const struct search *search, uint32_t at)
{
    const struct metadata *md = search->md;
    const struct il_body *code = search->code;
    uint32_t pushed = 0;
    for (at++; at < code->instruction_count; at++) {
        const struct il_instruction *instruction = &code->instructions[at];
        if (pushes_one_value(instruction))
            pushed++;
        else if (pushed > 0 && stores_local(instruction))
            pushed--;
        else if (pushed == 0 ||
                 (instruction->opcode != IL_LDFLD && instruction->opcode != IL_LDFLDA))
            break;
    }
    if (at == code->instruction_count || code->instructions[at].opcode != IL_CALL)
        return false;

    uint32_t method = method_code_callee(md, &code->instructions[at]);
    struct method_signature signature;
    if (!signature_method(metadata_signature(md, method), &signature) || !signature.has_this ||
        signature.params.count != pushed)
        return false;
    enum builder_use use = search->out->at[at] = use_by_name(metadata_name(md, method), pushed);
    if (use == USE_SET_RESULT) {
        search->out->result_type = type_argument_of_owner(md, method);
        return !search->out->result_type.failed;
    }
    /* An iterator's builder is only told that it is over, just before the promise is. */
    return use != USE_NONE ||
           (search->out->has_steps && strcmp(metadata_name(md, method), "Complete") == 0);
}

static bool accesses_field(const struct il_instruction *instruction)
{
    return instruction->opcode >= IL_LDFLD && instruction->opcode <= IL_STFLD;
}

static bool accesses_builder(const struct search *search, const struct il_instruction *instruction)
{
    return accesses_field(instruction) &&
           metadata_type_is(search->md,
                            method_code_field_type(search->md, (uint32_t)instruction->operand),
                            COMPILER_SERVICES, "AsyncTaskMethodBuilder`1");
}

static bool is_address_in_machine(const struct search *search, uint32_t at)
{
    const struct il_instruction *instruction = &search->code->instructions[at];
    if (at == 0 || instruction->opcode != IL_LDFLDA)
        return false;
    struct il_variable before = il_variable_of(instruction[-1].opcode, instruction[-1].operand);
    return before.access == IL_LOAD_ARGUMENT && before.index == search->out->machine_argument;
}

/* F# keeps the builder in one struct with the result, which the body reads and writes freely. */
static bool mark_fsharp_use(const struct search *search, uint32_t at)
{
    const struct il_instruction *instruction = &search->code->instructions[at];
    if (!is_address_in_machine(search, at) || at + 1 == search->code->instruction_count)
        return false;
    if (!accesses_builder(search, instruction + 1))
        return !stores_local(instruction + 1);
    search->out->field = (uint32_t)instruction->operand;
    search->out->inner_field = (uint32_t)instruction[1].operand;
    return instruction[1].opcode == IL_LDFLDA && mark_use(search, at + 1);
}

/* Code that is handed the machine could await on its behalf. The driver's closures never do. */
static bool hands_on_machine(const struct search *search, const struct il_instruction *instruction)
{
    struct method_signature signature;
    uint32_t callee = method_code_callee(search->md, instruction);
    if (search->kind != MADE_FSHARP_TASK || !callee ||
        !signature_method(metadata_signature(search->md, callee), &signature))
        return false;
    for (uint32_t i = 0; i < signature.params.count; i++)
        if (metadata_type_is(search->md,
                             method_code_type(signature_next_type(&signature.params.types)),
                             FSHARP_SERVICES, "ResumableStateMachine`1"))
            return true;
    return false;
}

static bool mark_instruction(const struct search *search, uint32_t at)
{
    const struct il_instruction *instruction = &search->code->instructions[at];
    if (!accesses_field(instruction))
        return !hands_on_machine(search, instruction);
    uint32_t field = method_code_field(search->md, (uint32_t)instruction->operand);
    if (field == 0 || (field != search->builder_field && field != search->promise_field))
        return true;
    if (is_fsharp(search))
        return mark_fsharp_use(search, at);
    if (field == search->builder_field)
        search->out->field = (uint32_t)instruction->operand;
    return is_address_in_machine(search, at) && mark_use(search, at);
}

static bool has_use(const struct search *search, enum builder_use use)
{
    return memchr(search->out->at, use, search->code->instruction_count) != NULL;
}

static bool mark_uses(const struct search *search)
{
    for (uint32_t at = 0; at < search->code->instruction_count; at++)
        if (!mark_instruction(search, at))
            return false;
    return search->out->field &&
           (has_use(search, USE_SET_RESULT) || has_use(search, USE_SET_VOID_RESULT) ||
            has_use(search, USE_SET_EXCEPTION));
}

bool builder_uses_find(const struct metadata *md, uint32_t move_next, const struct il_body *code,
                       uint32_t builder_field, struct builder_uses *out, struct error *err)
{
    uint32_t type = metadata_owner(md, move_next);
    struct state_machine step;
    state_machine_of(md, state_machine_step(md, type), &step);
    struct search search = {
        md, code, made_type_of(md, type).kind, builder_field, step.promise_field, out};
    *out = (struct builder_uses){.at = calloc(code->instruction_count + 1, sizeof *out->at),
                                 .machine_argument = search.kind == MADE_FSHARP_TASK_DRIVER,
                                 .result_type.failed = true,
                                 .has_steps = step.promise_field != 0};
    if (!out->at)
        return error_out_of_memory(err);
    struct method_signature signature;
    return (signature_method(metadata_signature(md, move_next), &signature) && signature.has_this &&
            signature.params.count == out->machine_argument && mark_uses(&search)) ||
           error_set(err, ERR_UNSUPPORTED,
                     "its async state machine is not of the form that the compilers make, so the "
                     "awaited result cannot be found");
}

void builder_uses_free(struct builder_uses *uses)
{
    free(uses->at);
    uses->at = NULL;
}

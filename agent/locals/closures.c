#include "agent/locals/closures.h"

#include "profiler/shared/image/method_code.h"

bool closure_is_type(const struct metadata *md, uint32_t type)
{
    return token_table(type) == TABLE_TYPE_DEF &&
           starts_with(metadata_name(md, type), "<>c__DisplayClass");
}

bool closure_is_struct(const struct metadata *md, uint32_t type)
{
    return metadata_type_is(md, metadata_cell(md, type, COL_TYPE_DEF_EXTENDS), "System",
                            "ValueType");
}

/* A closure is merged only with one that the same functions use, so those are all in its block. */
static bool is_in_block_of(const struct body *body, uint32_t index, uint32_t field)
{
    const struct il_instruction *at = &body->code.instructions[index];
    struct method_spec_row instance;
    uint32_t function =
        at->opcode == IL_LDFTN ? (uint32_t)at->operand : method_code_callee(body->md, at);
    if (metadata_method_spec(body->md, function, &instance))
        function = instance.method;
    return body->facts[index].field == field ||
           (at->opcode == IL_LDTOKEN &&
            method_code_field(body->md, (uint32_t)at->operand) == field) ||
           (function && at->opcode != IL_NEWOBJ &&
            method_code_owner(body->md, function) == metadata_owner(body->md, field));
}

/* The outermost block's variables come first. A block that holds a use before a loop and one inside
 * it holds the whole loop. */
uint32_t closure_sure_end(const struct body *body, uint32_t field)
{
    if (field == metadata_fields(body->md, metadata_owner(body->md, field)).first ||
        metadata_is_debug_build(body->md))
        return 0;
    uint32_t first = UINT32_MAX, end = 0;
    for (uint32_t i = 0; i < body->code.instruction_count; i++) {
        const struct il_instruction *at = &body->code.instructions[i];
        bool is_use = is_in_block_of(body, i, field);
        first = is_use ? MIN_OF(first, i) : first;
        if (is_use || (il_is_branch(at->opcode) && at->operand > first && at->operand < end))
            end = i + 1;
    }
    return end;
}

/* The Field, or 0. */
static uint32_t find_copy(const struct body *body, const char *name)
{
    for (uint32_t i = 0; i < body->code.instruction_count; i++) {
        uint32_t field = body->facts[i].field;
        if (field && body->code.instructions[i].opcode == IL_STFLD &&
            strcmp(metadata_name(body->md, field), name) == 0 &&
            closure_is_type(body->md, metadata_owner(body->md, field)))
            return field;
    }
    return 0;
}

/* Taking the address counts as a write. */
static uint32_t count_writes(const struct metadata *md, const struct il_body *code, uint32_t field)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < code->instruction_count; i++) {
        const struct il_instruction *at = &code->instructions[i];
        count += (at->opcode == IL_STFLD || at->opcode == IL_LDFLDA) &&
                 method_code_field(md, (uint32_t)at->operand) == field;
    }
    return count;
}

/* Lambdas and local functions are in the source type, or in types that are made up inside it. */
static bool has_writer(const struct body *body, uint32_t type, bool is_made_up, uint32_t field)
{
    struct token_range methods = metadata_methods(body->md, type);
    bool writes = false;
    for (uint32_t method = methods.first; method < methods.end && !writes; method++) {
        if (method == body->method || (!is_made_up && *metadata_name(body->md, method) != '<'))
            continue;
        struct il_body code = method_code_read(body->md, method);
        writes = count_writes(body->md, &code, field) > 0;
        il_free(&code);
    }
    return writes;
}

static bool is_made_up_in(const struct metadata *md, uint32_t type, uint32_t source_type)
{
    enum {
        MAX_NESTING = 3
    };
    for (int depth = 0; depth < MAX_NESTING && *metadata_name(md, type) == '<'; depth++)
        if ((type = metadata_enclosing_type(md, type)) == source_type)
            return true;
    return false;
}

bool closure_changes_parameter(const struct body *body, uint32_t source_type, const char *name)
{
    uint32_t field = find_copy(body, name);
    if (!field)
        return false;
    bool changes = count_writes(body->md, &body->code, field) > 1 ||
                   has_writer(body, source_type, false, field);
    struct token_range types = metadata_all(body->md, TABLE_TYPE_DEF);
    for (uint32_t type = types.first; type < types.end && !changes; type++)
        changes = is_made_up_in(body->md, type, source_type) && has_writer(body, type, true, field);
    return changes;
}

#include "profiler/shared/image/method_code.h"

#include "profiler/shared/image/signature.h"

enum {
    MAX_STEPS_TO_RETURN = 16
};

struct il_body method_code_read(const struct metadata *md, uint32_t method)
{
    struct il_body code = {0};
    struct method_row row;
    struct error ignored;
    if (md->bodies.at && metadata_method(md, method, &row) && row.rva != 0 &&
        !(row.impl_flags & METHOD_IMPL_CODE_TYPE_MASK) &&
        !il_decode_code(md->bodies.at(md->bodies.context, row.rva), &code, &ignored))
        il_free(&code);
    return code;
}

uint32_t method_code_callee(const struct metadata *md, const struct il_instruction *instruction)
{
    uint16_t opcode = instruction->opcode;
    if (opcode != IL_CALL && opcode != IL_CALLVIRT && opcode != IL_NEWOBJ)
        return 0;
    uint32_t token = (uint32_t)instruction->operand;
    struct method_spec_row instance;
    return metadata_method_spec(md, token, &instance) ? instance.method : token;
}

uint32_t method_code_owner(const struct metadata *md, uint32_t member)
{
    return metadata_generic_definition(md, metadata_owner(md, member));
}

bool method_code_is_in_library(const struct metadata *md, uint32_t member)
{
    uint32_t type = method_code_owner(md, member);
    struct type_row row;
    if (token_table(type) != TABLE_TYPE_REF || !metadata_type(md, type, &row))
        return false;
    const char *assembly = metadata_name(md, row.scope);
    return starts_with(assembly, "System.") || strcmp(assembly, "netstandard") == 0 ||
           strcmp(assembly, FSHARP_LIBRARY) == 0;
}

/* An obfuscator may give one name to all the fields of different types. */
uint32_t method_code_field(const struct metadata *md, uint32_t token)
{
    if (token_table(token) != TABLE_MEMBER_REF)
        return token_table(token) == TABLE_FIELD ? token : 0;
    uint32_t owner = method_code_owner(md, token);
    if (token_table(owner) != TABLE_TYPE_DEF)
        return 0;
    struct reader wanted = metadata_signature(md, token);
    struct token_range fields = metadata_fields(md, owner);
    for (uint32_t field = fields.first; field < fields.end && wanted.left > 0; field++) {
        struct reader signature = metadata_signature(md, field);
        if (signature.left == wanted.left &&
            memcmp(signature.next, wanted.next, wanted.left) == 0 &&
            strcmp(metadata_name(md, field), metadata_name(md, token)) == 0)
            return field;
    }
    return 0;
}

uint32_t method_code_type(struct reader type)
{
    struct signature_type decoded;
    if (!signature_decode_type(type, &decoded) ||
        (decoded.element == ELEMENT_BYREF && !signature_decode_type(decoded.inner, &decoded)))
        return 0;
    return decoded.token;
}

uint32_t method_code_field_type(const struct metadata *md, uint32_t field)
{
    struct reader type;
    return signature_field(metadata_signature(md, field), &type) ? method_code_type(type) : 0;
}

bool method_code_returns_at(const struct il_body *code, uint32_t at)
{
    struct il_variable kept = {.access = IL_NO_ACCESS};
    for (int steps = 0; steps < MAX_STEPS_TO_RETURN && at < code->instruction_count; steps++) {
        const struct il_instruction *instruction = &code->instructions[at++];
        struct il_variable variable = il_variable_of(instruction->opcode, instruction->operand);
        bool is_kept = kept.access != IL_NO_ACCESS;
        if (il_long_form(instruction->opcode) == IL_BR)
            at = (uint32_t)instruction->operand;
        else if (variable.access == IL_STORE_LOCAL && !is_kept)
            kept = variable;
        else if (variable.access == IL_LOAD_LOCAL && is_kept && variable.index == kept.index)
            kept.access = IL_NO_ACCESS;
        else if (instruction->opcode != IL_NOP)
            return instruction->opcode == IL_RET && !is_kept;
    }
    return false;
}

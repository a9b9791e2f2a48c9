/* The rules that concern one instruction or one signature. */
#include "profiler/engines/rejit/rewrite/validate.h"

#include "profiler/engines/rejit/rewrite/validation.h"
#include "profiler/shared/image/rows.h"

enum {
    TOKEN_TYPE_STRING = 0x70
};

#define TABLE_BIT(table) (UINT64_C(1) << (table))
#define TYPE_TABLES                                                                                \
    (TABLE_BIT(TABLE_TYPE_DEF) | TABLE_BIT(TABLE_TYPE_REF) | TABLE_BIT(TABLE_TYPE_SPEC))
#define FIELD_TABLES (TABLE_BIT(TABLE_FIELD) | TABLE_BIT(TABLE_MEMBER_REF))
#define METHOD_TABLES                                                                              \
    (TABLE_BIT(TABLE_METHOD_DEF) | TABLE_BIT(TABLE_MEMBER_REF) | TABLE_BIT(TABLE_METHOD_SPEC))

struct reader validation_signature(const struct validation *v, uint32_t token)
{
    struct reader signature;
    if (added_rows_find(v->added, token, &signature))
        return signature;
    struct method_spec_row instance;
    if (metadata_method_spec(v->md, token, &instance))
        token = instance.method;
    return metadata_signature(v->md, token);
}

static bool is_row_of(const struct validation *v, uint32_t token, uint64_t tables)
{
    struct reader ignored;
    return token_table(token) < TABLE_COUNT && (tables & TABLE_BIT(token_table(token))) &&
           (metadata_has(v->md, token) || added_rows_find(v->added, token, &ignored));
}

/* Whether `types`, the last part of `blob`, reach its end. */
static bool ends_with(struct reader blob, struct reader types)
{
    return !types.failed && types.next + types.left == blob.next + blob.left;
}

static bool parses_whole(uint32_t token, struct reader blob)
{
    struct reader rest = blob;
    struct type_list locals;
    struct method_signature method;
    switch (token_table(token)) {
    case TABLE_TYPE_DEF:
    case TABLE_TYPE_REF:
        return blob.left == 0;
    case TABLE_TYPE_SPEC:
        return ends_with(blob, signature_next_type(&rest));
    default:
        if (token_table(token) == TABLE_STAND_ALONE_SIG && signature_locals(blob, &locals))
            return ends_with(blob, locals.types);
        return signature_method(blob, &method) && ends_with(blob, method.params.types);
    }
}

static bool check_added_signatures(const struct validation *v)
{
    struct reader rows = writer_contents(&v->added->rows);
    while (rows.left > 0 && !rows.failed) {
        uint32_t token = reader_u32(&rows);
        if (!parses_whole(token, reader_block(&rows)))
            return error_set(v->err, ERR_INVALID, "the signature made for token %08x is malformed",
                             token);
    }
    return true;
}

bool validate_read_signature(const struct metadata *md, uint32_t method,
                             struct method_signature *out)
{
    static const uint8_t nothing[] = {ELEMENT_VOID};
    struct method_row row;
    struct signature_type result;
    if (!metadata_method(md, method, &row) || !signature_method(row.signature, out) ||
        !signature_decode_type(out->result, &result))
        return false;
    if (row.impl_flags & METHOD_IMPL_ASYNC && rewrite_task_type(md, out->result) != NO_TASK)
        out->result = result.arguments.count == 1 ? signature_type_at(result.arguments, 0)
                                                  : reader_of(nothing, sizeof nothing);
    return true;
}

static bool read_signatures(struct validation *v, uint32_t method)
{
    if (!validate_read_signature(v->md, method, &v->signature))
        return error_set(v->err, ERR_INVALID, "the method's signature is malformed");
    if (v->body.locals == 0)
        return true;
    if (token_table(v->body.locals) != TABLE_STAND_ALONE_SIG ||
        !signature_locals(validation_signature(v, v->body.locals), &v->locals))
        return error_set(v->err, ERR_INVALID, "the signature of the locals is malformed");
    return true;
}

static bool token_fits(const struct validation *v, enum il_opcode opcode, uint32_t token)
{
    struct method_signature method;
    struct reader field;
    switch ((unsigned)opcode) {
    case IL_JMP:
    case IL_CALL:
    case IL_CALLVIRT:
    case IL_NEWOBJ:
    case IL_LDFTN:
    case IL_LDVIRTFTN:
        return is_row_of(v, token, METHOD_TABLES) &&
               signature_method(validation_signature(v, token), &method);
    case IL_CALLI:
        return is_row_of(v, token, TABLE_BIT(TABLE_STAND_ALONE_SIG)) &&
               signature_method(validation_signature(v, token), &method);
    case IL_LDFLD ... IL_STSFLD:
        return is_row_of(v, token, FIELD_TABLES) &&
               signature_field(validation_signature(v, token), &field);
    case IL_LDSTR:
        return token >> 24 == TOKEN_TYPE_STRING;
    case IL_LDTOKEN:
        return is_row_of(v, token, TYPE_TABLES | METHOD_TABLES | TABLE_BIT(TABLE_FIELD));
    default:
        return is_row_of(v, token, TYPE_TABLES);
    }
}

static bool variable_exists(const struct validation *v, struct il_variable variable)
{
    if (variable.access == IL_NO_ACCESS)
        return true;
    if (variable.access >= IL_LOAD_LOCAL)
        return variable.index < v->locals.count;
    return variable.index < v->signature.has_this + v->signature.params.count;
}

static bool accesses_memory(enum il_opcode opcode)
{
    return (opcode >= IL_LDIND_I1 && opcode <= IL_STIND_R8) || opcode == IL_STIND_I ||
           opcode == IL_LDFLD || opcode == IL_STFLD || opcode == IL_LDOBJ || opcode == IL_STOBJ ||
           opcode == IL_CPBLK || opcode == IL_INITBLK;
}

/* III.2, with what the runtime adds for static virtual methods and array accessors. */
static bool prefix_fits(const struct il_body *body, uint32_t index)
{
    uint32_t at = index;
    while (at < body->instruction_count && il_is_prefix(body->instructions[at].opcode))
        at++;
    if (at == body->instruction_count)
        return false;
    enum il_opcode opcode = body->instructions[at].opcode;
    bool calls = opcode == IL_CALL || opcode == IL_CALLVIRT;
    switch (body->instructions[index].opcode) {
    case IL_TAIL:
        return (calls || opcode == IL_CALLI) && at + 1 < body->instruction_count &&
               body->instructions[at + 1].opcode == IL_RET;
    case IL_CONSTRAINED:
        return calls || opcode == IL_LDFTN;
    case IL_READONLY:
        return calls || opcode == IL_LDELEMA;
    case IL_VOLATILE:
        return accesses_memory(opcode) || opcode == IL_LDSFLD || opcode == IL_STSFLD;
    default:
        return accesses_memory(opcode);
    }
}

static bool check_instruction(const struct validation *v, uint32_t index)
{
    const struct il_instruction *instruction = &v->body.instructions[index];
    enum il_opcode opcode = instruction->opcode;
    if (il_operand_of(opcode) == IL_OPERAND_TOKEN && !token_fits(v, opcode, instruction->operand))
        return validation_fail(v, index, "a token names nothing that its instruction can use");
    if (!variable_exists(v, il_variable_of(opcode, instruction->operand)))
        return validation_fail(v, index, "an argument or local does not exist");
    if (il_is_prefix(opcode) && !prefix_fits(&v->body, index))
        return validation_fail(v, index, "a prefix does not fit what follows it");
    return true;
}

static bool check_instructions(const struct validation *v)
{
    for (uint32_t i = 0; i < v->body.instruction_count; i++) {
        if (!check_instruction(v, i))
            return false;
    }
    for (uint32_t i = 0; i < v->body.clause_count; i++) {
        const struct il_clause *clause = &v->body.clauses[i];
        if (clause->kind == IL_CATCH && !is_row_of(v, clause->caught_type, TYPE_TABLES))
            return validation_fail(v, clause->handler_start, "a catch names no type");
    }
    return true;
}

static bool validate(struct validation *v, uint32_t method, struct reader body)
{
    bool valid = il_decode(body, &v->body, v->err) && check_added_signatures(v) &&
                 read_signatures(v, method) && check_instructions(v) && validate_regions(v) &&
                 validate_stack(v);
    il_free(&v->body);
    return valid;
}

bool validate_method(const struct metadata *md, const struct added_rows *added, uint32_t method,
                     struct reader body, struct error *err)
{
    return validate(&(struct validation){.md = md, .added = added, .err = err}, method, body);
}

void validate_find_depths(const struct metadata *md, uint32_t method, struct reader body,
                          uint16_t *depths)
{
    struct error ignored;
    const struct added_rows none = {0};
    validate(&(struct validation){.md = md, .added = &none, .depths = depths, .err = &ignored},
             method, body);
}

#include "profiler/shared/image/getters.h"

#include "profiler/shared/image/il.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/signature.h"

#define GETTER_PREFIX "get_"

enum {
    MAX_INSTRUCTIONS = 100, /* which also ends a loop */
    NO_LOCAL = UINT32_MAX,
};

/* A place in the code. A copy of it looks ahead. */
struct cursor {
    const struct metadata *md;
    struct reader code;
    size_t offset;
    uint32_t instructions_left;
};

struct instruction {
    enum il_opcode opcode; /* the long form of a branch; IL_THROW where there is no instruction */
    uint32_t operand;      /* of a branch, its target */
    struct il_variable variable;
};

static struct instruction decode(struct cursor *at)
{
    struct reader rest = at->code;
    reader_bytes(&rest, at->offset);
    enum il_opcode opcode = reader_u8(&rest);
    if (opcode == (enum il_opcode)IL_ESCAPE_BYTE)
        opcode = IL_TWO_BYTES + reader_u8(&rest);
    enum il_operand kind = il_operand_of(opcode);
    uint64_t operand = 0;
    reader_copy(&rest, &operand, il_operand_size(kind));
    if (rest.failed || kind == IL_OPERAND_INVALID || at->instructions_left == 0)
        return (struct instruction){IL_THROW, 0, {IL_NO_ACCESS, 0}};
    at->instructions_left--;
    at->offset = at->code.left - rest.left;
    if (il_is_branch(opcode))
        operand = at->offset + (kind == IL_OPERAND_TARGET ? (int32_t)operand : (int8_t)operand);
    return (struct instruction){il_long_form(opcode), (uint32_t)operand,
                                il_variable_of(opcode, operand)};
}

/* Passes over what does not change a value. */
static struct instruction next(struct cursor *at)
{
    for (;;) {
        struct instruction instruction = decode(at);
        if (instruction.opcode == IL_BR)
            at->offset = instruction.operand;
        else if (instruction.opcode != IL_NOP && instruction.opcode != IL_VOLATILE &&
                 instruction.opcode != IL_CONSTRAINED && instruction.opcode != IL_CASTCLASS &&
                 instruction.opcode != IL_BOX)
            return instruction;
    }
}

static bool loads_this(struct instruction instruction)
{
    return instruction.variable.access == IL_LOAD_ARGUMENT && instruction.variable.index == 0;
}

/* Whether what is on the stack is returned. An unoptimized build first passes it through a local.
 */
static bool returns(struct cursor at)
{
    struct instruction first = next(&at);
    if (first.variable.access != IL_STORE_LOCAL)
        return first.opcode == IL_RET;
    struct il_variable loaded = next(&at).variable;
    return loaded.access == IL_LOAD_LOCAL && loaded.index == first.variable.index && returns(at);
}

static bool is_nullable(const struct metadata *md, uint32_t type)
{
    return metadata_type_is(md, metadata_generic_definition(md, type), "System", "Nullable`1");
}

bool getter_takes_only_this(const struct metadata *md, uint32_t method)
{
    struct method_signature signature;
    return signature_method(metadata_signature(md, method), &signature) && signature.has_this &&
           signature.params.count == 0;
}

static struct getter_operation operation_of(const struct metadata *md,
                                            struct instruction instruction)
{
    uint32_t token = instruction.operand;
    if (instruction.opcode == IL_LDFLD || instruction.opcode == IL_LDFLDA)
        return (struct getter_operation){GETTER_READ_FIELD, token};
    if (instruction.opcode == IL_LDLEN)
        return (struct getter_operation){GETTER_TAKE_LENGTH, 0};
    bool calls_getter = (instruction.opcode == IL_CALL || instruction.opcode == IL_CALLVIRT) &&
                        starts_with(metadata_name(md, token), GETTER_PREFIX) &&
                        getter_takes_only_this(md, token);
    if (!calls_getter)
        return (struct getter_operation){GETTER_COMPUTE, 0};
    return (struct getter_operation){
        instruction.opcode == IL_CALL ? GETTER_CALL : GETTER_CALL_VIRTUAL, token};
}

/* Types */

static struct reader without_byref(struct reader type)
{
    struct signature_type outer;
    bool is_byref = signature_decode_type(type, &outer) && outer.element == ELEMENT_BYREF;
    return signature_strip(is_byref ? outer.inner : type);
}

/* Of a field or a getter, with the type argument in place of a generic parameter. */
static struct reader type_of_member(const struct metadata *md, uint32_t member)
{
    struct reader type = {.failed = true};
    struct method_signature method;
    struct signature_type outer, owner;
    if (!signature_field(metadata_signature(md, member), &type) &&
        signature_method(metadata_signature(md, member), &method))
        type = method.result;
    type = without_byref(type);
    if (signature_decode_type(type, &outer) && outer.element == ELEMENT_VAR &&
        signature_decode_type(metadata_signature(md, metadata_owner(md, member)), &owner) &&
        outer.number < owner.arguments.count)
        return signature_type_at(owner.arguments, outer.number);
    return type;
}

static bool holds_all_values(enum element wide, enum element narrow)
{
    if (narrow == ELEMENT_U1)
        return wide >= ELEMENT_I2 && wide <= ELEMENT_U4;
    if (narrow == ELEMENT_U2)
        return wide == ELEMENT_I4 || wide == ELEMENT_U4;
    return (narrow == ELEMENT_I1 && wide == ELEMENT_I2) ||
           ((narrow == ELEMENT_I1 || narrow == ELEMENT_I2) && wide == ELEMENT_I4);
}

static bool is_cast(const struct metadata *md, struct getter_operation from, struct reader to)
{
    enum element element = signature_element(to);
    if (from.action == GETTER_TAKE_LENGTH)
        return element != ELEMENT_I4;
    if (element > ELEMENT_U8 && element != ELEMENT_I && element != ELEMENT_U &&
        element != ELEMENT_VALUETYPE)
        return false;
    struct reader type = type_of_member(md, from.token);
    bool is_same = !type.failed && type.left == to.left && memcmp(type.next, to.next, to.left) == 0;
    return !is_same && !holds_all_values(element, signature_element(type));
}

/* The way that the code takes while nothing is null */

struct trail {
    struct cursor at;
    struct getter_code *code;
    struct reader result_type;
    /* How many steps lead to the value at hand. It starts again where the code tests a value and
     * then reads it anew. */
    uint32_t position;
    struct getter_operation last; /* that gave the value its type */
    uint32_t copies;              /* of the value, on the stack */
    uint32_t local;               /* that holds it too */
    bool is_made_nullable;
};

static bool returns_empty_nullable(struct cursor at, struct instruction first)
{
    struct instruction clearing = next(&at);
    struct il_variable loaded = next(&at).variable;
    return first.variable.access == IL_LOCAL_ADDRESS && clearing.opcode == IL_INITOBJ &&
           is_nullable(at.md, clearing.operand) && loaded.access == IL_LOAD_LOCAL &&
           loaded.index == first.variable.index && returns(at);
}

static struct getter_operation outcome_of_null(const struct trail *trail, struct cursor at)
{
    static const struct getter_operation computed = {GETTER_COMPUTE, 0};
    if (trail->copies > 0 && next(&at).opcode != IL_POP)
        return computed;
    struct instruction first = next(&at);
    if ((first.opcode == IL_LDNULL && returns(at)) || returns_empty_nullable(at, first))
        return (struct getter_operation){GETTER_GIVE_NULL, 0};
    if (first.opcode == IL_LDSTR && returns(at))
        return (struct getter_operation){GETTER_GIVE_TEXT, first.operand};
    struct getter_operation other = operation_of(at.md, next(&at));
    return loads_this(first) && returns(at) && !is_cast(at.md, other, trail->result_type)
               ? other
               : computed;
}

static bool take_branch(struct trail *trail, struct instruction branch)
{
    if (trail->position == 0 || trail->copies-- == 0)
        return false;
    struct cursor if_null = trail->at;
    *(branch.opcode == IL_BRTRUE ? &trail->at.offset : &if_null.offset) = branch.operand;
    struct getter_step *step = &trail->code->steps[trail->position - 1];
    if (!step->is_tested)
        step->if_null = outcome_of_null(trail, if_null);
    step->is_tested = true;
    return true;
}

static bool take_step(struct trail *trail, struct getter_operation read)
{
    struct getter_code *code = trail->code;
    if (read.action == GETTER_COMPUTE || trail->copies != 1 || trail->position == GETTER_MAX_STEPS)
        return false;
    trail->last = read;
    trail->local = NO_LOCAL;
    /* A Nullable<T> is seen through, so it has no members of its own. */
    if (is_nullable(trail->at.md, metadata_owner(trail->at.md, read.token)))
        return strcmp(metadata_name(trail->at.md, read.token), GETTER_PREFIX "Value") == 0;
    if (trail->position == code->step_count)
        code->steps[code->step_count++].read = read;
    return code->steps[trail->position++].read.token == read.token;
}

static bool is_volatile_read(const struct metadata *md, struct instruction instruction)
{
    uint32_t callee = method_code_callee(
        md, &(struct il_instruction){.opcode = instruction.opcode, .operand = instruction.operand});
    return strcmp(metadata_name(md, callee), "Read") == 0 &&
           metadata_type_is(md, metadata_owner(md, callee), "System.Threading", "Volatile");
}

static bool take_local(struct trail *trail, struct il_variable variable)
{
    if (variable.access != IL_STORE_LOCAL) {
        trail->copies++;
        return variable.index == trail->local;
    }
    trail->local = variable.index;
    return trail->copies-- > 0;
}

static bool follow(struct trail *trail, struct instruction instruction)
{
    const struct metadata *md = trail->at.md;
    enum il_access access = instruction.variable.access;
    if (loads_this(instruction)) {
        trail->position = 0;
        trail->local = NO_LOCAL;
        return trail->copies++ == 0;
    }
    if (access >= IL_LOAD_LOCAL && access <= IL_STORE_LOCAL)
        return take_local(trail, instruction.variable);
    switch (instruction.opcode) {
    case IL_DUP:
        return trail->copies++ == 1;
    case IL_BRTRUE:
    case IL_BRFALSE:
        return take_branch(trail, instruction);
    case IL_CONV_I4:
        return trail->last.action == GETTER_TAKE_LENGTH;
    case IL_NEWOBJ:
        trail->is_made_nullable = true;
        return is_nullable(md, metadata_owner(md, instruction.operand)) && returns(trail->at);
    default:
        return is_volatile_read(md, instruction) || take_step(trail, operation_of(md, instruction));
    }
}

bool getter_read(const struct metadata *md, uint32_t method, struct reader body,
                 struct getter_code *out)
{
    *out = (struct getter_code){0};
    struct trail trail = {.at = {md, il_code_of(body), 0, MAX_INSTRUCTIONS},
                          .code = out,
                          .result_type = type_of_member(md, method),
                          .local = NO_LOCAL};
    struct instruction instruction = next(&trail.at);
    if (instruction.opcode == IL_LDSTR) {
        out->steps[out->step_count++].read =
            (struct getter_operation){GETTER_GIVE_TEXT, instruction.operand};
        return returns(trail.at);
    }
    for (; instruction.opcode != IL_RET; instruction = next(&trail.at))
        if (!follow(&trail, instruction))
            return false;
    struct signature_type nullable;
    if (trail.is_made_nullable && signature_decode_type(trail.result_type, &nullable))
        trail.result_type = signature_type_at(nullable.arguments, 0);
    out->casts = out->step_count > 0 && is_cast(md, trail.last, trail.result_type);
    return trail.copies == 1 && trail.position == out->step_count &&
           !(out->casts && trail.is_made_nullable);
}

bool getter_is_alias(const struct getter_code *code)
{
    const struct getter_step *step = &code->steps[0];
    return code->step_count == 1 && !code->casts && !step->is_tested &&
           step->read.action >= GETTER_READ_FIELD;
}

const char *getter_member_name(const struct metadata *md, struct getter_operation operation)
{
    if (operation.action == GETTER_TAKE_LENGTH)
        return "Length";
    const char *name = metadata_name(md, operation.token);
    return operation.action == GETTER_READ_FIELD ? name : name + strlen(GETTER_PREFIX);
}

static void write_nested(struct writer *out, const struct metadata *md, uint32_t type, int depth)
{
    struct type_row row;
    metadata_type(md, type, &row);
    if (row.enclosing && depth < METADATA_MAX_NESTING) {
        write_nested(out, md, row.enclosing, depth + 1);
        writer_u8(out, '+');
    } else if (row.namespace_name[0]) {
        writer_text(out, row.namespace_name);
        writer_u8(out, '.');
    }
    writer_text(out, row.name);
}

void getter_write_declarer(struct writer *out, const struct metadata *md, uint32_t type)
{
    write_nested(out, md, metadata_generic_definition(md, type), 0);
}

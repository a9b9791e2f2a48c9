#include "profiler/engines/rejit/rewrite/argument_slots.h"

#include "profiler/shared/image/rows.h"

bool argument_slots_has_loop(const struct il_body *body)
{
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        if (il_is_branch(body->instructions[i].opcode) && body->instructions[i].operand <= i)
            return true;
    }
    return false;
}

static bool may_reassign(const struct il_body *body, uint32_t argument)
{
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        struct il_variable variable =
            il_variable_of(body->instructions[i].opcode, body->instructions[i].operand);
        if (variable.index == argument &&
            (variable.access == IL_STORE_ARGUMENT || variable.access == IL_ARGUMENT_ADDRESS))
            return true;
    }
    return false;
}

static bool is_object(const struct signature_type *type)
{
    return type->element == ELEMENT_STRING || type->element == ELEMENT_OBJECT ||
           type->element == ELEMENT_SZARRAY || type->element == ELEMENT_ARRAY ||
           (type->token != 0 && !type->value_type);
}

/* Any other struct, and so a generic parameter, may be large. */
static bool is_small(const struct metadata *md, const struct signature_type *type)
{
    if (type->value_type)
        return metadata_type_is(md, type->token, "System", "Span`1") ||
               metadata_type_is(md, type->token, "System", "ReadOnlySpan`1");
    return type->element != ELEMENT_VAR && type->element != ELEMENT_MVAR;
}

enum copying argument_slots_copying(const struct emitter *e, struct reader type)
{
    struct signature_type decoded;
    if (!signature_decode_type(type, &decoded) || !is_small(e->request->metadata, &decoded))
        return COPYING_NONE;
    return is_object(&decoded) ? COPYING_OBJECT : COPYING_VALUE;
}

static void add_slot(struct emitter *e, uint32_t argument, struct reader type, bool prefer_copy,
                     struct argument_slots *out)
{
    enum copying copying = prefer_copy ? argument_slots_copying(e, type) : COPYING_NONE;
    if (copying == COPYING_NONE) {
        out->at[out->count++] = (struct argument_slot){{IL_ARGUMENT_ADDRESS, argument}, false};
        return;
    }
    uint32_t copy = assembler_local_for(&e->code, type);
    assembler_variable(&e->code, IL_LOAD_ARGUMENT, argument);
    assembler_variable(&e->code, IL_STORE_LOCAL, copy);
    out->at[out->count++] =
        (struct argument_slot){{IL_LOCAL_ADDRESS, copy}, copying == COPYING_OBJECT};
}

struct reader argument_slots_type_of_this(const struct emitter *e)
{
    static const uint8_t object[] = {ELEMENT_OBJECT}, byref[] = {ELEMENT_BYREF, ELEMENT_U1};
    const struct metadata *md = e->request->metadata;
    uint32_t owner = metadata_owner(md, e->request->method);
    uint32_t parent = metadata_cell(md, owner, COL_TYPE_DEF_EXTENDS);
    if (metadata_type_is(md, owner, "System", "Enum") ||
        metadata_type_is(md, parent, "System", "Enum"))
        return (struct reader){.failed = true};
    return metadata_type_is(md, parent, "System", "ValueType") ? reader_of(byref, sizeof byref)
                                                               : reader_of(object, sizeof object);
}

void argument_slots_for_entry(struct emitter *e, bool with_this, struct argument_slots *out)
{
    bool loops = argument_slots_has_loop(e->code.original);
    out->count = 0;
    if (with_this)
        add_slot(e, 0, argument_slots_type_of_this(e), loops, out);
    struct reader types = e->signature.params.types;
    for (uint32_t i = 0; i < e->signature.params.count; i++)
        add_slot(e, e->signature.has_this + i, signature_next_type(&types), loops, out);
}

/* A copy also keeps to the caller's variable where the method points its parameter elsewhere. */
void argument_slots_for_return(struct emitter *e, struct argument_slots *out)
{
    const struct il_body *original = e->code.original;
    out->count = 0;
    struct reader types = e->signature.params.types;
    for (uint32_t i = 0; i < e->signature.params.count; i++) {
        uint32_t argument = e->signature.has_this + i;
        struct reader type = signature_next_type(&types);
        if (signature_element(type) == ELEMENT_BYREF)
            add_slot(e, argument, type,
                     argument_slots_has_loop(original) || may_reassign(original, argument), out);
    }
}

void argument_slots_pass(struct emitter *e, struct point_call *call,
                         const struct argument_slots *slots)
{
    for (uint32_t i = 0; i < slots->count; i++)
        emitter_slot(e, call, slots->at[i].address.access, slots->at[i].address.index);
}

void argument_slots_clear(struct emitter *e, const struct argument_slots *slots)
{
    for (uint32_t i = 0; i < slots->count; i++) {
        if (slots->at[i].is_object_copy) {
            assembler_op(&e->code, IL_LDNULL);
            assembler_variable(&e->code, IL_STORE_LOCAL, slots->at[i].address.index);
        }
    }
}

#include "profiler/engines/rejit/inliners/compilable.h"

#include "profiler/engines/rejit/binding/lineage.h"
#include "profiler/engines/rejit/inliners/inliners.h"
#include "profiler/engines/rejit/inliners/precompiled_inliners.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/il.h"
#include "profiler/shared/image/names.h"

struct check {
    struct method_def method;
    struct writer *why;
    /* The types and MemberRefs that this check has marked. The types are looked
     * into afterwards, in turn, and the marks are taken back if the check fails. */
    struct VECTOR(struct definition) marked;
    struct VECTOR(struct definition) bodies; /* the method, and then what it has inlined */
};

static bool is_core(const struct assembly *assembly)
{
    return assembly->module == modules_core();
}

/* False if it has been marked before. */
static bool mark(struct check *check, struct definition item)
{
    bool *flag = assemblies_mark(item.assembly, item.token);
    if (flag && *flag)
        return false;
    check->marked.failed |= !flag;
    vector_add(&check->marked, item);
    if (flag && !check->marked.failed)
        *flag = true;
    return true;
}

static bool fail_type(struct check *check, struct definition type, const char *obstacle)
{
    writer_text(check->why, "the type ");
    names_type_token(check->why, type.assembly->metadata, type.token, NAME_FULL);
    writer_text(check->why, obstacle);
    return false;
}

static bool is_value_type(struct definition type)
{
    const struct metadata *md = type.assembly->metadata;
    uint32_t base = metadata_cell(md, type.token, COL_TYPE_DEF_EXTENDS);
    return metadata_type_is(md, base, "System", "Enum") ||
           metadata_type_is(md, base, "System", "ValueType");
}

static bool check_named_type(struct check *check, struct assembly *from, uint32_t token,
                             struct definition *type)
{
    if (!assemblies_find_type(from, token, type, check->why))
        return false;
    if (type->token && !is_core(type->assembly))
        mark(check, *type);
    return true;
}

static bool check_type(struct check *check, struct assembly *from, struct reader bytes);

static bool check_types(struct check *check, struct assembly *from, struct type_list list)
{
    for (uint32_t i = 0; i < list.count; i++)
        if (!check_type(check, from, signature_next_type(&list.types)))
            return false;
    return true;
}

/* Of a method, a field, the locals or a method's type arguments. */
static bool check_signature(struct check *check, struct assembly *from, struct reader blob)
{
    struct method_signature method;
    struct type_list list;
    struct reader type;
    if (signature_field(blob, &type))
        return check_type(check, from, type);
    if (signature_locals(blob, &list) || signature_method_spec(blob, &list))
        return check_types(check, from, list);
    return !signature_method(blob, &method) ||
           (check_type(check, from, method.result) && check_types(check, from, method.params));
}

/* What is malformed passes, as it could not have been precompiled. */
static bool check_type(struct check *check, struct assembly *from, struct reader bytes)
{
    struct signature_type type;
    struct definition found;
    if (!signature_decode_type(bytes, &type))
        return true;
    if (type.element == ELEMENT_FNPTR)
        return check_signature(check, from, type.inner);
    if (!type.token)
        return type.inner.left == 0 || check_type(check, from, type.inner);
    if (!check_named_type(check, from, type.token, &found))
        return false;
    if (found.token && found.assembly != from && !is_core(found.assembly) &&
        is_value_type(found) != type.value_type)
        return fail_type(check, found, " has changed between a class and a struct");
    return check_types(check, from, type.arguments);
}

static bool check_type_token(struct check *check, struct assembly *from, uint32_t token)
{
    struct definition ignored;
    if (token_table(token) == TABLE_TYPE_SPEC)
        return check_type(check, from, metadata_signature(from->metadata, token));
    return token_row(token) == 0 || check_named_type(check, from, token, &ignored);
}

static bool check_constraints(struct check *check, struct definition owner)
{
    const struct metadata *md = owner.assembly->metadata;
    struct token_range params = metadata_generic_params(md, owner.token);
    for (uint32_t param = params.first; param < params.end; param++) {
        struct token_range rows =
            metadata_find(md, TABLE_GENERIC_PARAM_CONSTRAINT, COL_CONSTRAINT_OWNER, param);
        for (uint32_t row = rows.first; row < rows.end; row++)
            if (!check_type_token(check, owner.assembly,
                                  metadata_cell(md, row, COL_CONSTRAINT_TYPE)))
                return false;
    }
    return true;
}

/* A MethodDef or Field. */
static bool check_member(struct check *check, struct definition member)
{
    const struct metadata *md = member.assembly->metadata;
    return check_type_token(check, member.assembly, metadata_owner(md, member.token)) &&
           check_signature(check, member.assembly, metadata_signature(md, member.token)) &&
           (token_table(member.token) != TABLE_METHOD_DEF || check_constraints(check, member));
}

/* The member's token is 0 if there is none to find, as for the methods of an array. */
static bool find_member(struct check *check, struct assembly *from, uint32_t reference,
                        struct definition *member)
{
    uint32_t parent = metadata_owner(from->metadata, reference);
    uint32_t type = metadata_generic_definition(from->metadata, parent);
    struct definition owner;
    *member = (struct definition){0};
    if (token_table(type) != TABLE_TYPE_REF && token_table(type) != TABLE_TYPE_DEF)
        return true;
    if (!assemblies_find_type(from, type, &owner, check->why))
        return false;
    if (lineage_find_member(from, reference, owner, member))
        return true;
    const char *name = metadata_name(from->metadata, reference);
    fail_type(check, owner, " has no member ");
    names_text(check->why, name, strlen(name));
    writer_text(check->why, " of the signature that is asked for");
    return false;
}

static bool check_member_ref(struct check *check, struct assembly *from, uint32_t reference)
{
    uint32_t parent = metadata_owner(from->metadata, reference);
    struct definition member;
    if (token_table(parent) == TABLE_METHOD_DEF)
        return check_member(check, (struct definition){from, parent});
    if (token_table(parent) == TABLE_MODULE_REF ||
        !mark(check, (struct definition){from, reference}))
        return true;
    return check_type_token(check, from, parent) &&
           check_signature(check, from, metadata_signature(from->metadata, reference)) &&
           find_member(check, from, reference, &member) &&
           (token_table(member.token) != TABLE_METHOD_DEF || is_core(member.assembly) ||
            check_constraints(check, member));
}

static bool check_token(struct check *check, struct assembly *from, uint32_t token)
{
    const struct metadata *md = from->metadata;
    switch (token_table(token)) {
    case TABLE_TYPE_DEF:
    case TABLE_TYPE_REF:
    case TABLE_TYPE_SPEC:
        return check_type_token(check, from, token);
    case TABLE_METHOD_DEF:
    case TABLE_FIELD:
        return check_member(check, (struct definition){from, token});
    case TABLE_MEMBER_REF:
        return check_member_ref(check, from, token);
    case TABLE_METHOD_SPEC:
        return check_token(check, from, metadata_cell(md, token, COL_METHOD_SPEC_METHOD)) &&
               check_signature(check, from, metadata_signature(md, token));
    case TABLE_STAND_ALONE_SIG:
        return check_signature(check, from, metadata_signature(md, token));
    default:
        return true;
    }
}

static bool check_base(struct check *check, struct definition type)
{
    const struct metadata *md = type.assembly->metadata;
    uint32_t token = metadata_cell(md, type.token, COL_TYPE_DEF_EXTENDS);
    struct definition base;
    if (!check_type_token(check, type.assembly, token))
        return false;
    if (assemblies_find_type(type.assembly, metadata_generic_definition(md, token), &base, NULL) &&
        base.token &&
        metadata_cell(base.assembly->metadata, base.token, COL_TYPE_DEF_FLAGS) & TYPE_FLAG_SEALED)
        return fail_type(check, type, " derives from one that is now sealed");
    return true;
}

/* A field of a class type does not make the runtime load that class. */
static bool check_fields(struct check *check, struct definition type)
{
    const struct metadata *md = type.assembly->metadata;
    struct token_range fields = metadata_fields(md, type.token);
    for (uint32_t field = fields.first; field < fields.end; field++) {
        struct reader bytes;
        struct signature_type decoded;
        if (!(metadata_cell(md, field, COL_FIELD_FLAGS) & FIELD_FLAG_LITERAL) &&
            signature_field(metadata_signature(md, field), &bytes) &&
            signature_decode_type(bytes, &decoded) && decoded.value_type &&
            !check_type(check, type.assembly, bytes))
            return false;
    }
    return true;
}

static bool check_implementations(struct check *check, struct definition type)
{
    const struct metadata *md = type.assembly->metadata;
    struct definition method;
    struct token_range rows = metadata_interface_impls(md, type.token);
    for (uint32_t row = rows.first; row < rows.end; row++)
        if (!check_type_token(check, type.assembly,
                              metadata_cell(md, row, COL_INTERFACE_IMPL_INTERFACE)))
            return false;
    rows = metadata_method_impls(md, type.token);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t declaration = metadata_cell(md, row, COL_METHOD_IMPL_DECLARATION);
        if (token_table(declaration) == TABLE_MEMBER_REF &&
            !find_member(check, type.assembly, declaration, &method))
            return false;
    }
    if (!lineage_find_unimplemented(type, &method))
        return true;
    fail_type(check, type, " does not implement ");
    names_method(check->why, method.assembly->metadata, method.token);
    return false;
}

/* All that loading the type needs. */
static bool check_definition(struct check *check, struct definition type)
{
    return check_base(check, type) && check_fields(check, type) && check_constraints(check, type) &&
           check_type_token(check, type.assembly,
                            metadata_enclosing_type(type.assembly->metadata, type.token)) &&
           check_implementations(check, type);
}

static bool has_inlined(struct method_def caller, struct method_def callee)
{
    struct method_defs list = {0};
    bool found = !precompiled_inliners_list(callee, &list);
    for (size_t i = 0; i < list.count; i++)
        found |= list.at[i].module == caller.module && list.at[i].token == caller.token;
    vector_free(&list);
    return found;
}

/* The new code calls what the old had inlined. A generic callee may have no precompiled code of its
 * own for those type arguments, and is then compiled too. */
static void note_generic_callee(struct check *check, struct assembly *from, uint32_t token)
{
    const struct metadata *md = from->metadata;
    struct definition callee = {from, token};
    if (token_table(token) == TABLE_METHOD_SPEC)
        callee.token = metadata_cell(md, token, COL_METHOD_SPEC_METHOD);
    else if (token_table(token) != TABLE_MEMBER_REF ||
             token_table(metadata_owner(md, token)) != TABLE_TYPE_SPEC)
        return;
    if ((token_table(callee.token) == TABLE_MEMBER_REF &&
         !find_member(check, from, callee.token, &callee)) ||
        token_table(callee.token) != TABLE_METHOD_DEF || !callee.assembly->module ||
        is_core(callee.assembly))
        return;
    for (size_t i = 0; i < check->bodies.count; i++)
        if (check->bodies.at[i].assembly == callee.assembly &&
            check->bodies.at[i].token == callee.token)
            return;
    if (has_inlined(check->method,
                    (struct method_def){callee.assembly->module->runtime_id, callee.token}))
        vector_add(&check->bodies, callee);
}

static bool check_body(struct check *check, struct definition method)
{
    struct assembly *from = method.assembly;
    struct il_body body;
    struct error ignored;
    bool fine = check_member(check, method);
    if (il_decode(module_method_body(from->module, method.token), &body, &ignored)) {
        fine = fine && check_token(check, from, body.locals);
        for (uint32_t i = 0; fine && i < body.clause_count; i++)
            fine = body.clauses[i].kind != IL_CATCH ||
                   check_token(check, from, body.clauses[i].caught_type);
        for (uint32_t i = 0; fine && i < body.instruction_count; i++) {
            if (il_operand_of(body.instructions[i].opcode) != IL_OPERAND_TOKEN)
                continue;
            fine = check_token(check, from, (uint32_t)body.instructions[i].operand);
            if (fine)
                note_generic_callee(check, from, (uint32_t)body.instructions[i].operand);
        }
    }
    il_free(&body);
    return fine;
}

static bool run(struct check *check, struct assembly *assembly)
{
    bool fine = true;
    vector_add(&check->bodies, (struct definition){assembly, check->method.token});
    /* Both lists may grow, and move, while they are gone through. */
    for (size_t i = 0; fine && i < check->bodies.count; i++)
        fine = check_body(check, check->bodies.at[i]);
    for (size_t i = 0; fine && i < check->marked.count; i++)
        fine = token_table(check->marked.at[i].token) != TABLE_TYPE_DEF ||
               check_definition(check, check->marked.at[i]);
    if (fine && (check->bodies.failed || check->marked.failed)) {
        writer_text(check->why, "the app had no memory to spare for the check of what it names");
        fine = false;
    }
    for (size_t i = 0; !fine && i < check->marked.count; i++)
        *assemblies_mark(check->marked.at[i].assembly, check->marked.at[i].token) = false;
    vector_free(&check->marked);
    vector_free(&check->bodies);
    return fine;
}

static bool has_own_code(struct method_def method)
{
    function_id function = 0;
    uint32_t count = 0;
    return hr_succeeded(
               RUNTIME_CALL(GetFunctionFromToken, method.module, method.token, &function)) &&
           hr_succeeded(RUNTIME_CALL(GetNativeCodeStartAddresses, function, 0, 0, &count, NULL)) &&
           count > 0;
}

static bool has_been_inlined(struct method_def method)
{
    struct copies copies = {0};
    struct error ignored;
    if (!event_mask_acquire(MASK_REJIT, &ignored))
        return false;
    if (runtime_prepare_thread_for_loading())
        inliners_list(&(struct probed_body){method.module, method.token, 0}, 1, &copies);
    event_mask_release(MASK_REJIT);
    bool found = copies.count > 0;
    vector_free(&copies);
    return found;
}

/* Code that is not precompiled meets the JIT with or without a probe, unless it has run only
 * inlined, where a constant argument may have cut a branch off. Precompiled code is checked even if
 * the JIT has optimized it since, as that leaves out dead branches too. */
static bool is_harmless(struct check *check, struct assembly *assembly)
{
    if (assembly->is_precompiled)
        return is_core(assembly) || run(check, assembly);
    size_t size = check->why->size;
    if (!has_own_code(check->method) && !run(check, assembly) && has_been_inlined(check->method))
        return false;
    writer_rewind(check->why, size);
    return true;
}

bool compilable_check(struct method_def method, struct writer *why)
{
    struct writer unwanted = {0};
    struct check check = {.method = method, .why = why ? why : &unwanted};
    assemblies_begin();
    struct assembly *assembly = assemblies_of_module(method.module);
    bool fine = !assembly || is_harmless(&check, assembly);
    assemblies_end();
    writer_free(&unwanted);
    return fine;
}

bool compilable_check_with_inliners(struct method_def method)
{
    struct method_defs list = {0};
    assemblies_begin();
    bool fine = precompiled_inliners_list(method, &list) && compilable_check(method, NULL);
    for (size_t i = 0; fine && i < list.count; i++)
        fine = compilable_check(list.at[i], NULL);
    assemblies_end();
    vector_free(&list);
    return fine;
}

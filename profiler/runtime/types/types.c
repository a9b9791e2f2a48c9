#include "profiler/runtime/types/types.h"

#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/runtime.h"
#include "profiler/runtime/types/type_refs.h"
#include "profiler/shared/image/names.h"

enum {
    MAX_TYPE_ARGUMENTS = 64,
    MAX_DEPTH = 24,
    MAX_DESCRIBED = 2000, /* types within one type */
    /* Names double with each level of a type such as Pair<Pair<T, T>, Pair<T, T>>. */
    MAX_NAME_BYTES = 2048,
};

static const struct type unknown = {.name = "?", .problem = "its type cannot be described"};

static const char *const primitive_names[] = {
    [ELEMENT_BOOLEAN] = "Boolean", [ELEMENT_CHAR] = "Char", [ELEMENT_I1] = "SByte",
    [ELEMENT_U1] = "Byte",         [ELEMENT_I2] = "Int16",  [ELEMENT_U2] = "UInt16",
    [ELEMENT_I4] = "Int32",        [ELEMENT_U4] = "UInt32", [ELEMENT_I8] = "Int64",
    [ELEMENT_U8] = "UInt64",       [ELEMENT_R4] = "Single", [ELEMENT_R8] = "Double",
    [ELEMENT_I] = "IntPtr",        [ELEMENT_U] = "UIntPtr",
};

static const struct type *keep(struct arena *arena, struct type type)
{
    struct type *kept = arena_allocate(arena, 1, sizeof *kept);
    if (!kept)
        return &unknown;
    *kept = type;
    return kept;
}

class_id type_core_class(const char *name)
{
    const struct module *core = modules_core();
    uint32_t token = metadata_find_type(core->metadata, TABLE_TYPE_DEF, 0, "System", name);
    class_id id = 0;
    if (token == 0 || !hr_succeeded(RUNTIME_CALL(GetClassFromTokenAndTypeArgs, core->runtime_id,
                                                 token, 0, NULL, &id)))
        return 0;
    return id;
}

static class_id primitive_class(enum element element)
{
    static class_id found[COUNT_OF(primitive_names)];
    if (!found[element])
        found[element] = type_core_class(primitive_names[element]);
    return found[element];
}

static class_id stand_in_class(void)
{
    static class_id found;
    if (!found)
        found = type_core_class("__Canon");
    return found;
}

const char *type_namespace(const struct type *type)
{
    struct type_row row = {.namespace_name = "", .enclosing = type->token};
    for (int i = 0; row.enclosing && i <= METADATA_MAX_NESTING; i++)
        metadata_type(type->module->metadata, row.enclosing, &row);
    return row.namespace_name;
}

bool type_is(const struct type *type, const char *namespace_name, const char *name)
{
    return type->module &&
           metadata_type_is(type->module->metadata, type->token, namespace_name, name);
}

/* Names */

static const char *instance_name(struct arena *arena, const struct module *module, uint32_t token,
                                 struct type_arguments arguments)
{
    const char *names[MAX_TYPE_ARGUMENTS];
    for (uint32_t i = 0; i < arguments.count; i++)
        names[i] = strlen(arguments.at[i]->name) < MAX_NAME_BYTES ? arguments.at[i]->name : "...";
    struct writer name = {0};
    if (arguments.count > 0)
        names_type_instance(&name, module->metadata, token, names, arguments.count, NAME_FULL);
    else
        names_type_token(&name, module->metadata, token, NAME_FULL);
    return arena_take_text(arena, &name);
}

/* C# puts the outermost array's brackets first: an array of int[,] is int[][,]. */
static const char *array_name(struct arena *arena, const char *element, uint32_t rank)
{
    size_t stem = strlen(element);
    while (stem > 0 && strchr("[,]", element[stem - 1]))
        stem--;
    struct writer name = {0};
    writer_bytes(&name, element, stem);
    writer_u8(&name, '[');
    for (uint32_t i = 1; i < MIN_OF(rank, 32); i++)
        writer_u8(&name, ',');
    writer_format(&name, "]%s", element + stem);
    return arena_take_text(arena, &name);
}

static const char *joined(struct arena *arena, const char *first, const char *second)
{
    struct writer text = {0};
    writer_format(&text, "%s%s", first, second);
    return arena_take_text(arena, &text);
}

/* From the runtime's handles */

static uint32_t described_count; /* under the modules' lock */

static const struct type *describe_class(struct arena *arena, class_id id, int depth);

static const struct type *describe_array(struct arena *arena, class_id id, enum element element,
                                         class_id element_id, uint32_t rank, int depth)
{
    static const struct type pointer = {.storage = STORED_AS_POINTER, .name = "void*"};
    bool of_pointers = element == ELEMENT_PTR || element == ELEMENT_FNPTR;
    const struct type *inner =
        of_pointers ? &pointer : describe_class(arena, element_id, depth + 1);
    return keep(arena, (struct type){.storage = STORED_BY_REFERENCE,
                                     .name = array_name(arena, inner->name, rank),
                                     .id = id,
                                     .exact = true,
                                     .collectible = inner->collectible || !inner->id,
                                     .element = inner});
}

/* What cannot be described may be collectible too. */
static void describe_arguments(struct arena *arena, struct type *type, const class_id *ids,
                               uint32_t count, int depth)
{
    const struct type **arguments = arena_allocate(arena, count, sizeof *arguments);
    if (!arguments)
        return;
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = describe_class(arena, ids[i], depth + 1);
        type->collectible |= arguments[i]->collectible || !arguments[i]->id;
    }
    type->arguments = (struct type_arguments){count, arguments};
}

static const struct type *describe_class(struct arena *arena, class_id id, int depth)
{
    if (id == 0 || id & TYPE_HANDLE_DESCRIPTOR_TAG || depth > MAX_DEPTH ||
        ++described_count > MAX_DESCRIBED)
        return &unknown;
    uint32_t element = 0, rank = 0, count = 0, box_offset = 0;
    class_id element_id = 0, parent = 0, ids[MAX_TYPE_ARGUMENTS];
    if (RUNTIME_CALL(IsArrayClass, id, &element, &element_id, &rank) == HR_OK)
        return describe_array(arena, id, element, element_id, rank, depth);

    struct type type = {.id = id, .exact = true};
    runtime_module_id module_id = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetClassIDInfo2, id, &module_id, &type.token, &parent,
                                   MAX_TYPE_ARGUMENTS, &count, ids)) ||
        count >= MAX_TYPE_ARGUMENTS)
        return &unknown;
    bool is_struct = hr_succeeded(RUNTIME_CALL(GetBoxClassLayout, id, &box_offset));
    type.storage = is_struct ? STORED_IN_PLACE : STORED_BY_REFERENCE;
    type.module = modules_from_runtime_id(module_id);
    type.collectible = !type.module || type.module->collectible;
    bool is_open = count > 0 && ids[0] & TYPE_HANDLE_DESCRIPTOR_TAG;
    describe_arguments(arena, &type, ids, is_open ? 0 : count, depth);
    type.name = type.module ? instance_name(arena, type.module, type.token, type.arguments)
                            : joined(arena, describe_class(arena, parent, depth + 1)->name,
                                     " (a subtype made at run time)");
    return keep(arena, type);
}

const struct type *type_of_class(struct arena *arena, class_id id)
{
    modules_lock();
    described_count = 0;
    const struct type *type = describe_class(arena, id, 0);
    modules_unlock();
    return type;
}

const struct type *type_parent(struct arena *arena, const struct type *type)
{
    runtime_module_id module_id;
    uint32_t token, count;
    class_id parent = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetClassIDInfo2, type->id, &module_id, &token, &parent, 0,
                                   &count, NULL)) ||
        parent == 0)
        return NULL;
    return type_of_class(arena, parent);
}

/* From signatures */

static const struct type *named(struct arena *arena, enum type_storage storage, const char *name)
{
    return keep(arena, (struct type){.storage = storage, .name = name});
}

static const char *load_struct(struct arena *arena, struct type *type)
{
    class_id ids[MAX_TYPE_ARGUMENTS];
    type->exact = true;
    type->collectible = type->module->collectible;
    for (uint32_t i = 0; i < type->arguments.count; i++) {
        const struct type *argument = type->arguments.at[i];
        bool by_reference = argument->storage == STORED_BY_REFERENCE;
        ids[i] = by_reference ? stand_in_class() : argument->id;
        if (ids[i] == 0)
            return argument->problem ? argument->problem : unknown.problem;
        type->exact &= !by_reference && argument->exact;
        type->collectible |= argument->collectible;
    }
    struct token_range parameters = metadata_generic_params(type->module->metadata, type->token);
    if (parameters.end - parameters.first != type->arguments.count ||
        !hr_succeeded(RUNTIME_CALL(GetClassFromTokenAndTypeArgs, type->module->runtime_id,
                                   type->token, type->arguments.count, ids, &type->id)))
        return joined(arena, "the runtime cannot load ", type->name);
    return NULL;
}

static const struct type *describe_struct(struct arena *arena, const struct module *module,
                                          uint32_t token, struct type_arguments arguments)
{
    struct type type = {.storage = STORED_IN_PLACE,
                        .name = instance_name(arena, module, token, arguments),
                        .module = module,
                        .token = token,
                        .arguments = arguments};
    struct writer why = {0};
    const char *problem = type_ref_follow(&type.module, &type.token, &why)
                              ? load_struct(arena, &type)
                              : arena_take_text(arena, &why);
    return keep(arena, problem ? (struct type){.name = type.name, .problem = problem} : type);
}

const struct type *type_of_struct(struct arena *arena, const struct type_scope *scope,
                                  uint32_t token)
{
    return describe_struct(arena, scope->module, token, scope->of_type);
}

static const struct type *describe_signature(struct arena *arena, const struct type_scope *scope,
                                             struct reader signature, bool name_only);

static const struct type *describe_instance(struct arena *arena, const struct type_scope *scope,
                                            struct signature_type *outer, bool name_only)
{
    uint32_t count = outer->element == ELEMENT_GENERICINST ? outer->arguments.count : 0;
    const struct type **at =
        count < MAX_TYPE_ARGUMENTS ? arena_allocate(arena, count, sizeof *at) : NULL;
    if (!at || token_table(outer->token) == TABLE_TYPE_SPEC)
        return &unknown;
    name_only |= !outer->value_type;
    for (uint32_t i = 0; i < count; i++)
        at[i] = describe_signature(arena, scope, signature_next_type(&outer->arguments.types),
                                   name_only);
    struct type_arguments arguments = {count, at};
    if (!name_only)
        return describe_struct(arena, scope->module, outer->token, arguments);
    return named(arena, STORED_BY_REFERENCE,
                 instance_name(arena, scope->module, outer->token, arguments));
}

static const struct type *argument_at(struct type_arguments arguments, uint32_t number)
{
    return number < arguments.count ? arguments.at[number] : &unknown;
}

/* With `name_only` nothing is loaded, and only the result's name is of use. */
static const struct type *describe_signature(struct arena *arena, const struct type_scope *scope,
                                             struct reader signature, bool name_only)
{
    static const struct type typed_reference = {.name = "System.TypedReference",
                                                .problem = "a TypedReference is not followed"};
    struct signature_type outer;
    if (!signature_decode_type(signature, &outer))
        return &unknown;
    if (outer.element < COUNT_OF(primitive_names) && primitive_names[outer.element])
        return type_of_class(arena, primitive_class(outer.element));

    const struct type *inner;
    switch (outer.element) {
    case ELEMENT_STRING:
    case ELEMENT_OBJECT:
        return named(arena, STORED_BY_REFERENCE, names_keyword(outer.element));
    case ELEMENT_PTR:
    case ELEMENT_FNPTR:
        return named(arena, STORED_AS_POINTER, "void*");
    case ELEMENT_SZARRAY:
    case ELEMENT_ARRAY:
        inner = describe_signature(arena, scope, outer.inner, true);
        return named(
            arena, STORED_BY_REFERENCE,
            array_name(arena, inner->name, outer.element == ELEMENT_ARRAY ? outer.number : 1));
    case ELEMENT_BYREF:
        inner = describe_signature(arena, scope, outer.inner, name_only);
        return keep(arena, (struct type){.storage = STORED_AS_BYREF,
                                         .name = inner->name,
                                         .collectible = inner->collectible,
                                         .element = inner});
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
    case ELEMENT_GENERICINST:
        return describe_instance(arena, scope, &outer, name_only);
    case ELEMENT_VAR:
        return argument_at(scope->of_type, outer.number);
    case ELEMENT_MVAR:
        return argument_at(scope->of_method, outer.number);
    case ELEMENT_TYPEDBYREF:
        return &typed_reference;
    default:
        return &unknown;
    }
}

const struct type *type_of_signature(struct arena *arena, const struct type_scope *scope,
                                     struct reader signature)
{
    return describe_signature(arena, scope, signature, false);
}

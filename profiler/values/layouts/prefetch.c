#include "profiler/values/layouts/prefetch.h"

#include "profiler/runtime/runtime.h"
#include "profiler/runtime/types/type_refs.h"
#include "profiler/shared/image/rows.h"
#include "profiler/values/layouts/shape.h"

enum {
    MAX_TYPES_PER_VALUE = 64,
    MAX_DEPTH = 4,
};

/* The types that one value leads to, nearest first. */
struct search {
    struct builder *builder;
    uint32_t count, depth;
    struct found {
        class_id id;
        uint32_t depth;
    } found[MAX_TYPES_PER_VALUE];
};

static class_id note(struct search *search, class_id id)
{
    for (uint32_t i = 0; i < search->count; i++)
        if (search->found[i].id == id)
            return id;
    if (id != 0 && search->count < COUNT_OF(search->found))
        search->found[search->count++] = (struct found){id, search->depth};
    return id;
}

/* Loading a class could load assemblies, and so run the app's code. Asking for one of its methods
 * loads nothing, and works only once the app has loaded the class. */
static bool is_loaded(const struct module *module, uint32_t type)
{
    struct token_range methods = metadata_methods(module->metadata, type);
    function_id function = 0;
    return methods.first < methods.end &&
           hr_succeeded(
               RUNTIME_CALL(GetFunctionFromToken, module->runtime_id, methods.first, &function)) &&
           function != 0;
}

static class_id find_in_signature(struct search *search, const struct type_scope *scope,
                                  struct reader signature);

static class_id find_instance(struct search *search, const struct type_scope *scope,
                              struct signature_type *type)
{
    class_id arguments[REQUEST_MAX_TYPE_ARGUMENTS], id = 0;
    uint32_t count = type->element == ELEMENT_GENERICINST ? type->arguments.count : 0;
    bool known = count <= COUNT_OF(arguments) && token_table(type->token) != TABLE_TYPE_SPEC;
    for (uint32_t i = 0; i < MIN_OF(count, COUNT_OF(arguments)); i++) {
        arguments[i] =
            find_in_signature(search, scope, signature_next_type(&type->arguments.types));
        known = known && arguments[i] != 0;
    }
    const struct module *module = scope->module;
    struct writer why = {0};
    known = known && type_ref_follow(&module, &type->token, &why) &&
            is_loaded(module, type->token) &&
            hr_succeeded(RUNTIME_CALL(GetClassFromTokenAndTypeArgs, module->runtime_id, type->token,
                                      count, arguments, &id));
    writer_free(&why);
    return known ? id : 0;
}

/* Notes all the types that it names. Returns its own, or 0. */
static class_id find_in_signature(struct search *search, const struct type_scope *scope,
                                  struct reader signature)
{
    struct signature_type type;
    if (!signature_decode_type(signature, &type))
        return 0;
    switch (type.element) {
    case ELEMENT_STRING:
        return note(search, type_core_class("String"));
    case ELEMENT_OBJECT:
        return note(search, type_core_class("Object"));
    case ELEMENT_BYREF:
    case ELEMENT_SZARRAY:
    case ELEMENT_ARRAY:
        find_in_signature(search, scope, type.inner);
        return 0;
    case ELEMENT_CLASS:
    case ELEMENT_GENERICINST:
        return note(search, find_instance(search, scope, &type));
    default:
        return note(search, type_of_signature(&search->builder->scratch, scope, signature)->id);
    }
}

/* CoreLib's types are mostly shown by their views, and not by their fields. */
static void find_in_fields(struct search *search, const struct type *type)
{
    struct arena *scratch = &search->builder->scratch;
    for (; type && type->module && type->module != modules_core();
         type = type_parent(scratch, type)) {
        const struct metadata *md = type->module->metadata;
        const struct type_scope scope = {.module = type->module, .of_type = type->arguments};
        struct token_range fields = metadata_fields(md, type->token);
        for (uint32_t field = fields.first; field < fields.end; field++) {
            struct field_row row;
            struct reader signature;
            if (metadata_field(md, field, &row) && !(row.flags & MEMBER_FLAG_STATIC) &&
                signature_field(metadata_signature(md, field), &signature))
                find_in_signature(search, &scope, signature);
        }
    }
}

static void build_for_value(struct builder *builder, const struct type_scope *scope,
                            struct reader signature)
{
    struct search search = {.builder = builder};
    find_in_signature(&search, scope, signature);
    for (uint32_t i = 0; i < search.count; i++) {
        builder_add_class(builder, search.found[i].id);
        search.depth = search.found[i].depth + 1;
        if (search.depth < MAX_DEPTH && search.count < COUNT_OF(search.found))
            find_in_fields(&search, type_of_class(&builder->scratch, search.found[i].id));
    }
}

static void build_for_receiver(struct builder *builder, const struct type_scope *scope,
                               uint32_t method)
{
    struct writer signature = {0};
    uint32_t owner = metadata_owner(scope->module->metadata, method);
    struct token_range parameters = metadata_generic_params(scope->module->metadata, owner);
    writer_u8(&signature, ELEMENT_CLASS);
    signature_write_token(&signature, owner);
    if (parameters.first == parameters.end)
        build_for_value(builder, scope, writer_contents(&signature));
    writer_free(&signature);
}

void prefetch_layouts(struct builder *builder, const struct request *request)
{
    const struct shape *shape = request->shape;
    struct draft draft = {.builder = builder};
    const struct type_scope scope = shape_scope(&draft, request);
    struct parameters list;
    shape_build_slots(builder, request);
    builder_add_class(builder, type_core_class("String"));
    if (!parameters_begin(&list, shape->module->metadata, shape->method))
        return;
    for (struct parameter parameter; parameters_next(&list, &parameter);)
        build_for_value(builder, &scope, parameter.declared_type);
    build_for_value(builder, &scope, shape->result);
    if (shape->has_this)
        build_for_receiver(builder, &scope, shape->method);
}

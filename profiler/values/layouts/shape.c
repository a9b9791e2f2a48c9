#include "profiler/values/layouts/shape.h"

#include "profiler/shared/image/names.h"
#include "profiler/values/layouts/builder.h"
#include "profiler/values/layouts/catalog.h"
#include "profiler/values/reading/redaction.h"

#include <stdlib.h>

static uint32_t generic_count(const struct metadata *md, uint32_t owner)
{
    struct token_range parameters = metadata_generic_params(md, owner);
    return parameters.end - parameters.first;
}

static bool is_struct(const struct metadata *md, uint32_t type)
{
    struct type_row row;
    return metadata_type(md, type, &row) && !metadata_type_is(md, type, "System", "Enum") &&
           metadata_type_is(md, row.extends, "System", "ValueType");
}

static struct reader result_type(struct reader declared, bool awaited)
{
    struct signature_type outer;
    if (!signature_decode_type(declared, &outer) || outer.element == ELEMENT_VOID)
        return (struct reader){0};
    if (!awaited)
        return declared;
    return outer.element == ELEMENT_GENERICINST && outer.arguments.count == 1
               ? signature_type_at(outer.arguments, 0)
               : (struct reader){0};
}

/* Whether a value's layout, and not just that of an object that it refers to, is generic. */
static bool depends_on_generics(struct reader type)
{
    struct signature_type outer;
    if (!signature_decode_type(type, &outer))
        return false;
    if (outer.element == ELEMENT_BYREF)
        return depends_on_generics(outer.inner);
    return outer.element == ELEMENT_VAR || outer.element == ELEMENT_MVAR ||
           (outer.value_type && signature_mentions_generic_param(type));
}

struct shape *shape_create(struct module *module, uint32_t method, bool awaited, struct error *err)
{
    const struct metadata *md = module->metadata;
    struct parameters list;
    if (!parameters_begin(&list, md, method)) {
        error_set(err, ERR_UNSUPPORTED, "its signature is malformed");
        return NULL;
    }
    struct shape *shape = calloc(1, sizeof *shape + list.signature.params.count);
    if (!shape) {
        error_out_of_memory(err);
        return NULL;
    }
    shape->module = module;
    shape->method = method;
    shape->result = result_type(list.signature.result, awaited);
    struct signature_type declared;
    if (awaited && signature_decode_type(list.signature.result, &declared) && declared.value_type)
        shape->value_task = list.signature.result;
    shape->has_this = list.signature.has_this;

    uint32_t owner = metadata_owner(md, method);
    bool generic = depends_on_generics(shape->result) || depends_on_generics(shape->value_task) ||
                   (shape->has_this && is_struct(md, owner) && generic_count(md, owner) > 0);
    for (struct parameter parameter; parameters_next(&list, &parameter);) {
        shape->passing[shape->parameter_count++] = (uint8_t)parameter.passing;
        shape->entry_count += parameter.passing != PASS_OUT;
        shape->out_count += parameter.passing == PASS_OUT || parameter.passing == PASS_REF;
        generic |= depends_on_generics(parameter.type);
    }
    if (generic) {
        shape->type_generic_count = generic_count(md, owner);
        shape->method_generic_count = generic_count(md, method);
    }
    if (shape->type_generic_count + shape->method_generic_count <= REQUEST_MAX_TYPE_ARGUMENTS)
        return shape;
    free(shape);
    error_set(err, ERR_UNSUPPORTED, "it has more than %d generic parameters",
              REQUEST_MAX_TYPE_ARGUMENTS);
    return NULL;
}

bool shape_needs_type_arguments(const struct shape *shape)
{
    return shape->type_generic_count + shape->method_generic_count > 0;
}

/* Slots */

struct slots_draft {
    struct draft draft;
    const struct shape *shape;
    struct type_scope scope;
    uint32_t source_type;
    const char *method_name; /* as in the source; "" for a lambda */
};

static struct type_arguments describe_arguments(struct draft *draft, const uintptr_t *handles,
                                                uint32_t count)
{
    const struct type **types = arena_allocate(&draft->builder->scratch, count, sizeof *types);
    if (!types)
        return (struct type_arguments){0};
    for (uint32_t i = 0; i < count; i++) {
        types[i] = type_of_class(&draft->builder->scratch, handles[i]);
        draft->collectible |= types[i]->collectible || types[i]->problem;
    }
    return (struct type_arguments){count, types};
}

struct type_scope shape_scope(struct draft *draft, const struct request *request)
{
    const struct shape *shape = request->shape;
    return (struct type_scope){
        shape->module,
        describe_arguments(draft, request->type_arguments, shape->type_generic_count),
        describe_arguments(draft, request->type_arguments + shape->type_generic_count,
                           shape->method_generic_count)};
}

static void name_method(struct slots_draft *slots)
{
    struct source_name source;
    source_name_of(slots->shape->module->metadata, slots->shape->method, &source);
    struct name_part name = source.kind == SOURCE_MEMBER ? source.member : source.detail;
    struct writer text = {0};
    if (source.kind != SOURCE_LAMBDA)
        names_text(&text, name.text, name.length);
    slots->source_type = source.type;
    slots->method_name = arena_take_text(&slots->draft.builder->scratch, &text);
}

static bool is_exempt(const struct slots_draft *slots, const char *member)
{
    return redaction_exempts(slots->shape->module->metadata, slots->source_type, member);
}

/* An accessor stands for its property. */
static bool method_is_secret(const struct slots_draft *slots, const struct type *type)
{
    const char *name = slots->method_name;
    if (strncmp(name, "get_", 4) == 0 || strncmp(name, "set_", 4) == 0)
        name += 4;
    return redaction_covers(name, type->name) && !is_exempt(slots, name);
}

static enum secrecy parameter_secrecy(struct slots_draft *slots, const struct parameter *parameter,
                                      const struct type *type, const struct layout *storage)
{
    struct writer path = {0};
    writer_format(&path, "%s.", slots->method_name);
    parameter_write_name(&path, parameter);
    if (is_exempt(slots, arena_take_text(&slots->draft.builder->scratch, &path)) ||
        is_exempt(slots, parameter->name) || redaction_spares(storage))
        return SECRET_NEVER;
    if (redaction_covers(parameter->name, type->name) ||
        redaction_covers_tuple(slots->shape->module->metadata, parameter->token, type->name))
        return SECRET_ALWAYS;
    if (redaction_lacks_name(parameter->name))
        return SECRET_IF_TEXT;
    if (!redaction_is_labelled(parameter->name))
        return SECRET_NEVER;
    return method_is_secret(slots, type) ? SECRET_ALWAYS : SECRET_BY_LABEL;
}

static const struct type *describe(struct slots_draft *slots, struct reader signature)
{
    return type_of_signature(&slots->draft.builder->scratch, &slots->scope, signature);
}

static const struct layout *layout_of_this(struct slots_draft *slots)
{
    const struct metadata *md = slots->shape->module->metadata;
    uint32_t owner = metadata_owner(md, slots->shape->method);
    if (!slots->shape->has_this || !is_struct(md, owner))
        return &layout_reference;
    struct type byref = {.storage = STORED_AS_BYREF,
                         .element =
                             type_of_struct(&slots->draft.builder->scratch, &slots->scope, owner)};
    return draft_storage(&slots->draft, &byref);
}

static void fill_slots(struct slots_draft *slots, struct slots *out)
{
    const struct shape *shape = slots->shape;
    struct parameters list;
    slots->draft.memory.failed |= !parameters_begin(&list, shape->module->metadata, shape->method);
    out->self.type = layout_of_this(slots);
    if (shape->value_task.left > 0)
        out->value_task = draft_storage(&slots->draft, describe(slots, shape->value_task));
    out->result.type = &layout_null;
    if (shape->result.left > 0) {
        const struct type *type = describe(slots, shape->result);
        out->result.type = draft_storage(&slots->draft, type);
        bool is_secret = method_is_secret(slots, type) ||
                         (redaction_covers_tuple(list.md, list.result_token, type->name) &&
                          !is_exempt(slots, slots->method_name));
        if (!redaction_spares(out->result.type) && !is_exempt(slots, slots->method_name))
            out->result.secrecy = is_secret ? SECRET_ALWAYS : SECRET_BY_LABEL;
    }
    for (struct parameter parameter; parameters_next(&list, &parameter);) {
        const struct type *type = describe(slots, parameter.declared_type);
        const struct layout *storage = draft_storage(&slots->draft, type);
        const struct layout *held = storage->kind == LAYOUT_BYREF ? storage->element : storage;
        bool is_label = redaction_is_label(parameter.name);
        out->parameters[parameter.index] = (struct slot_layout){
            storage, (uint8_t)parameter_secrecy(slots, &parameter, type, held), is_label,
            .may_name_result =
                parameter.passing != PASS_OUT && !redaction_is_labelled(parameter.name) &&
                (is_label || held->kind == LAYOUT_ENUM || strcmp(type->name, "string") == 0)};
        out->has_names |= out->parameters[parameter.index].may_name_result;
    }
    if (!out->has_names && out->result.secrecy == SECRET_BY_LABEL)
        out->result.secrecy = SECRET_NEVER;
}

void shape_build_slots(struct builder *builder, const struct request *request)
{
    if (lookup_find(&slots_by_frame, request->key))
        return;
    const struct shape *shape = request->shape;
    struct slots_draft slots = {.draft = {.builder = builder}, .shape = shape};
    struct draft *draft = &slots.draft;
    slots.scope = shape_scope(draft, request);
    name_method(&slots);

    struct slots *out = arena_allocate(
        &draft->memory, 1, sizeof *out + shape->parameter_count * sizeof *out->parameters);
    if (out)
        fill_slots(&slots, out);
    draft->memory.failed |= builder->scratch.failed;
    catalog_publish(&slots_by_frame, request->key, out, &draft->memory, draft->collectible);
}

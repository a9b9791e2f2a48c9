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

/* Frees the shape if it fails. */
static struct shape *count_generics(struct shape *shape, bool is_generic, struct error *err)
{
    const struct metadata *md = shape->module->metadata;
    if (is_generic) {
        shape->type_generic_count = generic_count(md, metadata_owner(md, shape->method));
        shape->method_generic_count = generic_count(md, shape->method);
    }
    if (shape->type_generic_count + shape->method_generic_count <= REQUEST_MAX_TYPE_ARGUMENTS)
        return shape;
    free(shape);
    error_set(err, ERR_UNSUPPORTED, "it has more than %d generic parameters",
              REQUEST_MAX_TYPE_ARGUMENTS);
    return NULL;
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
    return count_generics(shape, generic, err);
}

struct shape *shape_create_for_watch(struct module *module, uint32_t method,
                                     const struct watch *watch, struct error *err)
{
    _Static_assert(PASS_BY_VALUE == 0, "`passing` stays zeroed");
    struct shape *shape = calloc(1, sizeof *shape + watch->variable_count);
    if (!shape) {
        error_out_of_memory(err);
        return NULL;
    }
    shape->module = module;
    shape->method = method;
    shape->watch = watch;
    shape->has_this = watch_has_this(watch);
    shape->entry_count = shape->parameter_count = watch->variable_count - shape->has_this;
    bool is_in_struct = is_struct(module->metadata, metadata_owner(module->metadata, method));
    bool generic = false;
    for (uint32_t i = 0; i < watch->variable_count; i++) {
        struct reader type = watch->variables[i].root_type;
        generic |= type.failed ? is_in_struct : depends_on_generics(type);
    }
    return count_generics(shape, generic, err);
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
                                      const struct type *type, const struct layout *storage,
                                      enum secrecy least)
{
    struct writer path = {0};
    writer_format(&path, "%s.", slots->method_name);
    parameter_write_name(&path, parameter);
    if (is_exempt(slots, arena_take_text(&slots->draft.builder->scratch, &path)) ||
        is_exempt(slots, parameter->name) || redaction_spares(storage))
        return SECRET_NEVER;
    if (least == SECRET_ALWAYS || redaction_covers(parameter->name, type->name) ||
        redaction_covers_tuple(slots->shape->module->metadata, parameter->token, type->name))
        return SECRET_ALWAYS;
    if (redaction_lacks_name(parameter->name))
        return SECRET_IF_TEXT;
    if (!redaction_is_labelled(parameter->name))
        return least;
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
    if ((!slots->shape->has_this && !slots->shape->watch) || !is_struct(md, owner))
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
            storage, (uint8_t)parameter_secrecy(slots, &parameter, type, held, SECRET_NEVER),
            is_label,
            .may_name_result =
                parameter.passing != PASS_OUT && !redaction_is_labelled(parameter.name) &&
                (is_label || held->kind == LAYOUT_ENUM || strcmp(type->name, "string") == 0)};
        out->has_names |= out->parameters[parameter.index].may_name_result;
    }
    if (!out->has_names && out->result.secrecy == SECRET_BY_LABEL)
        out->result.secrecy = SECRET_NEVER;
}

/* A local of GetPassword() holds the result before that is returned and redacted. */
static enum secrecy least_secrecy(const struct slots_draft *slots, const struct variable *variable,
                                  const struct type *type)
{
    if (variable->flags & VARIABLE_IS_SECRET)
        return SECRET_ALWAYS;
    return !(variable->flags & VARIABLE_IS_PARAMETER) && method_is_secret(slots, type)
               ? SECRET_IF_TEXT
               : SECRET_NEVER;
}

static void fill_variable(struct slots_draft *slots, uint8_t index, struct slot_layout *out)
{
    const struct metadata *md = slots->shape->module->metadata;
    const struct variable *variable = &slots->shape->watch->variables[index];
    const struct type *root =
        variable->root_type.failed ? NULL : describe(slots, variable->root_type);
    *out = (struct slot_layout){root ? draft_storage(&slots->draft, root) : layout_of_this(slots),
                                .is_label = redaction_is_label(variable->name), .variable = index,
                                .step_count = (uint8_t)variable_steps(variable)};
    out->steps = arena_allocate(&slots->draft.memory, out->step_count + 1U, sizeof *out->steps);
    for (uint32_t i = 0; out->steps && i < out->step_count; i++)
        out->steps[i].name = metadata_name(md, variable->fields[i]);
    if (variable->flags & VARIABLE_IS_THIS)
        return;

    /* A field's type may name the generic parameters of its own class, so only its name is used. */
    struct writer name = {0};
    names_type(&name, md, variable->type, 0, NAME_FULL);
    const struct type named = {.name = arena_take_text(&slots->draft.builder->scratch, &name)};
    const struct layout *held = out->step_count > 0               ? &layout_reference
                                : out->type->kind == LAYOUT_BYREF ? out->type->element
                                                                  : out->type;
    const struct parameter parameter = {index, variable->declaration, .name = variable->name};
    out->secrecy = (uint8_t)parameter_secrecy(slots, &parameter, &named, held,
                                              least_secrecy(slots, variable, &named));
}

static void fill_slots_of_watch(struct slots_draft *slots, struct slots *out)
{
    const struct shape *shape = slots->shape;
    out->self.type = out->result.type = &layout_null;
    for (uint32_t i = 0; i < shape->watch->variable_count; i++)
        fill_variable(slots, (uint8_t)i,
                      i < shape->has_this ? &out->self : &out->parameters[i - shape->has_this]);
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
        (shape->watch ? fill_slots_of_watch : fill_slots)(&slots, out);
    draft->memory.failed |= builder->scratch.failed;
    catalog_publish(&slots_by_frame, request->key, out, &draft->memory, draft->collectible);
}

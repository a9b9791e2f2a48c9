/* The names that C# makes up are in Roslyn's GeneratedNames. Of other languages, only the arguments
 * and the locals of the IL are known. */
#include "agent/locals/variables.h"

#include "agent/locals/closures.h"
#include "agent/locals/constants.h"
#include "agent/locals/hoisted_scopes.h"
#include "agent/methods/resolve.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/parameters.h"
#include "profiler/shared/image/source_name.h"
#include "profiler/shared/secrets/secret_fields.h"

struct finding {
    struct body *body;
    const struct secret_names *rules;
    struct source_name source;
    struct type_list local_types;
    struct source_variables *out;
};

static bool is_made_up(const char *name)
{
    return !*name || strpbrk(name, "<$@");
}

static const char *copy_name(struct finding *f, const char *text, size_t length)
{
    char *name = arena_copy(&f->body->arena, text, length);
    if (name)
        utf8_repair(name);
    return name ? name : "";
}

static uint32_t last_field(const struct variable *place)
{
    return place->field_count > 0 ? place->fields[place->field_count - 1] : 0;
}

/* Its position among the source method's, or -1. */
static int parameter_index(const struct finding *f, const char *name)
{
    struct parameters list;
    struct parameter parameter;
    for (bool more = parameters_begin(&list, f->body->md, f->source.method);
         more && parameters_next(&list, &parameter);)
        if (strcmp(parameter.name, name) == 0)
            return (int)parameter.index;
    return -1;
}

/* A parameter that is captured lives in its closure from the start, which then takes its place. */
static void add(struct finding *f, struct source_variable variable, const char *name, size_t length)
{
    struct variable *place = &variable.place;
    place->name = copy_name(f, name, length);
    if (place->field_count > 0 && parameter_index(f, place->name) >= 0)
        place->flags |= VARIABLE_IS_PARAMETER;
    if (secret_fields_is_in_tuple(f->rules, f->body->md, last_field(place)))
        place->flags |= VARIABLE_IS_SECRET;
    FOR_EACH (known, &f->out->list) {
        if ((last_field(place) && last_field(place) == last_field(&known->place)) ||
            known->place.flags & place->flags & VARIABLE_IS_THIS)
            return;
        if (known->place.flags & place->flags & VARIABLE_IS_PARAMETER &&
            strcmp(known->place.name, place->name) == 0) {
            *known = variable.home >= HOME_CLOSURE ? variable : *known;
            return;
        }
    }
    vector_add(&f->out->list, variable);
}

static void add_this(struct finding *f, struct source_variable variable)
{
    variable.place.flags |= VARIABLE_IS_THIS;
    add(f, variable, "this", strlen("this"));
}

/* IL_NOP if the method has no instruction for this field. */
static enum il_opcode first_use(const struct body *body, uint32_t field)
{
    for (uint32_t i = 0; i < body->code.instruction_count; i++)
        if (body->facts[i].field == field)
            return body->code.instructions[i].opcode;
    return IL_NOP;
}

static bool step_into(const struct metadata *md, struct source_variable *way, uint32_t field)
{
    if (metadata_cell(md, field, COL_FIELD_FLAGS) & MEMBER_FLAG_STATIC ||
        way->place.field_count == VARIABLE_MAX_FIELDS)
        return false;
    way->place.fields[way->place.field_count++] = field;
    return true;
}

/* The variable of a `case` is <name>5__2 in a closure; otherwise this is 0. The closure's scope is
 * the whole `switch`, so only a lambda that uses the variable is sure to be in that case. */
static size_t case_name_length(const char *field_name)
{
    const char *end = strstr(field_name, ">5__");
    return *field_name == '<' && end ? (size_t)(end - field_name - 1) : 0;
}

/* A closure also holds what only other lambdas have captured, which need not be in scope here.
 * One from outside has a value in each variable that is read before it is written. */
static void add_closure(struct finding *f, struct source_variable holder, uint32_t type)
{
    const struct metadata *md = f->body->md;
    bool is_struct = closure_is_struct(md, type);
    holder.home = is_struct ? HOME_STRUCT_CLOSURE : HOME_CLOSURE;
    holder.starts_assigned = false;
    struct token_range fields = metadata_fields(md, type);
    for (uint32_t field = fields.first; field < fields.end; field++) {
        const char *name = metadata_name(md, field);
        uint32_t inner = method_code_field_type(md, field);
        struct source_variable variable = holder;
        if (!step_into(md, &variable, field))
            continue;
        enum il_opcode use = first_use(f->body, field);
        variable.starts_assigned = !holder.has_scope && use == IL_LDFLD;
        variable.has_scope &= !closure_is_type(md, inner); /* that one was made further out */
        if (variable.has_scope && !is_struct && !is_made_up(name) && parameter_index(f, name) < 0)
            variable.sure_end = closure_sure_end(f->body, field);
        if (closure_is_type(md, inner))
            add_closure(f, variable, inner);
        else if (strcmp(name, "<>4__this") == 0)
            add_this(f, variable);
        else if (!is_made_up(name) && use != IL_NOP)
            add(f, variable, name, strlen(name));
        else if (case_name_length(name) > 0 && use != IL_NOP && !holder.has_scope)
            add(f, variable, name + 1, case_name_length(name));
    }
}

/* <total>5__2 is a local and <>8__1 a closure. A plain name is a parameter's. */
static void add_machine_field(struct finding *f, uint32_t field)
{
    const struct metadata *md = f->body->md;
    const char *name = metadata_name(md, field), *end = strrchr(name, '>');
    uint32_t type = method_code_field_type(md, field);
    struct source_variable variable = {.home = HOME_MACHINE};
    if (!step_into(md, &variable, field))
        return;
    bool is_this = strcmp(name, "<>4__this") == 0;
    variable.has_scope = hoisted_has_scope(name);
    variable.starts_assigned = !variable.has_scope;
    if (variable.has_scope)
        variable.scope = hoisted_scope_of(f->body, field);
    if (variable.has_scope && variable.scope.end == 0)
        return;
    if (closure_is_type(md, type) && (is_this || variable.has_scope))
        add_closure(f, variable, type);
    else if (is_this && !is_made_up(metadata_name(md, type)))
        add_this(f, variable);
    else if (variable.has_scope && end > name + 1)
        add(f, variable, name + 1, (size_t)(end - name - 1));
    else if (!is_made_up(name))
        add(f, variable, name, strlen(name));
}

static void add_arguments(struct finding *f)
{
    const struct metadata *md = f->body->md;
    uint32_t owner = metadata_owner(md, f->body->method);
    struct parameters list;
    if (!parameters_begin(&list, md, f->body->method))
        return;
    const struct source_variable self = {.starts_assigned = true};
    struct token_range fields =
        f->body->state_field ? metadata_fields(md, owner) : (struct token_range){0};
    for (uint32_t field = fields.first; list.signature.has_this && field < fields.end; field++)
        add_machine_field(f, field);
    if (list.signature.has_this && closure_is_type(md, owner))
        add_closure(f, self, owner);
    else if (list.signature.has_this && owner == f->source.type)
        add_this(f, self);

    for (struct parameter parameter; parameters_next(&list, &parameter);) {
        struct source_variable variable = {
            .place.root = (uint16_t)(parameter.index + list.signature.has_this),
            .home = parameter.passing == PASS_OUT ? HOME_OUT_ARGUMENT : HOME_ARGUMENT,
            .starts_assigned = parameter.passing != PASS_OUT};
        if (parameter.closure) {
            add_closure(f, variable, method_code_type(parameter.type));
        } else if (!is_made_up(parameter.name)) {
            variable.place.flags = VARIABLE_IS_PARAMETER;
            add(f, variable, parameter.name, strlen(parameter.name));
        }
    }
}

/* What cannot be found out counts as one. */
static bool is_fleeting(const struct body *body, struct reader type)
{
    enum {
        ALLOWS_REF_STRUCT = 0x20
    };
    struct signature_type decoded;
    struct defined_type defined;
    if (!signature_decode_type(type, &decoded) || decoded.element == ELEMENT_BYREF ||
        decoded.element == ELEMENT_TYPEDBYREF)
        return true;
    if (decoded.element == ELEMENT_VAR || decoded.element == ELEMENT_MVAR) {
        uint32_t owner =
            decoded.element == ELEMENT_VAR ? metadata_owner(body->md, body->method) : body->method;
        return metadata_cell(body->md,
                             metadata_generic_params(body->md, owner).first + decoded.number,
                             COL_GENERIC_PARAM_FLAGS) &
               ALLOWS_REF_STRUCT;
    }
    return decoded.value_type &&
           (!resolve_type(body->catalog, body->module, decoded.token, &defined) ||
            metadata_find_attribute(defined.md, defined.token, COMPILER_SERVICES,
                                    "IsByRefLikeAttribute", NULL));
}

static bool has_secret_element(struct finding *f, uint32_t local)
{
    for (struct reader names = pdb_tuple_names(f->body->pdb, local);
         names.left > 0 && !names.failed;) {
        const char *name = reader_string(&names);
        if (secret_names_match_text(f->rules, copy_name(f, name, strlen(name))))
            return true;
    }
    return false;
}

static void add_constant(struct finding *f, const struct pdb_local *local)
{
    struct source_constant constant = {copy_name(f, local->name, strlen(local->name)),
                                       .scope = local->scope};
    struct writer value = {0};
    if (constants_encode(&value, f->body, constant.name, local->constant, f->rules)) {
        const char *copy = arena_copy(&f->body->arena, value.data, value.size);
        constant.value = reader_of(copy, copy ? value.size : 0);
        vector_add(&f->out->constants, constant);
    }
    f->out->constants.failed |= value.failed;
    writer_free(&value);
}

static void add_local(struct finding *f, const struct pdb_local *local)
{
    struct reader type = signature_type_at(f->local_types, local->slot);
    struct source_variable variable = {
        .place = {.flags = VARIABLE_STARTS_AT_LOCAL, .root = local->slot},
        .home = HOME_LOCAL,
        .has_scope = true,
        .scope = local->scope};
    if (local->slot >= f->local_types.count)
        return;
    if (closure_is_type(f->body->md, method_code_type(type))) {
        add_closure(f, variable, method_code_type(type));
    } else if (!local->is_hidden && !is_made_up(local->name)) {
        variable.place.flags |= has_secret_element(f, local->token) ? VARIABLE_IS_SECRET : 0;
        variable.is_fleeting =
            f->body->machine == STATE_MACHINE_RUNTIME_ASYNC && is_fleeting(f->body, type);
        add(f, variable, local->name, strlen(local->name));
    }
}

static void drop_outdated_parameters(struct finding *f)
{
    size_t kept = 0;
    FOR_EACH (variable, &f->out->list)
        if (!(variable->place.flags & VARIABLE_IS_PARAMETER) || variable->home >= HOME_CLOSURE ||
            !closure_changes_parameter(f->body, f->source.type, variable->place.name))
            f->out->list.at[kept++] = *variable;
    vector_cut(&f->out->list, kept);
}

static int64_t rank_of(const struct finding *f, const struct source_variable *variable)
{
    if (variable->place.flags & VARIABLE_IS_THIS)
        return INT64_MIN;
    return variable->place.flags & VARIABLE_IS_PARAMETER
               ? (int64_t)parameter_index(f, variable->place.name) - UINT16_MAX
           : variable->has_scope ? (int64_t)variable->scope.start
                                 : -1;
}

/* An insertion sort, since it is stable and the list is nearly in order. */
static void sort(const struct finding *f)
{
    struct source_variable *all = f->out->list.at;
    for (size_t i = 1; i < f->out->list.count; i++) {
        const struct source_variable moved = all[i];
        size_t at = i;
        for (; at > 0 && rank_of(f, &all[at - 1]) > rank_of(f, &moved); at--)
            all[at] = all[at - 1];
        all[at] = moved;
    }
}

bool variables_find(struct body *body, const struct secret_names *rules,
                    struct source_variables *out)
{
    enum {
        MAX_FOUND = 2000
    };
    *out = (struct source_variables){0};
    struct finding f = {body, rules, .out = out};
    source_name_of(body->md, body->method, &f.source);
    if (!body->code.locals ||
        !signature_locals(metadata_signature(body->md, body->code.locals), &f.local_types))
        f.local_types = (struct type_list){0};
    add_arguments(&f);
    for (struct pdb_locals all = pdb_locals(body->pdb, body->method);
         out->list.count + out->constants.count < MAX_FOUND && pdb_next_local(&all);) {
        if (all.local.constant.left > 0)
            add_constant(&f, &all.local);
        else if (token_table(all.local.token) == TABLE_LOCAL_VARIABLE)
            add_local(&f, &all.local);
    }
    drop_outdated_parameters(&f);
    sort(&f);
    return !out->list.failed && !out->constants.failed && !body->arena.failed;
}

void variables_free(struct source_variables *variables)
{
    vector_free(&variables->list);
    vector_free(&variables->constants);
}

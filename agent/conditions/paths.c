#include "agent/conditions/paths.h"

#include "agent/conditions/matching.h"
#include "agent/conditions/names_list.h"
#include "profiler/shared/base/word_list.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/outcome.h"
#include "profiler/shared/image/parameters.h"

#include <stdio.h>

/* Secrets */

static bool is_secret(const struct path_context *context, const char *name,
                      const struct declared *type)
{
    /* A declared type has only its short name. */
    return context->secrets && type->sort != SORT_BOOL && type->sort != SORT_ENUM &&
           strncmp(type->name, "CancellationToken", 17) != 0 &&
           secret_names_match_text(context->secrets, name);
}

static const struct declared *refuse_secret(struct path_context *context, struct source_span span)
{
    context->parts_found++;
    source_error(context->source, span, context->err,
                 "%.*s is redacted, and a condition cannot read it; whoever runs the agent can "
                 "allow it with --unredact",
                 SPAN_TEXT(context->source, span));
    return NULL;
}

/* The method's name in the source, or "" for a lambda, and the type that it is written in. */
struct method_name {
    char text[256];
    uint32_t type;
};

static struct method_name name_of_method(const struct path_context *context)
{
    struct source_name source;
    source_name_of(context->md, context->method, &source);
    struct name_part part = source.kind == SOURCE_MEMBER ? source.member : source.detail;
    struct method_name name = {.type = source.type};
    if (source.kind != SOURCE_LAMBDA)
        snprintf(name.text, sizeof name.text, "%.*s", (int)part.length, part.text);
    return name;
}

static bool is_secret_parameter(const struct path_context *context, const char *name,
                                const struct declared *type)
{
    if (!is_secret(context, name, type))
        return false;
    struct method_name method = name_of_method(context);
    char qualified[2 * sizeof method.text];
    snprintf(qualified, sizeof qualified, "%s.%.200s", method.text, name);
    return !secret_names_exempt(context->secrets, context->md, method.type, name) &&
           !secret_names_exempt(context->secrets, context->md, method.type, qualified);
}

static bool is_secret_result(const struct path_context *context, const struct declared *type)
{
    struct method_name method = name_of_method(context);
    const char *name = method.text + (strncmp(method.text, "get_", 4) == 0 ? 4 : 0);
    return is_secret(context, name, type) &&
           !secret_names_exempt(context->secrets, context->md, method.type, name);
}

/* A field is judged under all of its names. */
static bool is_secret_field(const struct path_context *context, const struct declared *owner,
                            uint32_t field, const struct declared *type)
{
    const struct readable_members *members = declared_members(context->declarations, owner);
    const struct defined_type *defined = declared_definition(owner);
    bool secret = false;
    for (uint32_t i = 0; context->secrets && i < members->count; i++) {
        const char *name = members->at[i].name;
        if (members->at[i].field != field)
            continue;
        if (secret_names_exempt(context->secrets, defined->md, defined->token, name))
            return false;
        secret |= is_secret(context, name, type);
    }
    return secret;
}

/* Roots */

static bool find_parameter(const struct metadata *md, uint32_t method, const char *name,
                           struct parameter *out)
{
    struct parameters list;
    if (!parameters_begin(&list, md, method))
        return false;
    while (parameters_next(&list, out)) {
        char made[16];
        struct writer nameless = writer_fixed(made, sizeof made);
        if (out->name[0] == '\0')
            parameter_write_name(&nameless, out);
        if (strcmp(name, out->name[0] ? out->name : writer_as_text(&nameless)) == 0)
            return true;
    }
    return false;
}

uint16_t paths_parameter_index(const struct metadata *md, uint32_t method, const char *name)
{
    struct parameter parameter;
    return find_parameter(md, method, name, &parameter) && parameter.passing != PASS_OUT
               ? (uint16_t)parameter.index
               : BYTECODE_NO_PARAMETER;
}

/* "Total(Order order) PROBLEM" */
static const struct declared *refuse_root(struct path_context *context, const struct syntax *path,
                                          const char *problem)
{
    struct writer signature = {0};
    names_signature(&signature, context->md, context->method);
    source_error(context->source, path->root_span, context->err, "%.300s %s",
                 writer_as_text(&signature), problem);
    writer_free(&signature);
    return NULL;
}

static const struct declared *refuse_parameter(struct path_context *context,
                                               const struct syntax *path)
{
    struct names_list names = {0};
    struct parameters list;
    struct parameter parameter;
    for (bool more = parameters_begin(&list, context->md, context->method);
         more && parameters_next(&list, &parameter);)
        if (parameter.passing != PASS_OUT && !parameter.closure && parameter.name[0])
            names_list_add(&names, parameter.name);
    if (list.signature.has_this)
        names_list_add(&names, "this");
    names_list_add(&names, "$return");
    names_list_add(&names, "$exception");
    names_list_add(&names, "$duration");
    refuse_root(context, path, "has no parameter");
    error_append(context->err, " \"%.120s\"", path->parameter);
    names_list_explain(&names, path->parameter, "Readable names", context->err);
    return NULL;
}

static const struct declared *type_of_parameter(struct path_context *context,
                                                const struct syntax *path)
{
    struct parameter parameter;
    if (!find_parameter(context->md, context->method, path->parameter, &parameter))
        return refuse_parameter(context, path);
    if (parameter.passing == PASS_OUT)
        return refuse_root(context, path, "gives this out parameter no value on entry");
    const struct declared *type = declared_of_signature(context->declarations, context->module,
                                                        parameter.type, context->method);
    return is_secret_parameter(context, parameter.name, type)
               ? refuse_secret(context, path->root_span)
               : type;
}

static const struct declared *type_of_this(struct path_context *context, const struct syntax *path,
                                           const struct method_signature *signature)
{
    if (!signature->has_this)
        return refuse_root(context, path, "is static, so it has no `this`");
    if (strcmp(metadata_name(context->md, context->method), ".ctor") == 0)
        return refuse_root(context, path, "is a constructor, whose `this` is not made on entry");
    return declared_of_token(context->declarations, context->module,
                             metadata_owner(context->md, context->method));
}

static const struct declared *type_of_result(struct path_context *context,
                                             const struct syntax *path, struct reader result)
{
    struct signature_type outer;
    bool awaited = outcome_is_task(context->md, context->method);
    if (!signature_decode_type(result, &outer) || outer.element == ELEMENT_VOID ||
        (awaited && outer.arguments.count != 1))
        return refuse_root(context, path, "returns no value");
    const struct declared *type = declared_of_signature(
        context->declarations, context->module,
        awaited ? signature_type_at(outer.arguments, 0) : result, context->method);
    return is_secret_result(context, type) ? refuse_secret(context, path->root_span) : type;
}

static const struct declared exception = {
    .sort = SORT_OBJECT, .name = "Exception", .abstract = true};

uint16_t paths_variable_index(const struct watch *line, const char *name)
{
    for (uint32_t i = watch_has_this(line); i < line->variable_count; i++)
        if (strcmp(line->variables[i].name, name) == 0)
            return (uint16_t)(i - watch_has_this(line));
    return BYTECODE_NO_PARAMETER;
}

static const struct declared *refuse_variable(struct path_context *context,
                                              const struct syntax *path)
{
    if (path->root != ROOT_PARAMETER && path->root != ROOT_THIS)
        return refuse_root(context, path,
                           "has not ended at that line; for its outcome, use the "
                           "kind `arguments` with `locals`");
    struct names_list names = {0};
    for (uint32_t i = 0; i < context->line->variable_count; i++)
        names_list_add(&names, context->line->variables[i].name);
    const char *name = path->root == ROOT_THIS ? "this" : path->parameter;
    refuse_root(context, path, "has no variable");
    error_append(context->err,
                 " \"%.120s\" before that line runs. It may be out of scope, not assigned yet, "
                 "a constant, or dropped by a Release build",
                 name);
    names_list_explain(&names, name, "Readable names", context->err);
    return NULL;
}

static const struct declared *type_of_variable(struct path_context *context,
                                               const struct syntax *path)
{
    const struct watch *line = context->line;
    uint32_t index = path->root == ROOT_PARAMETER ? paths_variable_index(line, path->parameter)
                                                  : BYTECODE_NO_PARAMETER;
    bool is_this = path->root == ROOT_THIS && watch_has_this(line);
    if (!is_this && index == BYTECODE_NO_PARAMETER)
        return refuse_variable(context, path);
    const struct variable *variable = &line->variables[is_this ? 0 : index + watch_has_this(line)];
    struct signature_type outer;
    if (!signature_decode_type(variable->type, &outer))
        return declared_of_token(context->declarations, context->module,
                                 metadata_owner(context->md, context->method));
    const struct declared *type = declared_of_signature(
        context->declarations, context->module,
        outer.element == ELEMENT_BYREF ? outer.inner : variable->type, context->method);
    bool may_hold_result = !(variable->flags & VARIABLE_IS_PARAMETER) && type->sort == SORT_TEXT;
    return !is_this && (is_secret_parameter(context, variable->name, type) ||
                        (may_hold_result && is_secret_result(context, type)) ||
                        (context->secrets && variable->flags & VARIABLE_IS_SECRET))
               ? refuse_secret(context, path->root_span)
               : type;
}

/* An object of a type, or the value of a static field. */
static const struct declared *type_of_subject(struct path_context *context,
                                              const struct syntax *path)
{
    struct reader type;
    if (path->root != ROOT_THIS) {
        source_error(context->source, path->root_span, context->err,
                     "a path starts with `this` here, as in `this.%.*s`",
                     SPAN_TEXT(context->source, path->root_span));
        return NULL;
    }
    if (token_table(context->method) == TABLE_TYPE_DEF)
        return declared_of_token(context->declarations, context->module, context->method);
    return signature_field(metadata_signature(context->md, context->method), &type)
               ? declared_of_signature(context->declarations, context->module, type, 0)
               : &declared_open;
}

static const struct declared *type_of_root(struct path_context *context, const struct syntax *path)
{
    if (context->line)
        return type_of_variable(context, path);
    if (token_table(context->method) != TABLE_METHOD_DEF)
        return type_of_subject(context, path);
    if (path->root == ROOT_PARAMETER)
        return type_of_parameter(context, path);
    if (path->root == ROOT_DURATION)
        return &declared_duration;
    if (path->root == ROOT_EXCEPTION)
        return &exception;
    struct method_signature signature;
    if (!signature_method(metadata_signature(context->md, context->method), &signature))
        return refuse_root(context, path, "has a malformed signature");
    return path->root == ROOT_THIS ? type_of_this(context, path, &signature)
                                   : type_of_result(context, path, signature.result);
}

/* Steps */

static const struct declared *leave_unchecked(struct path_context *context,
                                              const struct declared *owner,
                                              const struct syntax_step *step)
{
    if (!context->unchecked) {
        context->unchecked = step;
        context->unchecked_owner = owner;
    }
    return &declared_open;
}

static bool is_summary(const struct declared *type)
{
    return type->known && type->known->traits & KNOWN_SUMMARY;
}

/* The first of the types, from `type` to its last base, whose fields are readable; or NULL. */
static const struct declared *with_fields(const struct declared *type)
{
    return type && type->definition && type->sort != SORT_ENUM ? type : NULL;
}

static bool is_exception(const struct declared *type)
{
    for (const struct declared *at = with_fields(type); at; at = with_fields(at->base))
        if (metadata_type_is(declared_definition(at)->md, declared_definition(at)->token, "System",
                             "Exception"))
            return true;
    return type == &exception;
}

static bool is_length(const char *name)
{
    return strcmp(name, "Length") == 0 || strcmp(name, "Count") == 0;
}

static bool has_length(const struct declared *type)
{
    return type->sort == SORT_TEXT || type->sort == SORT_LIST || type->sort == SORT_MAP;
}

/* The profiler shows the contents of more of the framework's collections than are known here. */
static bool may_be_collection(const struct declared *type)
{
    if (type->sort != SORT_OBJECT)
        return false;
    for (const struct declared *at = with_fields(type); at; at = with_fields(at->base)) {
        const struct defined_type *defined = declared_definition(at);
        if (defined->module->framework &&
            metadata_find_method(defined->md, defined->token, "GetEnumerator"))
            return true;
    }
    return false;
}

/* 0 if the type itself declares no such property that can be read. */
static uint32_t getter_in(const struct declared *type, const char *name)
{
    const struct defined_type *defined = declared_definition(type);
    struct token_range properties = metadata_properties(defined->md, defined->token);
    struct property_row property;
    for (uint32_t token = properties.first; token < properties.end; token++)
        if (strcmp(metadata_name(defined->md, token), name) == 0 &&
            metadata_property(defined->md, token, &property) && property.getter)
            return property.getter;
    return 0;
}

static bool has_property(const struct declared *type, const char *name)
{
    for (const struct declared *at = with_fields(type); at; at = with_fields(at->base))
        if (getter_in(at, name))
            return true;
    return false;
}

static const struct declared *refuse_member(struct path_context *context,
                                            const struct declared *owner,
                                            const struct syntax_step *step)
{
    struct names_list names = {0};
    for (const struct declared *at = with_fields(owner); at; at = with_fields(at->base)) {
        const struct readable_members *members = declared_members(context->declarations, at);
        bool is_viewed = at->known && declared_definition(at)->module->framework;
        for (uint32_t i = 0; i < members->count; i++)
            if ((i < members->field_count && !is_viewed) || has_property(at, members->at[i].name))
                names_list_add(&names, members->at[i].name);
    }
    if (has_length(owner))
        names_list_add(&names, owner->sort == SORT_TEXT ? "Length" : "Count");

    source_error(context->source, step->span, context->err, "%s", "");
    if (has_property(owner, step->name))
        error_append(
            context->err,
            "%s.%.120s is a computed property, and a condition runs none of the app's code",
            owner->name, step->name);
    else
        error_append(context->err, "%s has no readable member \"%.120s\"", owner->name, step->name);
    if (owner->sort == SORT_SPELLED || (owner->sort == SORT_TEXT && owner->known))
        error_append(context->err, ", as it compares as a string");
    names_list_explain(&names, step->name, "Readable names", context->err);
    return NULL;
}

/* Those that are not fields. NULL for none. */
static const struct declared *type_of_builtin(const struct declared *owner, const char *name)
{
    if (has_length(owner) && is_length(name))
        return &declared_int;
    if (owner->nullable && strcmp(name, "HasValue") == 0)
        return &declared_bool;
    if (!is_exception(owner))
        return NULL;
    if (strcmp(name, "InnerException") == 0)
        return &exception;
    if (strcmp(name, "Message") == 0)
        return &declared_string;
    return strcmp(name, "Type") == 0 && !has_property(owner, name) ? &declared_type : NULL;
}

static bool is_given_by_view(const struct declared *owner, const char *name)
{
    return owner->known && word_list_has(owner->known->members, name);
}

static bool is_open(const struct declared *owner, const char *name)
{
    return owner->sort == SORT_OPEN || is_summary(owner) ||
           (owner->sort == SORT_OBJECT && owner->abstract) ||
           (is_length(name) && may_be_collection(owner));
}

/* The profiler shows each case of a protobuf oneof under the name of its property. */
static bool has_oneof(struct path_context *context, const struct declared *type)
{
    const struct readable_members *members = declared_members(context->declarations, type);
    for (uint32_t i = 0; i < members->field_count; i++)
        if (strstr(metadata_name(declared_definition(type)->md, members->at[i].field), "Case_"))
            return true;
    return false;
}

/* A subclass may override a computed property with one that can be read. */
static const struct declared *type_of_property(struct path_context *context,
                                               const struct declared *owner,
                                               const struct declared *declarer,
                                               const struct syntax_step *step)
{
    const struct defined_type *defined = declared_definition(declarer);
    uint32_t getter = getter_in(declarer, step->name);
    const struct declared *type = declared_of_member(context->declarations, declarer, getter);
    if (is_secret(context, step->name, type) &&
        !secret_names_exempt(context->secrets, defined->md, defined->token, step->name))
        return refuse_secret(context, step->span);
    if (is_given_by_view(owner, step->name) ||
        declared_can_follow(context->declarations, declarer, getter))
        return type;
    struct method_row row;
    struct type_row own_row;
    metadata_method(defined->md, getter, &row);
    metadata_type(declared_definition(owner)->md, declared_definition(owner)->token, &own_row);
    bool may_differ = members_can_be_overridden(row.flags) && !(own_row.flags & TYPE_FLAG_SEALED);
    return may_differ || has_oneof(context, declarer) ? leave_unchecked(context, owner, step)
                                                      : refuse_member(context, owner, step);
}

static const struct declared *type_of_member(struct path_context *context,
                                             const struct declared *owner,
                                             const struct syntax_step *step)
{
    const struct declared *type = type_of_builtin(owner, step->name);
    if (type)
        return type;
    for (const struct declared *at = with_fields(owner); at; at = with_fields(at->base)) {
        const struct readable_members *members = declared_members(context->declarations, at);
        for (uint32_t i = 0; i < members->count; i++) {
            uint32_t field = members->at[i].field;
            if (strcmp(members->at[i].name, step->name) != 0)
                continue;
            type = declared_of_member(context->declarations, at, field);
            return is_secret_field(context, at, field, type) ? refuse_secret(context, step->span)
                                                             : type;
        }
        if (getter_in(at, step->name) && !(is_length(step->name) && may_be_collection(owner)))
            return type_of_property(context, owner, at, step);
    }
    if (is_given_by_view(owner, step->name))
        return &declared_open;
    return is_open(owner, step->name) ? leave_unchecked(context, owner, step)
                                      : refuse_member(context, owner, step);
}

static const struct declared *type_of_item(struct path_context *context, const struct syntax *path,
                                           const struct declared *owner,
                                           const struct syntax_step *step)
{
    const struct syntax *index = step->index;
    if (index->opcode == OP_TEXT &&
        is_secret(context, index->text, owner->sort == SORT_MAP ? owner->item : &declared_open))
        return refuse_secret(context, index->span);
    if (owner->sort == SORT_MAP) {
        struct syntax map = {.opcode = OP_PATH, .span = {path->root_span.start, step->span.start}};
        return matching_check(context->source, OP_EQUAL, (struct side){&map, owner->key, true},
                              (struct side){.syntax = index}, context->err)
                   ? owner->item
                   : NULL;
    }
    if (owner->sort == SORT_OPEN || owner->abstract || may_be_collection(owner))
        return leave_unchecked(context, owner, step);
    if (!has_length(owner)) {
        source_error(context->source, step->span, context->err,
                     "%s has no items that a condition can read", owner->name);
        return NULL;
    }
    if (index->opcode == OP_TEXT && owner->sort == SORT_LIST && owner->item->sort == SORT_OPEN)
        return owner->item;
    if (index->opcode == OP_NUMBER && index->number.scale == 0 &&
        (index->number.flags & (NUMBER_EXACT | NUMBER_NEGATIVE)) == NUMBER_EXACT)
        return owner->sort == SORT_TEXT ? &declared_char : owner->item;
    source_error(context->source, index->span, context->err,
                 "an index into %s is a whole number, from 0", owner->name);
    return NULL;
}

static const struct declared *without_nullable(struct path_context *context,
                                               const struct declared *type)
{
    struct declared *plain = arena_allocate(&context->declarations->types, 1, sizeof *plain);
    if (!plain)
        return &declared_open;
    *plain = *type;
    plain->nullable = false;
    return plain;
}

const struct declared *paths_type(struct path_context *context, struct syntax *path)
{
    context->parts_found = 0;
    context->unchecked = NULL;
    const struct declared *type = type_of_root(context, path);
    for (struct syntax_step *step = path->steps; step && type; step = step->next) {
        context->parts_found++;
        bool unwraps = type->nullable && step->name && strcmp(step->name, "Value") == 0;
        step->unwraps |= unwraps;
        step->reads |= !unwraps;
        if (unwraps)
            type = without_nullable(context, type);
        else if (step->kind == STEP_MEMBER)
            type = type_of_member(context, type, step);
        else if (step->kind == STEP_INDEX)
            type = type_of_item(context, path, type, step);
        else
            type = &declared_type;
    }
    return type;
}

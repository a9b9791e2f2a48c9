#include "profiler/values/layouts/property_names.h"

#include "profiler/runtime/modules.h"
#include "profiler/runtime/types/types.h"
#include "profiler/shared/image/getters.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/signature.h"
#include "profiler/values/reading/redaction.h"

#include <string.h>

/* One class of the lineage. */
struct source {
    struct draft *draft;
    struct layout *layout;
    struct member_name *names;
    const struct type *type;
    const struct metadata *md;
    const struct readable_members *declared;
    const struct member *fields; /* its own */
    uint8_t level;
};

static uint32_t key_of(struct draft *draft, const struct metadata *md, uint32_t type)
{
    struct writer name = {0};
    getter_write_declarer(&name, md, type);
    return declarer_key(arena_take_text(&draft->builder->scratch, &name));
}

/* The heap's entry ends in a byte that is not part of the text (ECMA-335 II.24.2.4). */
static const struct literal *text_of_token(const struct source *source, uint32_t token)
{
    struct reader units = metadata_user_string(source->md, token);
    uint32_t length = (uint32_t)(units.left / sizeof(uint16_t));
    struct literal *text =
        arena_allocate(&source->draft->memory, 1, sizeof *text + length * sizeof(uint16_t));
    if (text) {
        text->length = length;
        reader_copy(&units, text->units, length * sizeof(uint16_t));
    }
    return text;
}

static void fill_link(const struct source *source, struct getter_operation operation,
                      struct getter_link *link)
{
    link->constant = operation.action == GETTER_GIVE_NULL ? &layout_null : &layout_computed;
    if (operation.action == GETTER_GIVE_TEXT)
        link->text = text_of_token(source, operation.token);
    if (operation.action < GETTER_READ_FIELD)
        return;
    link->query.name =
        arena_copy_text(&source->draft->memory, getter_member_name(source->md, operation));
    if (operation.action == GETTER_TAKE_LENGTH)
        return;
    link->query.declarer =
        key_of(source->draft, source->md, metadata_owner(source->md, operation.token));
    link->query.binding = operation.action == GETTER_READ_FIELD ? BIND_FIELD
                          : operation.action == GETTER_CALL     ? BIND_EXACT
                                                                : BIND_VIRTUAL;
}

static struct getter *new_getter(struct draft *draft, uint32_t step_count)
{
    struct getter *getter =
        arena_allocate(&draft->memory, 1, sizeof *getter + step_count * sizeof getter->steps[0]);
    if (getter)
        getter->step_count = step_count;
    return getter;
}

static const struct type *result_type(const struct source *source, uint32_t method)
{
    struct method_signature signature;
    struct type_scope scope = {.module = source->type->module, .of_type = source->type->arguments};
    if (!signature_method(metadata_signature(source->md, method), &signature))
        signature.result = (struct reader){.failed = true};
    return type_of_signature(&source->draft->builder->scratch, &scope, signature.result);
}

/* A property's type is looked at only where it must be, since that may load it. */
static bool is_secret(const struct source *source, const struct property_row *property)
{
    if (!redaction_covers(property->name, "") ||
        redaction_exempts(source->md, source->type->token, property->name))
        return false;
    const struct type *type = result_type(source, property->getter);
    return redaction_covers(property->name, type->name) &&
           !redaction_spares(draft_storage(source->draft, type));
}

static const struct member *make_member(const struct source *source,
                                        const struct property_row *property, const char *name)
{
    struct getter_code code;
    if (!getter_read(source->md, property->getter,
                     module_method_body(source->type->module, property->getter), &code))
        return &member_computed;
    struct member *member = arena_allocate(&source->draft->memory, 1, sizeof *member);
    struct getter *getter = new_getter(source->draft, code.step_count);
    if (!member || !getter)
        return &member_computed;
    for (uint32_t i = 0; i < code.step_count; i++) {
        fill_link(source, code.steps[i].read, &getter->steps[i].read);
        fill_link(source, code.steps[i].if_null, &getter->steps[i].if_null);
        getter->steps[i].is_tested = code.steps[i].is_tested;
    }
    if (code.casts)
        getter->cast = draft_storage(source->draft, result_type(source, property->getter));
    *member =
        (struct member){name, .getter = getter, .is_indirect = true,
                        .secrecy = is_secret(source, property) ? SECRET_ALWAYS : SECRET_NEVER};
    return member;
}

/* NULL for a base type's. */
static const struct member *own_field(const struct source *source, uint32_t token)
{
    for (uint32_t i = 0; i < source->declared->field_count; i++)
        if (source->declared->at[i].field == token)
            return &source->fields[i];
    return NULL;
}

static const struct member *aliased_field(const struct source *source, const char *name)
{
    for (uint32_t i = 0; i < source->declared->count; i++)
        if (source->declared->at[i].is_property && strcmp(source->declared->at[i].name, name) == 0)
            return own_field(source, source->declared->at[i].field);
    return NULL;
}

/* 0 unless the method implements an interface's explicitly. */
static uint32_t interface_of(const struct source *source, uint32_t method)
{
    struct token_range rows = metadata_method_impls(source->md, source->type->token);
    for (uint32_t row = rows.first; row < rows.end; row++)
        if (metadata_cell(source->md, row, COL_METHOD_IMPL_BODY) == method)
            return key_of(source->draft, source->md,
                          metadata_owner(source->md, metadata_cell(source->md, row,
                                                                   COL_METHOD_IMPL_DECLARATION)));
    return 0;
}

static void add_property(const struct source *source, uint32_t token)
{
    struct property_row property;
    struct method_row getter;
    if (!metadata_property(source->md, token, &property) ||
        !metadata_method(source->md, property.getter, &getter) ||
        !getter_takes_only_this(source->md, property.getter))
        return;
    const char *dot = strrchr(property.name, '.');
    const char *name = arena_copy_text(&source->draft->memory, dot ? dot + 1 : property.name);
    const struct member *member = aliased_field(source, property.name);
    if (!member)
        member = getter.rva ? make_member(source, &property, name) : &member_computed;
    source->names[source->layout->name_count++] = (struct member_name){
        name,
        member,
        .interface = dot ? interface_of(source, property.getter) : 0,
        .level = source->level,
        .is_private = (getter.flags & MEMBER_ACCESS_MASK) != MEMBER_ACCESS_PUBLIC,
        .is_virtual = getter.flags & METHOD_FLAG_VIRTUAL,
        .overrides = members_is_override(source->md, property.getter)};
}

static void add_class(const struct source *source, struct level *level)
{
    struct token_range properties = metadata_properties(source->md, source->type->token);
    for (uint32_t token = properties.first; token < properties.end; token++)
        add_property(source, token);
    for (uint32_t i = 0; i < source->declared->count; i++) {
        const struct readable_member *declared = &source->declared->at[i];
        const struct member *field = own_field(source, declared->field);
        if (field && !declared->is_property)
            source->names[source->layout->name_count++] =
                (struct member_name){arena_copy_text(&source->draft->memory, declared->name), field,
                                     .level = source->level, .is_private = true};
    }

    struct token_range listed = metadata_interface_impls(source->md, source->type->token);
    uint32_t *keys =
        arena_allocate(&source->draft->memory, listed.end - listed.first, sizeof *keys);
    *level = (struct level){key_of(source->draft, source->md, source->type->token), 0, keys};
    for (uint32_t row = listed.first; keys && row < listed.end; row++)
        keys[level->interface_count++] =
            key_of(source->draft, source->md,
                   metadata_cell(source->md, row, COL_INTERFACE_IMPL_INTERFACE));
    source->layout->has_hidden_items |=
        members_declare_method(source->md, source->type->token, "GetEnumerator") ||
        members_declare_method(source->md, source->type->token, "get_Item");
}

void property_names_fill(struct draft *draft, struct layout *layout, const struct lineage *lineage,
                         const struct readable_members *declared)
{
    size_t most = 0;
    for (uint32_t i = 0; i < lineage->count; i++) {
        const struct type *type = lineage->types[i];
        struct token_range properties =
            type->module ? metadata_properties(type->module->metadata, type->token)
                         : (struct token_range){0};
        most += declared[i].count + properties.end - properties.first;
    }
    struct member_name *names = arena_allocate(&draft->memory, most, sizeof *names);
    struct level *levels = arena_allocate(&draft->memory, lineage->count, sizeof *levels);
    if (!names || !levels)
        return;
    layout->names = names;
    layout->levels = levels;
    layout->level_count = lineage->count;
    for (uint32_t i = 0; i < lineage->count; i++) {
        const struct type *type = lineage->types[i];
        layout->is_emitted |= !type->module;
        if (type->module)
            add_class(&(struct source){draft, layout, names, type, type->module->metadata,
                                       &declared[i], layout->fields + lineage->first_field[i],
                                       (uint8_t)i},
                      &levels[i]);
    }
}

const struct getter *property_names_path(struct draft *draft, const char *path)
{
    uint32_t count = 1;
    for (const char *dot = path; (dot = strchr(dot, '.')); dot++)
        count++;
    struct getter *getter = new_getter(draft, count);
    for (uint32_t i = 0; getter && i < count; i++) {
        struct writer name = {0};
        writer_bytes(&name, path, strcspn(path, "."));
        path += strcspn(path, ".") + 1;
        getter->steps[i].read.query.name = arena_take_text(&draft->memory, &name);
    }
    return getter;
}

#include "profiler/values/layouts/fields.h"

#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/getters.h"
#include "profiler/shared/image/members.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/source_name.h"
#include "profiler/shared/secrets/secret_fields.h"
#include "profiler/values/layouts/property_names.h"
#include "profiler/values/reading/redaction.h"

/* Where a field is declared. */
struct origin {
    const struct type *owner;
    uint32_t token;
    const char *type_name;
};

struct collected {
    struct draft *draft;
    struct member *fields;
    struct origin *origins;
    const struct lineage *lineage;
    uint32_t field_count, level;
};

static struct reader body_of(const void *module, uint32_t method)
{
    return module_method_body(module, method);
}

/* An override that only sets the property leaves its value to the base class. */
static bool declares_getter(const struct type *type, const char *name)
{
    const struct metadata *md = type->module->metadata;
    struct token_range properties = metadata_properties(md, type->token);
    struct property_row property;
    for (uint32_t token = properties.first; token < properties.end; token++)
        if (strcmp(metadata_name(md, token), name) == 0 && metadata_property(md, token, &property))
            return property.getter != 0;
    return false;
}

/* By an earlier field, or by a subclass's property, whose value may be another. */
static bool has_name(const struct collected *all, const char *name)
{
    for (uint32_t i = 0; i < all->field_count; i++)
        if (strcmp(all->fields[i].name, name) == 0)
            return true;
    for (uint32_t i = 0; i < all->level; i++)
        if (all->lineage->types[i]->module && declares_getter(all->lineage->types[i], name))
            return true;
    return false;
}

/* A base type's field whose name is taken goes under "Base.name". */
static const char *distinct_name(struct collected *all, const struct type *owner, const char *name)
{
    if (!has_name(all, name))
        return arena_copy_text(&all->draft->memory, name);
    uint32_t arity;
    struct name_part type =
        source_name_of_type(metadata_name(owner->module->metadata, owner->token), &arity);
    struct writer text = {0};
    writer_format(&text, "%.*s.%s", (int)type.length, type.text, name);
    if (has_name(all, writer_as_text(&text)))
        writer_format(&text, "#%u", all->field_count);
    return arena_take_text(&all->draft->memory, &text);
}

const struct type *fields_type_of(struct draft *draft, const struct type *owner, uint32_t token)
{
    struct type_scope scope = {.module = owner->module, .of_type = owner->arguments};
    struct reader signature;
    if (!signature_field(metadata_signature(owner->module->metadata, token), &signature))
        signature = (struct reader){.failed = true};
    return type_of_signature(&draft->builder->scratch, &scope, signature);
}

static bool is_unnamed(const struct type *owner, uint32_t field)
{
    struct reader type;
    return signature_field(metadata_signature(owner->module->metadata, field), &type) &&
           signature_element(type) == ELEMENT_VAR && module_is_microsofts(owner->module);
}

static void add_field(struct collected *all, const struct type *owner,
                      const struct readable_member *declared, uint32_t offset)
{
    struct draft *draft = all->draft;
    const struct type *type = fields_type_of(draft, owner, declared->field);
    struct member *field = &all->fields[all->field_count];
    *field = (struct member){
        .name = distinct_name(all, owner, declared->name),
        .type = draft_storage(draft, type),
        .offset = offset,
        .is_unnamed = is_unnamed(owner, declared->field),
        .level = (uint8_t)all->level,
        .field_name = arena_copy_text(&draft->memory,
                                      metadata_name(owner->module->metadata, declared->field))};
    all->origins[all->field_count++] = (struct origin){owner, declared->field, type->name};
}

static bool add_declared_fields(struct collected *all, const struct type *owner,
                                const struct readable_members *declared, uint32_t *size)
{
    uint32_t count = 0, capacity = declared->field_count + 1;
    struct field_offset *offsets =
        arena_allocate(&all->draft->builder->scratch, capacity, sizeof *offsets);
    if (!offsets ||
        !hr_succeeded(RUNTIME_CALL(GetClassLayout, owner->id, offsets, capacity, &count, size)) ||
        count != declared->field_count)
        return false;

    uint32_t start = owner->storage == STORED_IN_PLACE ? 0 : OBJECT_FIELDS_OFFSET;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t found = 0;
        while (found < count && offsets[(i + found) % count].field_token != declared->at[i].field)
            found++;
        if (found == count)
            return false;
        add_field(all, owner, &declared->at[i], offsets[(i + found) % count].offset - start);
    }
    return true;
}

static struct member *find_field(const struct collected *all, const struct module *module,
                                 uint32_t token)
{
    for (uint32_t i = 0; i < all->field_count; i++)
        if (all->origins[i].token == token && all->origins[i].owner->module == module)
            return &all->fields[i];
    return NULL;
}

/* A field is secret if any of its names is, unless the operator has exempted it by any of them. */
static void judge_names(struct collected *all, const struct type *owner,
                        const struct readable_members *declared, bool *exempt)
{
    for (uint32_t i = 0; i < declared->count; i++) {
        const char *name = declared->at[i].name;
        struct member *field = find_field(all, owner->module, declared->at[i].field);
        if (!field)
            continue;
        size_t index = (size_t)(field - all->fields);

        field->is_label |= redaction_is_label(name);
        exempt[index] |= redaction_exempts(owner->module->metadata, owner->token, name);
        const char *type_name = all->origins[index].type_name;
        if (redaction_covers(name, type_name) ||
            redaction_covers_tuple(owner->module->metadata, declared->at[i].field, type_name))
            field->secrecy = SECRET_ALWAYS;
        else if (field->secrecy == SECRET_NEVER && redaction_is_labelled(name))
            field->secrecy = SECRET_BY_LABEL;
    }
}

/* As in `ConnectionString => _cs ?? ""`, where the property is not just another name of the field.
 */
static void judge_getters(struct collected *all, const struct type *owner)
{
    const struct metadata *md = owner->module->metadata;
    struct token_range properties = metadata_properties(md, owner->token);
    for (uint32_t token = properties.first; token < properties.end; token++) {
        struct property_row property;
        struct getter_code code;
        if (!metadata_property(md, token, &property) || !property.getter ||
            !redaction_covers(property.name, "") ||
            redaction_exempts(md, owner->token, property.name) ||
            !getter_read(md, property.getter, body_of(owner->module, property.getter), &code) ||
            code.step_count != 1 || code.steps[0].read.action != GETTER_READ_FIELD)
            continue;
        struct member *field =
            find_field(all, owner->module, method_code_field(md, code.steps[0].read.token));
        if (field && redaction_covers(property.name, all->origins[field - all->fields].type_name))
            field->secrecy = SECRET_ALWAYS;
    }
}

static bool holds_text(const char *type_name)
{
    return strcmp(type_name, "string") == 0 || strcmp(type_name, "char[]") == 0 ||
           strcmp(type_name, "byte[]") == 0;
}

/* A state machine's fields are the parameters and locals of its method, so the rules for those
 * hold. As in SetPassword(value), and in GetPassword(), where a local has the result before it is
 * one. */
static void judge_variables(struct collected *all, const struct type *owner)
{
    const struct metadata *md = owner->module->metadata;
    uint32_t move_next = metadata_find_method(md, owner->token, "MoveNext");
    struct source_name source = {0};
    if (move_next)
        source_name_of(md, move_next, &source);
    if (source.role != ROLE_BODY)
        return;
    bool is_secret = secret_fields_cover_method(redaction_rules(), md, &source);
    for (uint32_t i = 0; i < all->field_count; i++) {
        const char *name = all->fields[i].field_name;
        bool is_text = holds_text(all->origins[i].type_name);
        if (all->origins[i].owner == owner &&
            ((is_secret && (redaction_is_labelled(name) || (is_text && name[0] == '<'))) ||
             (is_text && redaction_lacks_name(name))))
            all->fields[i].secrecy = SECRET_ALWAYS;
    }
}

static void settle_secrecy(const struct collected *all, const bool *exempt)
{
    bool has_label = false;
    for (uint32_t i = 0; i < all->field_count; i++)
        has_label |= all->fields[i].is_label && redaction_may_be_label(all->fields[i].type->kind);
    for (uint32_t i = 0; i < all->field_count; i++)
        if (exempt[i] || redaction_spares(all->fields[i].type) ||
            (all->fields[i].secrecy == SECRET_BY_LABEL && !has_label))
            all->fields[i].secrecy = SECRET_NEVER;
}

static bool collect(struct draft *draft, struct layout *layout, struct lineage *lineage,
                    const struct readable_members *declared)
{
    size_t most = 0;
    for (uint32_t i = 0; i < lineage->count; i++)
        most += declared[i].count;
    struct arena *scratch = &draft->builder->scratch;
    struct collected all = {
        draft, .fields = arena_allocate(&draft->memory, most, sizeof *all.fields),
        .origins = arena_allocate(scratch, most, sizeof *all.origins), .lineage = lineage};
    bool *exempt = arena_allocate(scratch, most, sizeof *exempt);
    if (!all.fields || !all.origins || !exempt)
        return false;

    for (uint32_t i = 0; i < lineage->count; i++) {
        uint32_t size = 0;
        const struct type *owner = lineage->types[i];
        all.level = i;
        if (owner->module && !add_declared_fields(&all, owner, &declared[i], &size))
            return false;
        if (owner->storage == STORED_IN_PLACE)
            layout->size = size;
        lineage->first_field[i + 1] = all.field_count;
    }
    for (uint32_t i = 0; i < lineage->count; i++) {
        judge_names(&all, lineage->types[i], &declared[i], exempt);
        if (!lineage->types[i]->module)
            continue;
        judge_getters(&all, lineage->types[i]);
        judge_variables(&all, lineage->types[i]);
    }
    settle_secrecy(&all, exempt);

    layout->fields = layout->members = all.fields;
    layout->field_count = layout->member_count = all.field_count;
    property_names_fill(draft, layout, lineage, declared);
    return all.field_count <= UINT16_MAX;
}

/* A type made at run time has no metadata to read, so only its base types' fields are found. */
bool fields_fill(struct draft *draft, struct layout *layout, const struct type *type,
                 struct lineage *lineage)
{
    struct readable_members declared[LINEAGE_MAX_TYPES] = {0};
    *lineage = (struct lineage){0};
    while (type && !type->problem && lineage->count < LINEAGE_MAX_TYPES) {
        if (type->module && !members_read(type->module->metadata, type->token, body_of,
                                          type->module, &declared[lineage->count]))
            draft->memory.failed = true;
        lineage->types[lineage->count++] = type;
        type =
            type->storage == STORED_IN_PLACE ? NULL : type_parent(&draft->builder->scratch, type);
    }
    bool filled = !type && collect(draft, layout, lineage, declared);
    for (uint32_t i = 0; i < lineage->count; i++)
        members_free(&declared[i]);
    return filled;
}

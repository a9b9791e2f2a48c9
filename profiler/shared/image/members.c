#include "profiler/shared/image/members.h"

#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/getters.h"

#include <stdlib.h>

/* A generic type refers to its own fields through MemberRefs. */
static uint32_t field_definition(const struct metadata *md, uint32_t type, uint32_t token)
{
    if (token_table(token) == TABLE_FIELD)
        return metadata_has(md, token) ? token : 0;
    struct member_ref_row reference;
    if (!metadata_member_ref(md, token, &reference) ||
        metadata_generic_definition(md, reference.parent) != type)
        return 0;
    return metadata_find_field(md, type, reference.name);
}

static bool add(struct readable_members *members, uint32_t field, const char *name, size_t length)
{
    char *copy = strndup(name, length);
    if (!copy)
        return false;
    utf8_repair(copy);
    members->at[members->count++] = (struct readable_member){.name = copy, .field = field};
    return true;
}

/* The compiler writes <Total>k__BackingField, <repository>P, <count>5__2 and <>4__this. */
static bool add_field(struct readable_members *members, uint32_t field, const char *name)
{
    const char *end = name[0] == '<' ? strrchr(name, '>') : NULL;
    if (end && end > name + 1)
        return add(members, field, name + 1, (size_t)(end - name - 1));
    if (strcmp(name, "<>4__this") == 0)
        name = "this";
    return add(members, field, name, strlen(name));
}

static struct readable_member *find_name(const struct readable_members *members, const char *name)
{
    for (uint32_t i = 0; i < members->count; i++)
        if (strcmp(members->at[i].name, name) == 0)
            return &members->at[i];
    return NULL;
}

/* Whether the field is still shown by the name that the programmer gave the field itself. */
static struct readable_member *
find_unrenamed(const struct metadata *md, const struct readable_members *members, uint32_t field)
{
    for (uint32_t i = 0; i < members->field_count; i++)
        if (members->at[i].field == field)
            return strcmp(members->at[i].name, metadata_name(md, field)) == 0 ||
                           strstr(metadata_name(md, field), ">P")
                       ? &members->at[i]
                       : NULL;
    return NULL;
}

/* The compiler's field for the property Total has no name in the source, and is known as _Total. */
static bool add_underscored(struct readable_members *members, uint32_t field, const char *name)
{
    struct writer text = {0};
    writer_format(&text, "_%s", name);
    bool added = !text.failed && add(members, field, (const char *)text.data, text.size);
    writer_free(&text);
    return added;
}

static void swap_with_last(struct readable_members *members, struct readable_member *member)
{
    struct readable_member former = *member;
    *member = members->at[members->count - 1];
    members->at[members->count - 1] = former;
}

/* `field` is the one that the getter always returns, or 0. */
static bool add_property(const struct metadata *md, struct readable_members *members,
                         uint32_t field, const char *name, uint16_t getter_flags)
{
    struct readable_member *namesake = find_name(members, name);
    if (namesake && namesake->field == field) {
        namesake->is_property = true;
        return true;
    }
    /* As with `get => field ?? ""`. */
    if (namesake) {
        if (!add_underscored(members, namesake->field, name))
            return false;
        swap_with_last(members, namesake);
        free(members->at[--members->count].name);
    }
    if (!field)
        return true;
    bool is_public = (getter_flags & MEMBER_ACCESS_MASK) == MEMBER_ACCESS_PUBLIC;
    struct readable_member *shown = is_public ? find_unrenamed(md, members, field) : NULL;
    if (!add(members, field, name, strlen(name)))
        return false;
    members->at[members->count - 1].is_property = true;
    if (shown)
        swap_with_last(members, shown);
    return true;
}

static uint32_t returned_field(const struct metadata *md, uint32_t type, uint32_t getter,
                               struct reader body)
{
    struct getter_code code;
    return getter_read(md, getter, body, &code) && getter_is_alias(&code) &&
                   code.steps[0].read.action == GETTER_READ_FIELD
               ? field_definition(md, type, code.steps[0].read.token)
               : 0;
}

bool members_read(const struct metadata *md, uint32_t type, members_body_function *body,
                  const void *context, struct readable_members *out)
{
    struct token_range fields = metadata_fields(md, type);
    struct token_range properties = metadata_properties(md, type);
    size_t most = fields.end - fields.first + (size_t)(properties.end - properties.first) * 2;
    *out = (struct readable_members){.at = calloc(most + 1, sizeof *out->at)};
    if (!out->at)
        return false;

    for (uint32_t token = fields.first; token < fields.end; token++) {
        struct field_row field;
        if (metadata_field(md, token, &field) && !(field.flags & MEMBER_FLAG_STATIC) &&
            !add_field(out, token, field.name))
            return false;
    }
    out->field_count = out->count;

    for (uint32_t token = properties.first; token < properties.end; token++) {
        struct property_row property;
        struct method_row getter;
        if (!metadata_property(md, token, &property) ||
            !metadata_method(md, property.getter, &getter) || getter.rva == 0 ||
            !getter_takes_only_this(md, property.getter))
            continue;
        uint32_t field = returned_field(md, type, property.getter, body(context, property.getter));
        if (!add_property(md, out, field, property.name, getter.flags))
            return false;
    }
    return true;
}

void members_free(struct readable_members *members)
{
    for (uint32_t i = 0; i < members->count; i++)
        free(members->at[i].name);
    free(members->at);
    *members = (struct readable_members){0};
}

static bool ends_with(const char *name, const char *last_part)
{
    const char *dot = strrchr(name, '.');
    return strcmp(dot ? dot + 1 : name, last_part) == 0;
}

bool members_declare_method(const struct metadata *md, uint32_t type, const char *name)
{
    struct token_range methods = metadata_methods(md, type);
    struct method_row row;
    for (uint32_t method = methods.first; method < methods.end; method++)
        if (metadata_method(md, method, &row) && !(row.flags & MEMBER_FLAG_STATIC) &&
            ends_with(row.name, name))
            return true;
    return false;
}

/* An override with a narrower result takes a new slot, and has an attribute. */
bool members_is_override(const struct metadata *md, uint32_t method)
{
    struct method_row row;
    if (!metadata_method(md, method, &row) || !(row.flags & METHOD_FLAG_VIRTUAL))
        return false;
    return !(row.flags & METHOD_FLAG_NEW_SLOT) ||
           metadata_find_attribute(md, method, COMPILER_SERVICES, "PreserveBaseOverridesAttribute",
                                   NULL);
}

bool members_replace_items(const struct metadata *md, uint32_t type)
{
    return members_declare_method(md, type, "GetEnumerator") ||
           members_is_override(md, metadata_find_method(md, type, "get_Count")) ||
           members_is_override(md, metadata_find_method(md, type, "get_Item"));
}

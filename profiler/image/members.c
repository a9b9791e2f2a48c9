#include "profiler/image/members.h"

#include "profiler/base/unicode.h"
#include "profiler/image/il.h"
#include "profiler/image/signature.h"

#include <stdlib.h>

static bool skip(struct reader *code, const uint8_t *expected, size_t size)
{
    if (code->failed || code->left < size || memcmp(code->next, expected, size) != 0)
        return false;
    return reader_bytes(code, size);
}

/* The operand of the ldfld, if the code is `return this.field` as an optimising or a debug build
 * compiles it. */
static uint32_t returned_field(struct reader code)
{
    static const uint8_t nop[] = {IL_NOP}, load_this[] = {IL_LDARG_0}, load[] = {IL_LDFLD};
    static const uint8_t volatile_prefix[] = {0xfe, 0x13};
    static const uint8_t through_local[] = {IL_STLOC_0, IL_BR_S, 0, IL_LDLOC_0};
    static const uint8_t ret[] = {IL_RET};

    skip(&code, nop, sizeof nop);
    if (!skip(&code, load_this, sizeof load_this))
        return 0;
    skip(&code, volatile_prefix, sizeof volatile_prefix);
    if (!skip(&code, load, sizeof load))
        return 0;
    uint32_t field = reader_u32(&code);
    skip(&code, through_local, sizeof through_local);
    return skip(&code, ret, sizeof ret) && code.left == 0 ? field : 0;
}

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
    members->at[members->count++] = (struct readable_member){copy, field};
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

static bool add_property(const struct metadata *md, struct readable_members *members,
                         uint32_t field, const char *name, bool is_public)
{
    if (find_name(members, name))
        return true;
    struct readable_member *shown = is_public ? find_unrenamed(md, members, field) : NULL;
    if (!add(members, field, name, strlen(name)))
        return false;
    if (shown) {
        struct readable_member former = *shown;
        *shown = members->at[members->count - 1];
        members->at[members->count - 1] = former;
    }
    return true;
}

static bool is_instance_getter(const struct metadata *md, uint32_t method, struct method_row *row)
{
    struct method_signature signature;
    return metadata_method(md, method, row) && row->rva != 0 &&
           signature_method(row->signature, &signature) && signature.has_this &&
           signature.params.count == 0;
}

/* These getters create the collection on first use, but people know it by no other name. */
static uint32_t lazy_headers_field(const struct metadata *md, uint32_t type, const char *property)
{
    struct type_row row;
    if (strcmp(property, "Headers") != 0 || !metadata_type(md, type, &row) ||
        strcmp(row.namespace_name, "System.Net.Http") != 0)
        return 0;
    return metadata_find_field(md, type, "_headers");
}

bool members_read(const struct metadata *md, uint32_t type, members_body_function *body,
                  const void *context, struct readable_members *out)
{
    struct token_range fields = metadata_fields(md, type);
    struct token_range properties = metadata_properties(md, type);
    size_t most = (size_t)(fields.end - fields.first) + (properties.end - properties.first);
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
            !is_instance_getter(md, property.getter, &getter))
            continue;
        uint32_t operand = returned_field(il_code_of(body(context, property.getter)));
        uint32_t field = operand ? field_definition(md, type, operand)
                                 : lazy_headers_field(md, type, property.name);
        bool is_public = (getter.flags & MEMBER_ACCESS_MASK) == MEMBER_ACCESS_PUBLIC;
        if (field && !add_property(md, out, field, property.name, is_public))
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

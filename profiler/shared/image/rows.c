#include "profiler/shared/image/rows.h"

#include "profiler/shared/base/hash.h"
#include "profiler/shared/image/signature.h"
#include "profiler/shared/image/type_index.h"

enum {
    ATTRIBUTE_PROLOG = 1,
    SEMANTICS_SETTER = 0x1,
    SEMANTICS_GETTER = 0x2,
};

/* The token if it is a row of `table`, else 0, whose cells are all empty. */
static uint32_t within(const struct metadata *md, uint32_t token, enum table table)
{
    return token_table(token) == table && metadata_has(md, token) ? token : 0;
}

static uint32_t first_of(struct token_range range)
{
    return range.first < range.end ? range.first : 0;
}

const uint8_t *metadata_mvid(const struct metadata *md)
{
    return metadata_cell_guid(md, token_of(TABLE_MODULE, 1), COL_MODULE_MVID);
}

/* Assembly and AssemblyRef have these columns in the same order. */
static bool read_assembly(const struct metadata *md, uint32_t token, enum column version,
                          struct assembly_row *out)
{
    for (unsigned i = 0; i < COUNT_OF(out->version); i++)
        out->version[i] = metadata_cell(md, token, version + i);
    out->flags = metadata_cell(md, token, version + COL_ASSEMBLY_REF_FLAGS);
    out->public_key = metadata_cell_blob(md, token, version + COL_ASSEMBLY_REF_PUBLIC_KEY);
    out->name = metadata_cell_string(md, token, version + COL_ASSEMBLY_REF_NAME);
    return metadata_has(md, token);
}

bool metadata_assembly(const struct metadata *md, struct assembly_row *out)
{
    return read_assembly(md, token_of(TABLE_ASSEMBLY, 1), COL_ASSEMBLY_VERSION, out);
}

bool metadata_assembly_ref(const struct metadata *md, uint32_t token, struct assembly_row *out)
{
    return read_assembly(md, within(md, token, TABLE_ASSEMBLY_REF), COL_ASSEMBLY_REF_VERSION, out);
}

const char *metadata_name(const struct metadata *md, uint32_t token)
{
    switch (token_table(token)) {
    case TABLE_TYPE_REF:
    case TABLE_TYPE_DEF:
    case TABLE_FIELD:
    case TABLE_MEMBER_REF:
    case TABLE_PROPERTY:
        return metadata_cell_string(md, token, COL_TYPE_DEF_NAME); /* the same in all of them */
    case TABLE_EXPORTED_TYPE:
    case TABLE_PARAM:
        return metadata_cell_string(md, token, COL_PARAM_NAME);
    case TABLE_METHOD_DEF:
    case TABLE_GENERIC_PARAM:
        return metadata_cell_string(md, token, COL_METHOD_NAME);
    case TABLE_ASSEMBLY_REF:
        return metadata_cell_string(md, token, COL_ASSEMBLY_REF_NAME);
    default:
        return "";
    }
}

struct reader metadata_signature(const struct metadata *md, uint32_t token)
{
    switch (token_table(token)) {
    case TABLE_METHOD_DEF:
        return metadata_cell_blob(md, token, COL_METHOD_SIGNATURE);
    case TABLE_FIELD:
    case TABLE_MEMBER_REF:
    case TABLE_PROPERTY:
        return metadata_cell_blob(md, token, COL_FIELD_SIGNATURE);
    case TABLE_STAND_ALONE_SIG:
    case TABLE_TYPE_SPEC:
        return metadata_cell_blob(md, token, COL_TYPE_SPEC_SIGNATURE);
    case TABLE_METHOD_SPEC:
        return metadata_cell_blob(md, token, COL_METHOD_SPEC_INSTANTIATION);
    default:
        return (struct reader){.failed = true};
    }
}

static bool is_named_type(const struct metadata *md, uint32_t token)
{
    enum table table = token_table(token);
    return (table == TABLE_TYPE_DEF || table == TABLE_TYPE_REF || table == TABLE_EXPORTED_TYPE) &&
           metadata_has(md, token);
}

static const char *type_namespace(const struct metadata *md, uint32_t token)
{
    bool exported = token_table(token) == TABLE_EXPORTED_TYPE;
    return metadata_cell_string(md, token,
                                exported ? COL_EXPORTED_TYPE_NAMESPACE : COL_TYPE_DEF_NAMESPACE);
}

/* Where a TypeRef or ExportedType says to look: an assembly, a module or its enclosing type. */
static uint32_t type_scope(const struct metadata *md, uint32_t token)
{
    if (token_table(token) == TABLE_TYPE_REF)
        return metadata_cell(md, token, COL_TYPE_REF_SCOPE);
    return metadata_cell(md, within(md, token, TABLE_EXPORTED_TYPE),
                         COL_EXPORTED_TYPE_IMPLEMENTATION);
}

uint32_t metadata_enclosing_type(const struct metadata *md, uint32_t token)
{
    if (token_table(token) != TABLE_TYPE_DEF)
        return within(md, type_scope(md, token), token_table(token));
    uint32_t row = first_of(metadata_find(md, TABLE_NESTED_CLASS, COL_NESTED_CLASS_NESTED, token));
    return metadata_cell(md, row, COL_NESTED_CLASS_ENCLOSING);
}

bool metadata_type(const struct metadata *md, uint32_t token, struct type_row *out)
{
    if (!is_named_type(md, token))
        token = 0;
    uint32_t enclosing = metadata_enclosing_type(md, token);
    *out = (struct type_row){
        .namespace_name = type_namespace(md, token),
        .name = metadata_name(md, token),
        .enclosing = enclosing,
        .flags =
            token_table(token) == TABLE_TYPE_REF ? 0 : metadata_cell(md, token, COL_TYPE_DEF_FLAGS),
        .extends = metadata_cell(md, within(md, token, TABLE_TYPE_DEF), COL_TYPE_DEF_EXTENDS),
        .scope = enclosing ? 0 : type_scope(md, token),
    };
    return token != 0;
}

bool metadata_type_is(const struct metadata *md, uint32_t token, const char *namespace_name,
                      const char *name)
{
    return is_named_type(md, token) && strcmp(metadata_name(md, token), name) == 0 &&
           strcmp(type_namespace(md, token), namespace_name) == 0;
}

uint32_t metadata_generic_definition(const struct metadata *md, uint32_t token)
{
    if (token_table(token) != TABLE_TYPE_SPEC)
        return token;
    struct signature_type type;
    if (!signature_decode_type(metadata_signature(md, token), &type) ||
        token_table(type.token) == TABLE_TYPE_SPEC)
        return 0;
    return type.token;
}

uint32_t metadata_find_type(const struct metadata *md, enum table table, uint32_t enclosing,
                            const char *namespace_name, const char *name)
{
    struct type_candidates candidates =
        type_index_find(md, table, enclosing, type_index_hash(namespace_name, name));
    for (uint32_t token; (token = type_candidates_next(&candidates));)
        if (metadata_type_is(md, token, namespace_name, name) &&
            metadata_enclosing_type(md, token) == enclosing)
            return token;
    return 0;
}

uint32_t metadata_find_same_type(const struct metadata *md, enum table table,
                                 const struct metadata *from, uint32_t token)
{
    uint32_t chain[METADATA_MAX_NESTING];
    size_t depth = 0;
    for (; token != 0; token = metadata_enclosing_type(from, token)) {
        if (depth == COUNT_OF(chain) || !is_named_type(from, token))
            return 0;
        chain[depth++] = token;
    }
    uint32_t found = 0;
    while (depth-- > 0) {
        found = metadata_find_type(md, table, found, type_namespace(from, chain[depth]),
                                   metadata_name(from, chain[depth]));
        if (found == 0)
            break;
    }
    return found;
}

/* Consumes `expected` from a reflected name, in which a backslash escapes the next character. */
static bool consume_reflected(struct reader *text, const char *expected)
{
    for (; *expected; expected++) {
        uint8_t c = reader_u8(text);
        if ((c == '\\' ? reader_u8(text) : c) != (uint8_t)*expected)
            return false;
    }
    return true;
}

/* Consumes the type's own part of a reflected name, if that comes next and comes whole. */
static bool consume_reflected_type(const struct metadata *md, uint32_t type, struct reader *text)
{
    struct reader rest = *text;
    const char *namespace_name = type_namespace(md, type);
    if (*namespace_name && !(consume_reflected(&rest, namespace_name) && reader_u8(&rest) == '.'))
        return false;
    if (!consume_reflected(&rest, metadata_name(md, type)))
        return false;
    if (rest.left > 0 && *rest.next != '+' && *rest.next != ',')
        return false;
    *text = rest;
    return true;
}

static uint32_t hash_reflected_type(struct reader text)
{
    uint32_t hash = HASH_START;
    while (text.left > 0 && *text.next != '+' && *text.next != ',') {
        uint8_t c = reader_u8(&text);
        hash = hash_byte(hash, c == '\\' ? reader_u8(&text) : c);
    }
    return hash;
}

static uint32_t consume_one_of(const struct metadata *md, struct type_candidates candidates,
                               uint32_t enclosing, struct reader *text)
{
    for (uint32_t type; (type = type_candidates_next(&candidates));) {
        struct reader rest = *text;
        if (consume_reflected_type(md, type, &rest) &&
            metadata_enclosing_type(md, type) == enclosing) {
            *text = rest;
            return type;
        }
    }
    return 0;
}

uint32_t metadata_find_reflected_type(const struct metadata *md, const char *name, size_t length)
{
    struct reader text = reader_of(name, length);
    uint32_t enclosing = 0;
    for (int depth = 0; depth < METADATA_MAX_NESTING; depth++) {
        struct type_candidates likely =
            type_index_find(md, TABLE_TYPE_DEF, enclosing, hash_reflected_type(text));
        uint32_t type = consume_one_of(md, likely, enclosing, &text);
        /* The hash is of too little where a compiler has not escaped a comma in a name. */
        if (type == 0 && likely.chains)
            type = consume_one_of(md, type_candidates_all(md, TABLE_TYPE_DEF), enclosing, &text);
        if (type == 0 || reader_u8(&text) != '+')
            return type;
        enclosing = type;
    }
    return 0;
}

struct token_range metadata_fields(const struct metadata *md, uint32_t type)
{
    return metadata_list(md, within(md, type, TABLE_TYPE_DEF), COL_TYPE_DEF_FIELDS);
}

struct token_range metadata_methods(const struct metadata *md, uint32_t type)
{
    return metadata_list(md, within(md, type, TABLE_TYPE_DEF), COL_TYPE_DEF_METHODS);
}

struct token_range metadata_properties(const struct metadata *md, uint32_t type)
{
    /* II.22.35 gives this table no order. */
    struct token_range maps = metadata_all(md, TABLE_PROPERTY_MAP);
    for (uint32_t map = maps.first; map < maps.end; map++)
        if (metadata_cell(md, map, COL_PROPERTY_MAP_PARENT) == type)
            return metadata_list(md, map, COL_PROPERTY_MAP_PROPERTIES);
    return (struct token_range){0, 0};
}

struct token_range metadata_interface_impls(const struct metadata *md, uint32_t type)
{
    return metadata_find(md, TABLE_INTERFACE_IMPL, COL_INTERFACE_IMPL_CLASS, type);
}

struct token_range metadata_method_impls(const struct metadata *md, uint32_t type)
{
    return metadata_find(md, TABLE_METHOD_IMPL, COL_METHOD_IMPL_CLASS, type);
}

uint32_t metadata_owner(const struct metadata *md, uint32_t member)
{
    switch (token_table(member)) {
    case TABLE_METHOD_DEF:
        return metadata_list_owner(md, TABLE_TYPE_DEF, COL_TYPE_DEF_METHODS, member);
    case TABLE_FIELD:
        return metadata_list_owner(md, TABLE_TYPE_DEF, COL_TYPE_DEF_FIELDS, member);
    case TABLE_MEMBER_REF:
        return metadata_cell(md, member, COL_MEMBER_REF_PARENT);
    default:
        return 0;
    }
}

static uint32_t find_named(const struct metadata *md, struct token_range range, const char *name)
{
    for (uint32_t token = range.first; token < range.end; token++)
        if (strcmp(metadata_name(md, token), name) == 0)
            return token;
    return 0;
}

uint32_t metadata_find_method(const struct metadata *md, uint32_t type, const char *name)
{
    return find_named(md, metadata_methods(md, type), name);
}

uint32_t metadata_find_field(const struct metadata *md, uint32_t type, const char *name)
{
    return find_named(md, metadata_fields(md, type), name);
}

bool metadata_method(const struct metadata *md, uint32_t token, struct method_row *out)
{
    token = within(md, token, TABLE_METHOD_DEF);
    *out = (struct method_row){
        .name = metadata_name(md, token),
        .rva = metadata_cell(md, token, COL_METHOD_RVA),
        .flags = metadata_cell(md, token, COL_METHOD_FLAGS),
        .impl_flags = metadata_cell(md, token, COL_METHOD_IMPL_FLAGS),
        .signature = metadata_signature(md, token),
        .params = metadata_list(md, token, COL_METHOD_PARAMS),
    };
    return token != 0;
}

bool metadata_field(const struct metadata *md, uint32_t token, struct field_row *out)
{
    token = within(md, token, TABLE_FIELD);
    *out = (struct field_row){
        .name = metadata_name(md, token),
        .flags = metadata_cell(md, token, COL_FIELD_FLAGS),
        .signature = metadata_signature(md, token),
    };
    return token != 0;
}

bool metadata_param(const struct metadata *md, uint32_t token, struct param_row *out)
{
    token = within(md, token, TABLE_PARAM);
    *out = (struct param_row){
        .name = metadata_name(md, token),
        .flags = metadata_cell(md, token, COL_PARAM_FLAGS),
        .sequence = metadata_cell(md, token, COL_PARAM_SEQUENCE),
    };
    return token != 0;
}

bool metadata_member_ref(const struct metadata *md, uint32_t token, struct member_ref_row *out)
{
    token = within(md, token, TABLE_MEMBER_REF);
    *out = (struct member_ref_row){
        .name = metadata_name(md, token),
        .parent = metadata_owner(md, token),
        .signature = metadata_signature(md, token),
    };
    return token != 0;
}

bool metadata_method_spec(const struct metadata *md, uint32_t token, struct method_spec_row *out)
{
    token = within(md, token, TABLE_METHOD_SPEC);
    *out = (struct method_spec_row){
        .method = metadata_cell(md, token, COL_METHOD_SPEC_METHOD),
        .instantiation = metadata_signature(md, token),
    };
    return token != 0;
}

bool metadata_property(const struct metadata *md, uint32_t token, struct property_row *out)
{
    token = within(md, token, TABLE_PROPERTY);
    *out = (struct property_row){
        .name = metadata_name(md, token),
        .signature = metadata_signature(md, token),
    };
    struct token_range rows =
        metadata_find(md, TABLE_METHOD_SEMANTICS, COL_SEMANTICS_ASSOCIATION, token);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t kind = metadata_cell(md, row, COL_SEMANTICS_KIND);
        if (kind & SEMANTICS_GETTER)
            out->getter = metadata_cell(md, row, COL_SEMANTICS_METHOD);
        else if (kind & SEMANTICS_SETTER)
            out->setter = metadata_cell(md, row, COL_SEMANTICS_METHOD);
    }
    return token != 0;
}

struct token_range metadata_generic_params(const struct metadata *md, uint32_t owner)
{
    return metadata_find(md, TABLE_GENERIC_PARAM, COL_GENERIC_PARAM_OWNER, owner);
}

bool metadata_constant(const struct metadata *md, uint32_t parent, struct constant_row *out)
{
    uint32_t row = first_of(metadata_find(md, TABLE_CONSTANT, COL_CONSTANT_PARENT, parent));
    *out = (struct constant_row){
        .element = metadata_cell(md, row, COL_CONSTANT_TYPE) & 0xff,
        .value = metadata_cell_blob(md, row, COL_CONSTANT_VALUE),
    };
    return row != 0;
}

bool metadata_find_attribute(const struct metadata *md, uint32_t parent, const char *namespace_name,
                             const char *name, struct reader *arguments)
{
    struct token_range rows =
        metadata_find(md, TABLE_CUSTOM_ATTRIBUTE, COL_ATTRIBUTE_PARENT, parent);
    uint32_t found = 0;
    for (uint32_t row = rows.first; row < rows.end && found == 0; row++) {
        uint32_t type = metadata_owner(md, metadata_cell(md, row, COL_ATTRIBUTE_CONSTRUCTOR));
        if (metadata_type_is(md, metadata_generic_definition(md, type), namespace_name, name))
            found = row;
    }
    if (arguments) {
        *arguments = metadata_cell_blob(md, found, COL_ATTRIBUTE_VALUE);
        if (reader_u16(arguments) != ATTRIBUTE_PROLOG)
            arguments->failed = true;
    }
    return found != 0;
}

/* Both of the attribute's constructors put that in the same two bytes. */
bool metadata_is_debug_build(const struct metadata *md)
{
    const uint32_t assembly = 0x20000001;
    struct reader arguments;
    if (!metadata_find_attribute(md, assembly, "System.Diagnostics", "DebuggableAttribute",
                                 &arguments))
        return false;
    bool tracks = reader_u8(&arguments) & 1;
    return tracks && reader_u8(&arguments) != 0;
}

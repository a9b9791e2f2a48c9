#include "profiler/engines/rejit/binding/lineage.h"

#include "profiler/shared/image/signature.h"

enum {
    MAX_ANCESTORS = 64,
    MAX_INTERFACE_DEPTH = 8,
};

/* A type, as seen from the one that the search began with. */
struct ancestor {
    struct definition type;
    struct type_list arguments;   /* in the terms of `child` */
    const struct ancestor *child; /* NULL in the first, whose parameters stand for themselves */
};

static const struct metadata *metadata_of(const struct ancestor *ancestor)
{
    return ancestor->type.assembly->metadata;
}

/* `token` is a base type or an interface of `child`. False if there is no such type. */
static bool ascend(const struct ancestor *child, uint32_t token, struct ancestor *out)
{
    struct signature_type type = {.token = token};
    if (token_row(token) == 0 ||
        (token_table(token) == TABLE_TYPE_SPEC &&
         !signature_decode_type(metadata_signature(metadata_of(child), token), &type)))
        return false;
    *out = (struct ancestor){.arguments = type.arguments, .child = child};
    return assemblies_find_type(child->type.assembly, type.token, &out->type, NULL);
}

/* The type and then its bases. The last may have no metadata. */
static size_t list_ancestors(struct definition type, struct ancestor ancestors[MAX_ANCESTORS])
{
    size_t count = 1;
    ancestors[0] = (struct ancestor){.type = type};
    for (const struct ancestor *last = ancestors; count < MAX_ANCESTORS && last->type.token; last++)
        if (ascend(last, metadata_cell(metadata_of(last), last->type.token, COL_TYPE_DEF_EXTENDS),
                   &ancestors[count]))
            count++;
        else
            break;
    return count;
}

/* A place in a signature, and what its tokens and type parameters mean. */
struct side {
    const struct ancestor *in;
    struct reader bytes;
};

static bool same_token(struct side *a, struct side *b)
{
    uint32_t left = signature_read_token(&a->bytes), right = signature_read_token(&b->bytes);
    struct definition x, y;
    if (strcmp(metadata_name(metadata_of(a->in), left), metadata_name(metadata_of(b->in), right)) !=
        0)
        return false;
    if (token_table(left) == TABLE_TYPE_SPEC && token_table(right) == TABLE_TYPE_SPEC)
        return true;
    return assemblies_find_type(a->in->type.assembly, left, &x, NULL) &&
           assemblies_find_type(b->in->type.assembly, right, &y, NULL) &&
           (!x.token || !y.token || (x.assembly == y.assembly && x.token == y.token));
}

/* Consumes a type parameter that has an argument, and gives that argument. */
static bool substitute(struct side *side, struct side *argument)
{
    if (!side->in->child || side->bytes.left == 0 || side->bytes.next[0] != ELEMENT_VAR)
        return false;
    reader_u8(&side->bytes);
    *argument = (struct side){
        side->in->child, signature_type_at(side->in->arguments, reader_compressed(&side->bytes))};
    return true;
}

static bool same_number(struct side *a, struct side *b, uint32_t *number)
{
    *number = reader_compressed(&a->bytes);
    return *number == reader_compressed(&b->bytes) && !a->bytes.failed && !b->bytes.failed;
}

/* II.23.2.13: the rank, the sizes and the lower bounds. */
static bool same_array_shape(struct side *a, struct side *b)
{
    uint32_t count, number;
    bool same = same_number(a, b, &number);
    for (int list = 0; same && list < 2; list++)
        for (same = same_number(a, b, &count); same && count > 0; count--)
            same = same_number(a, b, &number);
    return same;
}

static bool same_signature(struct side *a, struct side *b, int depth);

static bool same_type(struct side *a, struct side *b, int depth)
{
    struct side argument;
    uint32_t element, count;
    if (depth > SIGNATURE_MAX_DEPTH + MAX_ANCESTORS)
        return false;
    if (substitute(a, &argument))
        return same_type(&argument, b, depth + 1);
    if (substitute(b, &argument))
        return same_type(a, &argument, depth + 1);
    if (!same_number(a, b, &element))
        return false;
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUETYPE:
        return same_token(a, b);
    case ELEMENT_CMOD_REQD:
    case ELEMENT_CMOD_OPT:
        return same_token(a, b) && same_type(a, b, depth + 1);
    case ELEMENT_PTR:
    case ELEMENT_BYREF:
    case ELEMENT_SZARRAY:
        return same_type(a, b, depth + 1);
    case ELEMENT_ARRAY:
        return same_type(a, b, depth + 1) && same_array_shape(a, b);
    case ELEMENT_VAR:
    case ELEMENT_MVAR:
        return same_number(a, b, &count);
    case ELEMENT_FNPTR:
        return same_signature(a, b, depth + 1);
    case ELEMENT_GENERICINST:
        if (!same_type(a, b, depth + 1) || !same_number(a, b, &count))
            return false;
        while (count > 0 && same_type(a, b, depth + 1))
            count--;
        return count == 0;
    default:
        return true;
    }
}

/* Of a method or a field. */
static bool same_signature(struct side *a, struct side *b, int depth)
{
    uint32_t kind, count = 0;
    if (!same_number(a, b, &kind) || (kind & SIGNATURE_GENERIC && !same_number(a, b, &count)) ||
        (kind != SIGNATURE_FIELD && !same_number(a, b, &count)))
        return false;
    for (uint32_t i = 0; i <= count; i++)
        if (!same_type(a, b, depth))
            return false;
    return true;
}

static uint32_t find_declared(const struct ancestor *owner, const char *name, struct side wanted,
                              bool virtual_only)
{
    const struct metadata *md = metadata_of(owner);
    bool is_field = wanted.bytes.left > 0 && wanted.bytes.next[0] == SIGNATURE_FIELD;
    struct token_range members =
        is_field ? metadata_fields(md, owner->type.token) : metadata_methods(md, owner->type.token);
    for (uint32_t member = members.first; member < members.end; member++) {
        if (strcmp(metadata_name(md, member), name) != 0 ||
            (virtual_only && !(metadata_cell(md, member, COL_METHOD_FLAGS) & METHOD_FLAG_VIRTUAL)))
            continue;
        struct side rest = wanted, declared = {owner, metadata_signature(md, member)};
        if (same_signature(&rest, &declared, 0))
            return member;
    }
    return 0;
}

bool lineage_find_member(struct assembly *from, uint32_t reference, struct definition owner,
                         struct definition *out)
{
    const struct ancestor referrer = {.type.assembly = from};
    const struct side wanted = {&referrer, metadata_signature(from->metadata, reference)};
    const char *name = metadata_name(from->metadata, reference);
    struct ancestor ancestors[MAX_ANCESTORS];
    size_t count = list_ancestors(owner, ancestors);
    if (name[0] == '.' || (wanted.bytes.left > 0 && wanted.bytes.next[0] == SIGNATURE_FIELD))
        count = 1; /* Constructors and fields are not looked for in base types. */
    for (const struct ancestor *at = ancestors; at < ancestors + count; at++) {
        *out = (struct definition){at->type.assembly,
                                   at->type.token ? find_declared(at, name, wanted, false) : 0};
        if (out->token || !at->type.token)
            return true;
    }
    return false;
}

/* Whether the type, or an interface of it, says in so many words that it implements such a method.
 * That the declaration exists is checked with the type. */
static bool implements_explicitly(const struct ancestor *type, const char *name, int depth)
{
    const struct metadata *md = metadata_of(type);
    if (!type->type.token)
        return true;
    struct token_range rows = metadata_method_impls(md, type->type.token);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t declaration = metadata_cell(md, row, COL_METHOD_IMPL_DECLARATION);
        if (strcmp(metadata_name(md, declaration), name) == 0)
            return true;
    }
    rows = metadata_interface_impls(md, type->type.token);
    for (uint32_t row = rows.first; depth < MAX_INTERFACE_DEPTH && row < rows.end; row++) {
        struct ancestor interface;
        if (ascend(type, metadata_cell(md, row, COL_INTERFACE_IMPL_INTERFACE), &interface) &&
            implements_explicitly(&interface, name, depth + 1))
            return true;
    }
    return false;
}

/* The classes in which an implementation is looked for. */
struct implementers {
    const struct ancestor *at;
    size_t count;
};

static bool is_implemented(struct implementers classes, const struct ancestor *owner,
                           uint32_t method)
{
    const char *name = metadata_name(metadata_of(owner), method);
    const struct side wanted = {owner, metadata_signature(metadata_of(owner), method)};
    for (const struct ancestor *at = classes.at; at < classes.at + classes.count; at++)
        if (at->type.token && find_declared(at, name, wanted, true))
            return true;
    for (const struct ancestor *at = classes.at; at < classes.at + classes.count; at++)
        if (implements_explicitly(at, name, 0))
            return true;
    return false;
}

static bool lacks_method_of(struct implementers classes, const struct ancestor *owner,
                            struct definition *out)
{
    const struct metadata *md = metadata_of(owner);
    if (owner->type.assembly == classes.at->type.assembly ||
        !(metadata_cell(md, owner->type.token, COL_TYPE_DEF_FLAGS) & TYPE_FLAG_ABSTRACT))
        return false;
    struct token_range methods = metadata_methods(md, owner->type.token);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        *out = (struct definition){owner->type.assembly, method};
        if (metadata_cell(md, method, COL_METHOD_FLAGS) & METHOD_FLAG_ABSTRACT &&
            !is_implemented(classes, owner, method))
            return true;
    }
    return false;
}

static bool lacks_interface_method(struct implementers classes, const struct ancestor *type,
                                   int depth, struct definition *out)
{
    const struct metadata *md = metadata_of(type);
    struct token_range rows = metadata_interface_impls(md, type->type.token);
    for (uint32_t row = rows.first; depth < MAX_INTERFACE_DEPTH && row < rows.end; row++) {
        struct ancestor interface;
        if (!ascend(type, metadata_cell(md, row, COL_INTERFACE_IMPL_INTERFACE), &interface) ||
            !interface.type.token)
            continue;
        /* A compiler lists inherited interfaces too, but knows only of those in its version. */
        if (lacks_method_of(classes, &interface, out) ||
            (interface.type.assembly != classes.at->type.assembly &&
             lacks_interface_method(classes, &interface, depth + 1, out)))
            return true;
    }
    return false;
}

bool lineage_find_unimplemented(struct definition type, struct definition *out)
{
    if (metadata_cell(type.assembly->metadata, type.token, COL_TYPE_DEF_FLAGS) & TYPE_FLAG_ABSTRACT)
        return false;
    struct ancestor ancestors[MAX_ANCESTORS];
    size_t count = list_ancestors(type, ancestors);
    for (size_t i = 0; i < count && ancestors[i].type.token; i++)
        if (lacks_method_of((struct implementers){ancestors, i}, &ancestors[i], out) ||
            lacks_interface_method((struct implementers){ancestors, count}, &ancestors[i], 0, out))
            return true;
    return false;
}

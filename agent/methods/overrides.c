#include "agent/methods/overrides.h"

#include "agent/methods/resolve.h"
#include "agent/methods/signature_key.h"
#include "profiler/shared/base/hash.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/signature.h"

enum {
    MAX_ANCESTORS = 64, /* damaged metadata may hold a cycle */
    MAX_ARGUMENTS_BYTES = 1 << 16,
    NAME_FILTER_BITS = 1 << 16,
};

/* Says for certain that a name is not among those added, which spares resolving most types. */
struct name_filter {
    uint8_t bits[NAME_FILTER_BITS / 8];
};

struct walk {
    struct catalog *catalog;
    enum scan_scope scope;
    struct method_list *methods;
    size_t noted;          /* how many of `methods` the fields below cover */
    bool any_in_framework; /* among those that can be overridden */
    struct name_filter method_names, interface_names;
    struct writer key, other_key;
};

/* A base type or interface as some derived type sees it. */
struct instance {
    struct defined_type type;
    struct writer
        arguments; /* zero-ended, as signature_key.h spells them; none for the type itself */
};

static uint32_t name_bit(const char *name)
{
    return hash_text(HASH_START, name) % NAME_FILTER_BITS;
}

static void filter_add(struct name_filter *filter, const char *name)
{
    uint32_t bit = name_bit(name);
    filter->bits[bit / 8] |= 1u << bit % 8;
}

static bool filter_may_have(const struct name_filter *filter, const char *name)
{
    uint32_t bit = name_bit(name);
    return filter->bits[bit / 8] >> bit % 8 & 1;
}

static uint32_t method_flags(const struct metadata *md, uint32_t method)
{
    return metadata_cell(md, method, COL_METHOD_FLAGS);
}

static bool is_interface(const struct metadata *md, uint32_t type)
{
    return metadata_cell(md, type, COL_TYPE_DEF_FLAGS) & TYPE_FLAG_INTERFACE;
}

/* Takes the methods added since the last call into the filters. Returns whether any of them can be
 * overridden. */
static bool note_new_methods(struct walk *walk)
{
    bool any = false;
    for (; walk->noted < walk->methods->count; walk->noted++) {
        struct method_ref method = walk->methods->at[walk->noted];
        struct catalog_module *module = catalog_find(walk->catalog, method.module_id);
        const struct metadata *md = catalog_metadata(walk->catalog, module, NULL);
        if (!md)
            continue;
        uint32_t flags = method_flags(md, method.token), type = metadata_owner(md, method.token);
        if (!(flags & METHOD_FLAG_VIRTUAL) || flags & METHOD_FLAG_FINAL ||
            metadata_cell(md, type, COL_TYPE_DEF_FLAGS) & TYPE_FLAG_SEALED)
            continue;
        any = true;
        walk->any_in_framework |= module->framework;
        filter_add(&walk->method_names, metadata_name(md, method.token));
        if (is_interface(md, type))
            filter_add(&walk->interface_names, metadata_name(md, type));
    }
    return any;
}

static void set_key(struct writer *key, const struct metadata *md, uint32_t method,
                    struct reader arguments)
{
    key->size = 0;
    signature_key_of_method(key, md, metadata_signature(md, method), arguments);
}

/* The virtual method of `owner` that has this name, and the signature in walk->key. */
static uint32_t find_virtual(struct walk *walk, const struct instance *owner, const char *name)
{
    const struct metadata *md = owner->type.md;
    struct token_range methods = metadata_methods(md, owner->type.token);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        if (!(method_flags(md, method) & METHOD_FLAG_VIRTUAL) ||
            strcmp(metadata_name(md, method), name) != 0)
            continue;
        set_key(&walk->other_key, md, method, writer_contents(&owner->arguments));
        if (strcmp(writer_as_text(&walk->key), writer_as_text(&walk->other_key)) == 0)
            return method;
    }
    return 0;
}

/* Replaces `at` with the type that `token` refers to in at's module. */
static bool follow(struct walk *walk, struct instance *at, uint32_t token)
{
    struct writer arguments = {0};
    struct signature_type spec;
    if (token_table(token) == TABLE_TYPE_SPEC &&
        signature_decode_type(metadata_signature(at->type.md, token), &spec)) {
        for (uint32_t i = 0; i < spec.arguments.count; i++) {
            signature_key_of_type(&arguments, at->type.md,
                                  signature_next_type(&spec.arguments.types),
                                  writer_contents(&at->arguments));
            writer_u8(&arguments, 0);
        }
    }
    writer_free(&at->arguments);
    at->arguments = arguments;
    return arguments.size <= MAX_ARGUMENTS_BYTES &&
           resolve_type(walk->catalog, at->type.module, token, &at->type);
}

static bool go_to_base(struct walk *walk, struct instance *at)
{
    return follow(walk, at, metadata_cell(at->type.md, at->type.token, COL_TYPE_DEF_EXTENDS));
}

/* As find_virtual, in `at` or else the nearest of its bases, where it leaves `at`. */
static uint32_t find_inherited(struct walk *walk, struct instance *at, const char *name)
{
    for (size_t depth = 0; depth < MAX_ANCESTORS; depth++) {
        uint32_t method = find_virtual(walk, at, name);
        if (method != 0 || !go_to_base(walk, at))
            return method;
    }
    return 0;
}

static bool is_selected(const struct walk *walk, const struct catalog_module *module,
                        uint32_t method)
{
    return method_list_has(walk->methods, (struct method_ref){module->id, method});
}

static void add(struct walk *walk, const struct catalog_module *module, uint32_t method)
{
    if (scan_covers(walk->scope, module))
        method_list_add(walk->methods, (struct method_ref){module->id, method});
}

/* ECMA-335 II.10.3.1: by name and signature, unless it asks for a new slot. */
static bool overrides_selected(struct walk *walk, struct catalog_module *module,
                               const struct metadata *md, uint32_t method)
{
    struct instance at = {.type = {module, md, metadata_owner(md, method)}};
    set_key(&walk->key, md, method, writer_contents(&at.arguments));
    bool selected = false;
    for (size_t depth = 0; depth < MAX_ANCESTORS && !selected && go_to_base(walk, &at); depth++) {
        uint32_t overridden = find_inherited(walk, &at, metadata_name(md, method));
        selected = overridden != 0 && is_selected(walk, at.type.module, overridden);
        if (overridden == 0 || method_flags(at.type.md, overridden) & METHOD_FLAG_NEW_SLOT)
            break;
    }
    writer_free(&at.arguments);
    return selected;
}

static void add_overrides(struct walk *walk, struct catalog_module *module,
                          const struct metadata *md)
{
    struct token_range all = metadata_all(md, TABLE_METHOD_DEF);
    for (uint32_t method = all.first; method < all.end; method++)
        if ((method_flags(md, method) & (METHOD_FLAG_VIRTUAL | METHOD_FLAG_NEW_SLOT)) ==
                METHOD_FLAG_VIRTUAL &&
            filter_may_have(&walk->method_names, metadata_name(md, method)) &&
            !is_selected(walk, module, method) && overrides_selected(walk, module, md, method))
            add(walk, module, method);
}

/* The MethodDef that a MethodImpl row names. `owner` gets its type, without arguments. */
static uint32_t declared_method(struct walk *walk, struct catalog_module *module,
                                const struct metadata *md, uint32_t row, struct instance *owner)
{
    uint32_t declaration = metadata_cell(md, row, COL_METHOD_IMPL_DECLARATION);
    *owner = (struct instance){0};
    if (!resolve_type(walk->catalog, module, metadata_owner(md, declaration), &owner->type))
        return 0;
    if (token_table(declaration) == TABLE_METHOD_DEF)
        return declaration;
    set_key(&walk->key, md, declaration, writer_contents(&owner->arguments));
    return find_virtual(walk, owner, metadata_name(md, declaration));
}

/* II.22.27: explicit and static implementations, and overrides with a covariant result. */
static void add_explicit(struct walk *walk, struct catalog_module *module,
                         const struct metadata *md)
{
    struct token_range all = metadata_all(md, TABLE_METHOD_IMPL);
    for (uint32_t row = all.first; row < all.end; row++) {
        uint32_t body = metadata_cell(md, row, COL_METHOD_IMPL_BODY);
        const char *name = metadata_name(md, metadata_cell(md, row, COL_METHOD_IMPL_DECLARATION));
        if (token_table(body) != TABLE_METHOD_DEF || !filter_may_have(&walk->method_names, name) ||
            is_selected(walk, module, body) || match_is_scaffolding(md, body))
            continue;
        struct instance owner;
        uint32_t declared = declared_method(walk, module, md, row, &owner);
        if (declared != 0 && is_selected(walk, owner.type.module, declared))
            add(walk, module, body);
    }
}

/* Whether `type` has a MethodImpl row for this method of the interface that `reference` names. */
static bool implements_explicitly(struct walk *walk, struct defined_type type, uint32_t reference,
                                  const struct metadata *interface_md, uint32_t method)
{
    struct token_range rows = metadata_method_impls(type.md, type.token);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t declaration = metadata_cell(type.md, row, COL_METHOD_IMPL_DECLARATION);
        struct instance owner;
        if (metadata_owner(type.md, declaration) == reference &&
            strcmp(metadata_name(type.md, declaration), metadata_name(interface_md, method)) == 0 &&
            declared_method(walk, type.module, type.md, row, &owner) == method)
            return true;
    }
    return false;
}

/* II.12.2: a public virtual method of the same name and signature, perhaps an inherited one. */
static void add_implicit(struct walk *walk, struct defined_type type, uint32_t reference)
{
    struct instance interface = {.type = type};
    struct token_range methods = {0, 0};
    if (follow(walk, &interface, reference))
        methods = metadata_methods(interface.type.md, interface.type.token);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        const struct metadata *md = interface.type.md;
        if (!is_selected(walk, interface.type.module, method) ||
            !(method_flags(md, method) & METHOD_FLAG_VIRTUAL) ||
            implements_explicitly(walk, type, reference, md, method))
            continue;
        set_key(&walk->key, md, method, writer_contents(&interface.arguments));
        struct instance at = {.type = type};
        uint32_t found = find_inherited(walk, &at, metadata_name(md, method));
        if (found != 0 &&
            (method_flags(at.type.md, found) & MEMBER_ACCESS_MASK) == MEMBER_ACCESS_PUBLIC &&
            !match_is_scaffolding(at.type.md, found))
            add(walk, at.type.module, found);
        writer_free(&at.arguments);
    }
    writer_free(&interface.arguments);
}

/* Compilers list on a class all the interfaces that its own interfaces inherit. */
static void add_implementations(struct walk *walk, struct catalog_module *module,
                                const struct metadata *md)
{
    struct token_range all = metadata_all(md, TABLE_INTERFACE_IMPL);
    for (uint32_t row = all.first; row < all.end; row++) {
        uint32_t type = metadata_cell(md, row, COL_INTERFACE_IMPL_CLASS);
        uint32_t reference = metadata_cell(md, row, COL_INTERFACE_IMPL_INTERFACE);
        const char *name = metadata_name(md, metadata_generic_definition(md, reference));
        if (!is_interface(md, type) && filter_may_have(&walk->interface_names, name))
            add_implicit(walk, (struct defined_type){module, md, type}, reference);
    }
}

void overrides_add(struct catalog *catalog, enum scan_scope scope, struct method_list *methods)
{
    struct walk walk = {.catalog = catalog, .scope = scope, .methods = methods};
    for (bool first = true; note_new_methods(&walk); first = false) {
        for (size_t i = 0; i < catalog_count(catalog); i++) {
            struct catalog_module *module = catalog_at(catalog, i);
            /* The framework derives from nothing of the app's. */
            bool wanted =
                scan_covers(scope, module) && (!module->framework || walk.any_in_framework);
            const struct metadata *md = wanted ? catalog_metadata(catalog, module, NULL) : NULL;
            if (!md)
                continue;
            if (first)
                add_implementations(&walk, module, md);
            add_explicit(&walk, module, md);
            add_overrides(&walk, module, md);
            if (module->framework && !module->core_library) /* which nearly every type needs */
                catalog_trim_module(module);
        }
    }
    methods->failed |= walk.key.failed || walk.other_key.failed;
    writer_free(&walk.key);
    writer_free(&walk.other_key);
}

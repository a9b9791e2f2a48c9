#include "agent/methods/resolve.h"

#include "agent/methods/framework.h"
#include "agent/methods/signature_key.h"
#include "profiler/shared/image/rows.h"

enum {
    MAX_FORWARDS = 16 /* damaged assemblies may forward in a circle */
};

static uint32_t outermost_type(const struct metadata *md, uint32_t token)
{
    for (size_t depth = 0; depth < METADATA_MAX_NESTING && metadata_enclosing_type(md, token);
         depth++)
        token = metadata_enclosing_type(md, token);
    return token;
}

/* Where a TypeRef or ExportedType says to look: usually an AssemblyRef. */
static uint32_t outermost_scope(const struct metadata *md, uint32_t token)
{
    struct type_row row;
    metadata_type(md, outermost_type(md, token), &row);
    return row.scope;
}

static bool find_in(struct catalog *catalog, struct catalog_module *module,
                    const struct metadata *from, uint32_t token, struct defined_type *out)
{
    const struct metadata *md = catalog_metadata(catalog, module, NULL);
    uint32_t found = md ? metadata_find_same_type(md, TABLE_TYPE_DEF, from, token) : 0;
    *out = (struct defined_type){module, md, found};
    return found != 0;
}

/* The runtime loads a facade only when it has to, so precompiled code can be using a type whose
 * facade is not loaded. Most of what facades forward to is in the core library. */
static bool find_in_core_library(struct catalog *catalog, const struct metadata *from,
                                 uint32_t token, struct defined_type *out)
{
    struct catalog_module *core = catalog_core_library(catalog);
    return core && find_in(catalog, core, from, token, out);
}

bool resolve_type(struct catalog *catalog, struct catalog_module *from, uint32_t token,
                  struct defined_type *out)
{
    const struct metadata *origin = catalog_metadata(catalog, from, NULL);
    token = origin ? metadata_generic_definition(origin, token) : 0;
    *out = (struct defined_type){from, origin, token};
    if (token_table(token) != TABLE_TYPE_REF)
        return token_table(token) == TABLE_TYPE_DEF && metadata_has(origin, token);

    const struct metadata *md = origin;
    uint32_t scope = outermost_scope(origin, token);
    if (token_table(scope) != TABLE_ASSEMBLY_REF)
        return find_in(catalog, from, origin, token, out);
    for (size_t i = 0; i < MAX_FORWARDS && token_table(scope) == TABLE_ASSEMBLY_REF; i++) {
        const char *assembly = metadata_name(md, scope);
        struct catalog_module *module = catalog_find_named(catalog, assembly);
        if (!module)
            return framework_has_assembly(assembly) &&
                   find_in_core_library(catalog, origin, token, out);
        if (find_in(catalog, module, origin, token, out))
            return true;
        md = out->md;
        if (!md)
            return false;
        scope = outermost_scope(md, metadata_find_same_type(md, TABLE_EXPORTED_TYPE, origin,
                                                            outermost_type(origin, token)));
    }
    return false;
}

/* Compilers name the type that declares the method, never one that inherits it. */
bool resolve_method(struct catalog *catalog, struct catalog_module *from, uint32_t token,
                    struct method_ref *out)
{
    const struct metadata *md = catalog_metadata(catalog, from, NULL);
    *out = (struct method_ref){from->id, token};
    if (!md || token_table(token) != TABLE_MEMBER_REF)
        return md && token_table(token) == TABLE_METHOD_DEF && metadata_has(md, token);
    struct defined_type type;
    if (!resolve_type(catalog, from, metadata_owner(md, token), &type))
        return false;

    struct writer wanted = {0}, key = {0};
    signature_key_of_method(&wanted, md, metadata_signature(md, token), (struct reader){0});
    *out = (struct method_ref){type.module->id, 0};
    struct token_range methods = metadata_methods(type.md, type.token);
    for (uint32_t method = methods.first; method < methods.end && out->token == 0; method++) {
        if (strcmp(metadata_name(type.md, method), metadata_name(md, token)) != 0)
            continue;
        writer_rewind(&key, 0);
        signature_key_of_method(&key, type.md, metadata_signature(type.md, method),
                                (struct reader){0});
        if (!key.failed && strcmp(writer_as_text(&key), writer_as_text(&wanted)) == 0)
            out->token = method;
    }
    writer_free(&wanted);
    writer_free(&key);
    return out->token != 0;
}

#include "profiler/runtime/types/type_refs.h"

#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/shared/image/names.h"

#include <strings.h>

enum {
    MAX_FORWARDS = 16
};

/* For a nested type, that of the outermost one. */
static uint32_t scope_of(const struct metadata *md, uint32_t token)
{
    struct type_row row;
    for (int i = 0; metadata_type(md, token, &row) && row.enclosing && i < METADATA_MAX_NESTING;
         i++)
        token = row.enclosing;
    return row.scope;
}

/* Which load context a reference was bound in is not in the profiling interface, so this reads the
 * runtime's own note. The answer is only ever compared with the ids of modules that we know. */
static runtime_module_id bound_module(const struct module *from, uint32_t assembly_ref)
{
    uintptr_t table = 0, bound = 0;
    uint32_t count = 0, row = token_row(assembly_ref);
    bool read = peek(from->runtime_id + MODULE_BOUND_ASSEMBLIES_OFFSET, &table, sizeof table) &&
                peek(from->runtime_id + MODULE_BOUND_ASSEMBLY_COUNT_OFFSET, &count, sizeof count) &&
                row < count && peek(table + row * sizeof bound, &bound, sizeof bound);
    return read ? bound : 0;
}

static bool is_same_build(const struct module *a, const struct module *b)
{
    return memcmp(metadata_mvid(a->metadata), metadata_mvid(b->metadata), METADATA_GUID_BYTES) == 0;
}

/* Precompiled code can use a type of CoreLib without the facade that it names being loaded. */
static bool may_be_facade(const char *name)
{
    return starts_with(name, "System.") || strcmp(name, "netstandard") == 0 ||
           strcmp(name, "mscorlib") == 0;
}

static const struct module *find_listed(const struct module *from, uint32_t assembly_ref,
                                        bool *ambiguous)
{
    const char *name = metadata_name(from->metadata, assembly_ref);
    runtime_module_id bound = bound_module(from, assembly_ref);
    const struct module *known = modules_known(bound), *found = NULL;
    if (known && strcasecmp(known->name, name) == 0) { /* which spares listing them all */
        *ambiguous = false;
        return known;
    }
    for (const struct module *module = modules_refresh(); module; module = module->next) {
        if (strcasecmp(module->name, name) != 0)
            continue;
        if (module->runtime_id == bound) {
            *ambiguous = false;
            return module;
        }
        *ambiguous |= found && !is_same_build(found, module);
        if (!found)
            found = module;
    }
    return *ambiguous ? NULL : found;
}

static const struct module *find_assembly(const struct module *from, uint32_t assembly_ref,
                                          bool *ambiguous)
{
    modules_lock();
    const struct module *found = find_listed(from, assembly_ref, ambiguous);
    modules_unlock();
    return found;
}

static bool fail(struct writer *why, const char *assembly, const char *what)
{
    writer_text(why, "the assembly ");
    names_text(why, assembly, strlen(assembly));
    writer_text(why, what);
    return false;
}

bool type_ref_follow(const struct module **module, uint32_t *token, struct writer *why)
{
    if (token_table(*token) == TABLE_TYPE_DEF)
        return true;
    const struct metadata *origin = (*module)->metadata;
    const struct module *at = *module;
    const char *name = at->name;
    uint32_t link = *token;
    bool ambiguous = false, loaded = true;
    for (int i = 0; link && i < MAX_FORWARDS; i++) {
        uint32_t scope = scope_of(at->metadata, link);
        if (token_table(scope) == TABLE_ASSEMBLY_REF) {
            name = metadata_name(at->metadata, scope);
            at = find_assembly(at, scope, &ambiguous);
            loaded = at;
        }
        if (ambiguous)
            return fail(why, name,
                        " is loaded in several versions, and it is unclear which applies");
        if (!at && !may_be_facade(name))
            break;
        at = at ? at : modules_core();
        uint32_t definition = metadata_find_same_type(at->metadata, TABLE_TYPE_DEF, origin, *token);
        if (definition) {
            *module = at;
            *token = definition;
            return true;
        }
        link = metadata_find_same_type(at->metadata, TABLE_EXPORTED_TYPE, origin, *token);
    }
    return fail(why, name, loaded ? " does not define its type" : " is not loaded");
}

#include "agent/methods/module_list.h"

#include "profiler/shared/image/rows.h"

static json_t *describe(struct catalog *catalog, struct catalog_module *module)
{
    const struct metadata *md = catalog_metadata(catalog, module, NULL);
    struct assembly_row row;
    json_t *version = md && metadata_assembly(md, &row)
                          ? json_sprintf("%u.%u.%u.%u", row.version[0], row.version[1],
                                         row.version[2], row.version[3])
                          : NULL;
    struct error why;
    bool symbols = catalog_pdb(catalog, module, &why) != NULL;
    catalog_trim_module(module);
    return json_pack("{s:s, s:o*, s:b, s:b, s:s*}", "name", module->name, "version", version,
                     "framework", module->framework, "symbols", symbols, "reason",
                     symbols ? NULL : why.detail);
}

static bool add_modules(json_t *list, struct catalog *catalog, bool framework)
{
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        struct catalog_module *module = catalog_at(catalog, i);
        if (module->framework == framework &&
            json_array_append_new(list, describe(catalog, module)) != 0)
            return false;
    }
    return true;
}

json_t *module_list_describe(struct catalog *catalog, struct error *err)
{
    if (!catalog_refresh(catalog, err))
        return NULL;
    json_t *result = json_pack("{s:[]}", "modules");
    json_t *list = json_object_get(result, "modules");
    if (list && add_modules(list, catalog, false) && add_modules(list, catalog, true))
        return result;
    json_decref(result);
    error_out_of_memory(err);
    return NULL;
}

#include "agent/methods/call_search.h"

#include "agent/methods/call_sites.h"
#include "agent/methods/overrides.h"
#include "agent/methods/resolve.h"
#include "profiler/shared/image/source_name.h"

#include <stdio.h>

enum {
    MAX_METHODS_READ = 50000
};

struct search {
    struct catalog *catalog;
    struct method_ref callee;
    char name[256];               /* without an interface's */
    struct method_list ruled_out; /* virtual methods that the callee does not override */
    size_t read_count;
};

static bool is_callee(struct search *search, struct catalog_module *module, struct call_site site)
{
    struct method_ref declared;
    if (!resolve_method(search->catalog, module, site.token, &declared) ||
        method_list_has(&search->ruled_out, declared))
        return false;
    struct method_list targets = {0};
    method_list_add(&targets, declared);
    /* A call of the framework's GetEnumerator says little about whose runs. */
    if (site.is_virtual && !catalog_find(search->catalog, declared.module_id)->framework)
        overrides_add(search->catalog, SCAN_OWN_CODE, &targets);
    bool is = method_list_has(&targets, search->callee);
    if (!is && site.is_virtual)
        method_list_add(&search->ruled_out, declared);
    method_list_free(&targets);
    return is;
}

static bool calls(struct search *search, struct catalog_module *module, const struct metadata *md,
                  uint32_t method)
{
    struct writer sites = {0};
    call_sites_list(search->catalog, (struct method_ref){module->id, method}, &sites);
    bool found = false;
    for (struct reader list = writer_contents(&sites); list.left > 0 && !list.failed && !found;) {
        struct call_site site;
        reader_copy(&list, &site, sizeof site);
        found =
            strcmp(source_name_of_member(metadata_name(md, site.token)).text, search->name) == 0 &&
            is_callee(search, module, site);
    }
    writer_free(&sites);
    return found;
}

static void search_module(struct search *search, struct catalog_module *module,
                          struct method_list *callers)
{
    const struct metadata *md =
        module->framework ? NULL : catalog_metadata(search->catalog, module, NULL);
    struct reader names = md ? metadata_strings(md) : (struct reader){0};
    if (names.left == 0 || !memmem(names.next, names.left, search->name, strlen(search->name) + 1))
        return;
    struct token_range all = metadata_all(md, TABLE_METHOD_DEF);
    for (uint32_t method = all.first; method < all.end && search->read_count++ < MAX_METHODS_READ;
         method++) {
        if (!calls(search, module, md, method))
            continue;
        struct source_name source;
        source_name_of(md, method, &source);
        method_list_add(callers, (struct method_ref){module->id, source.method});
    }
}

void call_search_callers(struct catalog *catalog, struct method_ref callee,
                         struct method_list *callers)
{
    const struct metadata *md = catalog_metadata_of(catalog, callee);
    if (!md)
        return;
    struct search search = {.catalog = catalog, .callee = callee};
    snprintf(search.name, sizeof search.name, "%s",
             source_name_of_member(metadata_name(md, callee.token)).text);
    search_module(&search, catalog_find(catalog, callee.module_id), callers);
    for (size_t i = 0; i < catalog_count(catalog); i++)
        if (catalog_at(catalog, i)->id != callee.module_id)
            search_module(&search, catalog_at(catalog, i), callers);
    method_list_free(&search.ruled_out);
}

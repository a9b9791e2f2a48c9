#include "agent/methods/pending_search.h"

#include <stdlib.h>

bool pending_search_open(struct pending_search *search, size_t pattern_count, struct error *err)
{
    *search =
        (struct pending_search){.patterns = calloc(pattern_count + 1, sizeof *search->patterns)};
    search->count = search->patterns ? pattern_count : 0;
    return search->patterns || error_out_of_memory(err);
}

void pending_search_free(struct pending_search *search)
{
    for (size_t i = 0; i < search->count; i++)
        method_list_free(&search->patterns[i].named);
    free(search->patterns);
    method_list_free(&search->taken);
    *search = (struct pending_search){0};
}

bool pending_search_advance(struct pending_search *search, struct catalog *catalog,
                            struct error *err)
{
    search->after_module_id = search->last_module_id;
    search->has_new_own_code = false;
    if (!catalog_refresh(catalog, err))
        return false;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_module *module = catalog_at(catalog, i);
        search->has_new_own_code |= module->id > search->after_module_id && !module->framework;
        search->last_module_id = MAX_OF(search->last_module_id, module->id);
    }
    return true;
}

bool pending_search_finds_nothing(struct error *err)
{
    return error_set(err, ERR_NOT_FOUND, "%s", "");
}

bool pending_search_found_nothing(const struct error *err)
{
    return err->kind == ERR_NOT_FOUND && !*err->detail;
}

#include "agent/methods/search.h"

#include "agent/methods/namesakes.h"
#include "agent/methods/scan.h"
#include "agent/methods/source_lines.h"
#include "agent/methods/spell_pattern.h"
#include "profiler/shared/image/names.h"

struct search {
    struct catalog *catalog;
    const char *query;
    size_t limit;
    struct method_list found; /* one more than `limit` shows that there are more */
    struct writer text;
};

static bool is_full(const struct search *search)
{
    return search->found.count > search->limit;
}

static const char *name_of(struct search *search, const struct metadata *md, uint32_t method)
{
    search->text.size = 0;
    names_method(&search->text, md, method);
    return writer_as_text(&search->text);
}

static void add_by_substring(struct search *search, enum scan_scope scope)
{
    for (size_t i = 0; i < catalog_count(search->catalog) && !is_full(search); i++) {
        struct catalog_module *module = catalog_at(search->catalog, i);
        const struct metadata *md =
            scan_covers(scope, module) ? catalog_metadata(search->catalog, module, NULL) : NULL;
        if (!md)
            continue;
        struct token_range all = metadata_all(md, TABLE_METHOD_DEF);
        for (uint32_t method = all.first; method < all.end && !is_full(search); method++)
            if (!match_is_scaffolding(md, method) &&
                strcasestr(name_of(search, md, method), search->query))
                method_list_add(&search->found, (struct method_ref){module->id, method});
        catalog_trim_module(module);
    }
}

static void add_scanned(struct search *search, const struct scan *scan, enum scan_scope scope)
{
    for (size_t i = 0; i < scan->found.count && !is_full(search); i++)
        if (scan_covers(scope, catalog_find(search->catalog, scan->found.at[i].module_id)))
            method_list_add(&search->found, scan->found.at[i]);
    search->found.failed |= scan->found.failed;
}

/* Within the app's own code and then the framework, what the query names comes before what merely
 * contains it. */
static bool find(struct search *search, struct error *err)
{
    static const enum scan_scope scopes[] = {SCAN_OWN_CODE, SCAN_FRAMEWORK | SCAN_CORE_LIBRARY};
    struct pattern pattern;
    struct scan scan = {.catalog = search->catalog, .pattern = &pattern};
    bool parsed = pattern_parse(search->query, &pattern, err);
    bool too_long = strlen(search->query) > PATTERN_MAX_BYTES;
    if (parsed && !pattern.file.text)
        scan_by_preference(&scan);
    else if (parsed && !source_lines_find(search->catalog, &pattern, &scan.found, err))
        method_list_free(&scan.found); /* a search that finds nothing has not failed */
    bool plain = !parsed || (!pattern.wildcard && !pattern.assembly.text && !pattern.file.text &&
                             !pattern.parameters.text);
    for (size_t i = 0; i < (*search->query ? COUNT_OF(scopes) : 1) && !too_long; i++) {
        add_scanned(search, &scan, scopes[i]);
        if (plain)
            add_by_substring(search, scopes[i]);
    }
    scan_free(&scan);
    pattern_free(&pattern);
    return !too_long;
}

/* Returns the line, or 0 with no file. */
static uint32_t write_file(struct writer *out, struct search *search, struct catalog_module *module,
                           const struct metadata *md, uint32_t method)
{
    struct error ignored;
    const struct pdb *pdb = catalog_pdb(search->catalog, module, &ignored);
    struct sequence_point point;
    if (!pdb || !source_lines_first(pdb, md, method, &point))
        return 0;
    pdb_write_document(out, pdb, point.document);
    return point.line;
}

static json_t *describe(struct search *search, struct catalog_module *module,
                        const struct metadata *md, uint32_t method, const struct namesakes *all)
{
    struct writer signature = {0}, pattern = {0}, file = {0};
    struct reader namesakes = namesakes_of(all, name_of(search, md, method));
    spell_pattern(&pattern, module->name, md, method, (const void *)namesakes.next,
                  namesakes.left / sizeof(uint32_t));
    names_signature(&signature, md, method);
    uint32_t line = write_file(&file, search, module, md, method);
    json_t *entry =
        json_pack("{s:s, s:s, s:s, s:s*, s:o*, s:s}", "method", name_of(search, md, method),
                  "signature", writer_as_text(&signature), "module", module->name, "file",
                  line > 0 ? writer_as_text(&file) : NULL, "line",
                  line > 0 ? json_integer(line) : NULL, "pattern", writer_as_text(&pattern));
    search->found.failed |= signature.failed || pattern.failed || file.failed;
    writer_free(&signature);
    writer_free(&pattern);
    writer_free(&file);
    return entry;
}

/* The methods are all of one module. */
static void describe_run(struct search *search, const struct method_ref *run, size_t count,
                         json_t *list)
{
    struct catalog_module *module = catalog_find(search->catalog, run->module_id);
    const struct metadata *md = catalog_metadata(search->catalog, module, NULL);
    if (!md)
        return;
    struct namesakes namesakes;
    bool whole = namesakes_find(md, run, count, &namesakes);
    for (size_t i = 0; whole && i < count; i++)
        whole = json_array_append_new(list,
                                      describe(search, module, md, run[i].token, &namesakes)) == 0;
    search->found.failed |= !whole;
    namesakes_free(&namesakes);
}

static json_t *describe_all(struct search *search)
{
    json_t *methods = json_array();
    const struct method_ref *found = search->found.at;
    size_t count = MIN_OF(search->found.count, search->limit);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && found[end].module_id == found[start].module_id)
            end++;
        describe_run(search, found + start, end - start, methods);
    }
    if (search->found.failed || search->text.failed) {
        json_decref(methods);
        return NULL;
    }
    return json_pack("{s:o, s:b}", "methods", methods, "truncated", is_full(search));
}

json_t *search_methods(struct catalog *catalog, const char *query, size_t limit, struct error *err)
{
    struct search search = {.catalog = catalog, .query = query, .limit = limit};
    json_t *result = NULL;
    if (catalog_refresh(catalog, err) && find(&search, err) && !(result = describe_all(&search)))
        error_out_of_memory(err);
    method_list_free(&search.found);
    writer_free(&search.text);
    return result;
}

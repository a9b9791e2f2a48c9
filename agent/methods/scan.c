#include "agent/methods/scan.h"

#include "agent/methods/method_index.h"
#include "profiler/shared/image/names.h"

#include <strings.h>

bool scan_covers(enum scan_scope scope, const struct catalog_module *module)
{
    return scope & (module->core_library ? SCAN_CORE_LIBRARY
                    : module->framework  ? SCAN_FRAMEWORK
                                         : SCAN_OWN_CODE);
}

static void add_found(struct scan *scan, const struct metadata *md, struct method_ref method)
{
    struct source_name source;
    source_name_of(md, method.token, &source);
    if (source.role == ROLE_BODY)
        method.token = source.method;
    method_list_add(&scan->found, method);
}

/* `ordinal` counts the module's matches that have the best score so far. */
static void try_method(struct scan *scan, struct matcher *matcher, const struct metadata *md,
                       struct method_ref method, uint32_t *ordinal)
{
    unsigned score = match_method(matcher, md, method.token);
    if (score == 0 || score < scan->score)
        return;
    if (score > scan->score) {
        method_list_free(&scan->found);
        scan->score = score;
        *ordinal = 0;
    }
    if (++*ordinal != scan->pattern->ordinal && scan->pattern->ordinal != 0)
        return;
    add_found(scan, md, method);
}

/* Returns whether the module has one of the closest matches so far. */
static bool scan_module(struct scan *scan, struct matcher *matcher, struct catalog_module *module)
{
    const struct metadata *md = catalog_metadata(scan->catalog, module, &scan->unreadable);
    if (!md)
        return false;
    uint32_t ordinal = 0;
    struct method_candidates likely;
    if (method_index_find(catalog_method_index(module), md, scan->pattern, &likely)) {
        for (; likely.next < likely.end; likely.next++)
            try_method(scan, matcher, md, (struct method_ref){module->id, (uint32_t)*likely.next},
                       &ordinal);
    } else if (match_is_possible(matcher, md)) {
        struct token_range all = metadata_all(md, TABLE_METHOD_DEF);
        for (uint32_t method = all.first; method < all.end; method++)
            try_method(scan, matcher, md, (struct method_ref){module->id, method}, &ordinal);
    }
    return ordinal > 0;
}

void scan_modules(struct scan *scan, enum scan_scope scope, enum match_start start,
                  enum letter_case letter_case)
{
    struct matcher matcher = {scan->pattern, letter_case, start, {0}};
    for (size_t i = 0; i < catalog_count(scan->catalog); i++) {
        struct catalog_module *module = catalog_at(scan->catalog, i);
        if (module->id > scan->after_module_id && scan_covers(scope, module) &&
            pattern_allows_assembly(scan->pattern, module->name) &&
            !scan_module(scan, &matcher, module) && module->framework)
            catalog_trim_module(module);
    }
    scan->found.failed |= matcher.name.failed;
    writer_free(&matcher.name);
}

static bool names_assembly(const struct pattern *pattern)
{
    return pattern->assembly.length > 0 && !span_is(pattern->assembly, "*");
}

/* Whether a wildcard pattern applies to the framework as it does to the app's own code. */
static bool names_framework(const struct pattern *pattern)
{
    return names_assembly(pattern) ||
           strncasecmp(pattern->name.text, "System.", strlen("System.")) == 0 ||
           strncasecmp(pattern->name.text, "Microsoft.", strlen("Microsoft.")) == 0;
}

/* As in HttpClient.Send*, whose first part may be the name of a type. */
static bool starts_with_whole_part(const struct pattern *pattern)
{
    return pattern->name.text[strcspn(pattern->name.text, "*.")] == '.';
}

static void scan_in_case(struct scan *scan, enum letter_case letter_case)
{
    const struct pattern *pattern = scan->pattern;
    scan_modules(scan, SCAN_OWN_CODE, START_AT_ANY_PART, letter_case);
    if (!pattern->wildcard) {
        if (scan->score == 0)
            scan_modules(scan, SCAN_FRAMEWORK | SCAN_CORE_LIBRARY, START_AT_ANY_PART, letter_case);
    } else if (names_framework(pattern)) {
        scan_modules(scan, SCAN_FRAMEWORK,
                     names_assembly(pattern) ? START_AT_ANY_PART : START_AT_NAMESPACE, letter_case);
    } else if (scan->score == 0 && starts_with_whole_part(pattern)) {
        scan_modules(scan, SCAN_FRAMEWORK, START_AT_TYPE, letter_case);
    }
}

static void find_by_token(struct scan *scan)
{
    for (size_t i = 0; i < catalog_count(scan->catalog); i++) {
        struct catalog_module *module = catalog_at(scan->catalog, i);
        const struct metadata *md =
            module->id > scan->after_module_id && span_is(scan->pattern->assembly, module->name)
                ? catalog_metadata(scan->catalog, module, &scan->unreadable)
                : NULL;
        if (md && metadata_has(md, scan->pattern->token))
            add_found(scan, md, (struct method_ref){module->id, scan->pattern->token});
    }
}

void scan_for_whole_name(struct scan *scan, const char *name)
{
    struct writer spelled = {0};
    for (size_t i = 0; i < catalog_count(scan->catalog); i++) {
        struct catalog_module *module = catalog_at(scan->catalog, i);
        const struct metadata *md =
            module->framework || module->id <= scan->after_module_id
                ? NULL
                : catalog_metadata(scan->catalog, module, &scan->unreadable);
        struct token_range all = md ? metadata_all(md, TABLE_METHOD_DEF) : (struct token_range){0};
        for (uint32_t method = all.first; method < all.end; method++) {
            writer_rewind(&spelled, 0);
            names_method(&spelled, md, method);
            if (strcmp(writer_as_text(&spelled), name) == 0)
                add_found(scan, md, (struct method_ref){module->id, method});
        }
    }
    scan->found.failed |= spelled.failed;
    writer_free(&spelled);
}

void scan_by_preference(struct scan *scan)
{
    if (scan->pattern->token) {
        find_by_token(scan);
        return;
    }
    scan_in_case(scan, CASE_EXACT);
    scan->ignored_case = scan->score == 0;
    if (scan->ignored_case)
        scan_in_case(scan, CASE_ANY);
}

void scan_free(struct scan *scan)
{
    method_list_free(&scan->found);
    scan->score = 0;
}

#include "agent/methods/select.h"

#include "agent/methods/overrides.h"
#include "agent/methods/source_lines.h"
#include "agent/methods/suggest.h"
#include "agent/support/distinct.h"
#include "profiler/shared/image/names.h"

#include <stdlib.h>

enum {
    MAX_EXAMPLES = 3
};

static void write_examples(struct writer *out, struct catalog *catalog,
                           const struct method_list *methods)
{
    size_t count = MIN_OF(methods->count, MAX_EXAMPLES);
    for (size_t i = 0; i < count; i++) {
        struct method_ref method = methods->at[i * methods->count / count];
        const struct metadata *md = catalog_metadata_of(catalog, method);
        writer_text(out, i == 0 ? "" : ", ");
        if (md)
            names_method(out, md, method.token);
    }
}

/* A native or runtime-provided method stays when it was named, so that its refusal is explained. */
static bool is_worth_probing(struct catalog *catalog, const struct pattern *pattern,
                             struct method_ref method)
{
    const struct metadata *md = catalog_metadata_of(catalog, method);
    struct method_row row;
    return md && metadata_method(md, method.token, &row) && !(row.flags & METHOD_FLAG_ABSTRACT) &&
           (row.rva != 0 || !pattern->wildcard);
}

static enum scan_scope scope_of_overrides(struct catalog *catalog, const struct scan *scan)
{
    if (!scan->pattern->wildcard)
        return SCAN_ALL;
    for (size_t i = 0; i < scan->found.count; i++)
        if (catalog_find(catalog, scan->found.at[i].module_id)->framework)
            return SCAN_OWN_CODE | SCAN_FRAMEWORK;
    return SCAN_OWN_CODE;
}

static bool explain_no_bodies(struct catalog *catalog, const struct scan *scan, struct error *err)
{
    struct writer names = {0};
    write_examples(&names, catalog, &scan->found);
    error_set(err, ERR_UNSUPPORTED,
              "\"%.300s\" matches only methods without a body (%s), and no loaded assembly "
              "implements them; try again once the app has used an implementation",
              scan->pattern->text, writer_as_text(&names));
    writer_free(&names);
    return false;
}

/* The framework has so many methods that a word meant for the app's own often names one of them. */
static bool may_be_by_chance(struct catalog *catalog, const struct scan *scan)
{
    const struct pattern *pattern = scan->pattern;
    if (scan->score == 0 || scan->found.count == 0 || pattern->wildcard || pattern->assembly.text)
        return false;
    bool names_type = pattern->last_part.length < pattern->name.length;
    return (scan->ignored_case || !names_type) &&
           catalog_find(catalog, scan->found.at[0].module_id)->framework;
}

static bool add_found(struct catalog *catalog, struct scan *scan, struct method_list *selected,
                      struct error *err)
{
    if (scan->found.count == 0 && !scan->found.failed) {
        if (scan->pattern->token)
            return error_set(err, ERR_NOT_FOUND,
                             "no loaded assembly has the method \"%.300s\"; a token holds for one "
                             "build, so search again",
                             scan->pattern->text);
        suggest_for_pattern(catalog, scan->pattern, err);
        return *scan->unreadable.detail ? error_append(err, " (%s)", scan->unreadable.detail)
                                        : false;
    }
    if (may_be_by_chance(catalog, scan) &&
        suggest_own_code(catalog, scan->pattern, scan->found.at[0], err))
        return false;
    overrides_add(catalog, scope_of_overrides(catalog, scan), &scan->found);
    bool any = false;
    for (size_t i = 0; i < scan->found.count; i++) {
        if (is_worth_probing(catalog, scan->pattern, scan->found.at[i])) {
            method_list_add(selected, scan->found.at[i]);
            any = true;
        }
    }
    if (scan->found.failed || selected->failed)
        return error_out_of_memory(err);
    return any || explain_no_bodies(catalog, scan, err);
}

static bool add_pattern(struct catalog *catalog, const char *text, struct method_list *selected,
                        struct writer *warnings, struct error *err)
{
    struct pattern pattern;
    struct scan scan = {.catalog = catalog, .pattern = &pattern};
    bool added = pattern_parse(text, &pattern, err);
    if (added && pattern.file.text)
        added = source_lines_find(catalog, &pattern, &scan.found, err);
    else if (added)
        scan_by_preference(&scan);
    /* In F#, and after an obfuscator, a name may hold blanks and punctuation. */
    if (scan.found.count == 0 && strlen(text) <= PATTERN_MAX_BYTES) {
        scan_for_whole_name(&scan, text);
        added |= scan.found.count > 0;
    }
    added = added && add_found(catalog, &scan, selected, err);
    if (*scan.unreadable.detail)
        distinct_add_string(warnings, scan.unreadable.detail);
    scan_free(&scan);
    pattern_free(&pattern);
    return added;
}

static bool explain_too_many(struct catalog *catalog, const struct method_list *selected,
                             bool counted_all, size_t max_methods, struct error *err)
{
    struct writer names = {0};
    write_examples(&names, catalog, selected);
    error_set(
        err, ERR_INVALID,
        "%s%zu methods match, but max_methods is %zu; narrow the pattern or raise max_methods. "
        "Among them are %s",
        counted_all ? "" : "at least ", selected->count, max_methods, writer_as_text(&names));
    writer_free(&names);
    return false;
}

bool select_methods(struct catalog *catalog, const char *const *patterns, size_t pattern_count,
                    size_t max_methods, struct selected_methods *out, struct error *err)
{
    *out = (struct selected_methods){0};
    struct method_list selected = {0};
    bool done = catalog_refresh(catalog, err);
    size_t next = 0;
    while (done && next < pattern_count && selected.count <= max_methods)
        done = add_pattern(catalog, patterns[next++], &selected, &out->warnings, err);
    if (done && selected.count > max_methods)
        done = explain_too_many(catalog, &selected, next == pattern_count, max_methods, err);
    if (done) {
        out->at = selected.at;
        out->count = selected.count;
        selected.at = NULL;
    }
    method_list_free(&selected);
    return done;
}

/* A match that is less close than an earlier one is none, and nor is one in the framework by
 * chance.
 */
static void scan_new_modules(struct scan *scan, const char *text, bool is_valid,
                             struct pending_pattern *state, bool has_new_own_code)
{
    struct error ignored;
    scan->score = state->score;
    if (is_valid && !scan->pattern->file.text)
        scan_by_preference(scan);
    else if (is_valid && has_new_own_code)
        (void)!source_lines_find(scan->catalog, scan->pattern, &scan->found, &ignored);
    if (scan->found.count == 0 && strlen(text) <= PATTERN_MAX_BYTES)
        scan_for_whole_name(scan, text);
    if (may_be_by_chance(scan->catalog, scan))
        scan_free(scan);
    if (scan->found.count > 0 && !scan->ignored_case &&
        !catalog_find(scan->catalog, scan->found.at[0].module_id)->framework)
        state->score = scan->score;
}

static bool add_new_of_pattern(struct catalog *catalog, const char *text,
                               struct pending_search *search, struct pending_pattern *state,
                               struct method_list *selected, struct error *err)
{
    struct pattern pattern;
    struct scan scan = {catalog, &pattern, .after_module_id = search->after_module_id};
    bool is_valid = pattern_parse(text, &pattern, err);
    scan_new_modules(&scan, text, is_valid, state, search->has_new_own_code);
    bool has_news = scan.found.count > 0 || search->has_new_own_code;
    for (size_t i = 0; i < scan.found.count; i++)
        method_list_add(&state->named, scan.found.at[i]);
    for (size_t i = 0; i < state->named.count; i++) {
        const struct catalog_module *module = catalog_find(catalog, state->named.at[i].module_id);
        has_news |= module && module->framework;
        if (module)
            method_list_add(&scan.found, state->named.at[i]);
    }
    if (has_news)
        overrides_add(catalog, scope_of_overrides(catalog, &scan), &scan.found);
    for (size_t i = 0; has_news && i < scan.found.count; i++) {
        if (!is_worth_probing(catalog, &pattern, scan.found.at[i]))
            continue;
        state->is_matched = true;
        if (!method_list_has(&search->taken, scan.found.at[i]))
            method_list_add(selected, scan.found.at[i]);
    }
    selected->failed |= scan.found.failed || state->named.failed;
    scan_free(&scan);
    pattern_free(&pattern);
    return is_valid || state->is_matched;
}

bool select_new_methods(struct catalog *catalog, const char *const *patterns,
                        struct pending_search *search, size_t max_methods,
                        struct selected_methods *out, struct error *err)
{
    *out = (struct selected_methods){0};
    struct method_list selected = {0};
    bool done = pending_search_advance(search, catalog, err);
    for (size_t i = 0; done && i < search->count; i++)
        done =
            add_new_of_pattern(catalog, patterns[i], search, &search->patterns[i], &selected, err);
    for (size_t i = 0; i < selected.count; i++)
        method_list_add(&search->taken, selected.at[i]);
    done = done && (!(selected.failed || search->taken.failed) || error_out_of_memory(err)) &&
           (selected.count > 0 || pending_search_finds_nothing(err)) &&
           (search->taken.count <= max_methods ||
            explain_too_many(catalog, &search->taken, true, max_methods, err));
    if (done) {
        out->at = selected.at;
        out->count = selected.count;
        selected.at = NULL;
    }
    method_list_free(&selected);
    return done;
}

void selected_methods_free(struct selected_methods *methods)
{
    free(methods->at);
    writer_free(&methods->warnings);
    *methods = (struct selected_methods){0};
}

#include "agent/locals/places.h"

#include "agent/methods/source_lines.h"
#include "agent/support/nearest.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/source_name.h"

#include <stdio.h>
#include <strings.h>

enum {
    /* A line above a method means its first, if it can be the declaration or an attribute. */
    HEADER_LINES = 4,
};

/* A method has a statement on this line, and its statements span those lines of the file. */
struct statement {
    uint32_t line, method, first_line, last_line;
};

struct file {
    uint32_t module_id, document;
    struct VECTOR(struct statement) statements;
};

struct hit {
    struct method_ref method;
    uint32_t document, line, typed;
};

struct search {
    struct catalog *catalog;
    struct pending_search *pending; /* or NULL */
    const struct pattern *pattern;  /* whose file has been looked for */
    size_t best_parts;
    struct VECTOR(struct file) files;
    char typed_name[NEAREST_MAX_BYTES], nearest_name[NEAREST_MAX_BYTES];
    struct nearest nearest;
    struct writer no_lines;
    bool blames_pdb;
    struct VECTOR(struct hit) hits;
};

static bool parse(const char *text, struct pattern *pattern, struct error *err)
{
    return (pattern_parse(text, pattern, err) && pattern->file.text) ||
           error_set(
               err, ERR_INVALID,
               "\"at\" takes a file and a line, as in \"Checkout.cs:42\"; \"%.200s\" is not that. "
               "For a method's values on entry, use the kind `arguments`",
               text);
}

bool places_check_syntax(const char *text, struct error *err)
{
    struct pattern pattern;
    bool is_valid = parse(text, &pattern, err);
    pattern_free(&pattern);
    return is_valid;
}

static void forget_files(struct search *search)
{
    FOR_EACH (file, &search->files)
        vector_free(&file->statements);
    vector_cut(&search->files, 0);
}

static void list_statements(struct file *file, const struct metadata *md, const struct pdb *pdb)
{
    struct token_range methods = metadata_all(md, TABLE_METHOD_DEF);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        size_t first = file->statements.count;
        uint32_t first_line = UINT32_MAX, last_line = 0;
        for (struct sequence_points all = pdb_points(pdb, method); pdb_next_point(&all);) {
            if (all.point.hidden || all.point.document != file->document)
                continue;
            vector_add(&file->statements, (struct statement){all.point.line, .method = method});
            first_line = MIN_OF(first_line, all.point.line);
            last_line = MAX_OF(last_line, all.point.end_line);
        }
        for (size_t i = first; i < file->statements.count; i++) {
            file->statements.at[i].first_line = first_line;
            file->statements.at[i].last_line = last_line;
        }
    }
}

/* Packages seldom have PDBs, so one that is missing is blamed only where the file seems to be its.
 */
static void note_missing_pdb(struct search *search, struct catalog_module *module,
                             const struct error *why)
{
    const struct metadata *md = catalog_metadata(search->catalog, module, NULL);
    struct token_range types = md ? metadata_all(md, TABLE_TYPE_DEF) : (struct token_range){0};
    size_t stem = strcspn(search->typed_name, ".");
    bool has_type = search->pattern->assembly.length > 0;
    for (uint32_t type = types.first, arity; type < types.end && !has_type; type++) {
        struct name_part name = source_name_of_type(metadata_name(md, type), &arity);
        has_type = name.length == stem && strncasecmp(name.text, search->typed_name, stem) == 0;
    }
    if (has_type && !search->blames_pdb)
        writer_rewind(&search->no_lines, 0);
    if (has_type || !search->blames_pdb)
        writer_format(&search->no_lines, ". %s has no lines: %s", module->name, why->detail);
    search->blames_pdb |= has_type;
    catalog_trim_module(module);
}

static void search_module(struct search *search, struct catalog_module *module)
{
    struct error why;
    const struct pdb *pdb = catalog_pdb(search->catalog, module, &why);
    const struct metadata *md = pdb ? catalog_metadata(search->catalog, module, &why) : NULL;
    if (!md) {
        note_missing_pdb(search, module, &why);
        return;
    }
    struct writer text = {0};
    struct token_range documents = pdb_documents(pdb);
    for (uint32_t document = documents.first; document < documents.end; document++) {
        writer_rewind(&text, 0);
        pdb_write_document(&text, pdb, document);
        struct span path = span_of(writer_as_text(&text));
        size_t parts = source_lines_shared_parts(search->pattern->file, path);
        const char *name = span_take_last_part(&path, FOLDER_SEPARATORS).text;
        if (parts == 0 && nearest_consider(&search->nearest, name)) {
            snprintf(search->nearest_name, sizeof search->nearest_name, "%s", name);
            search->nearest.best = search->nearest_name;
        }
        if (parts == 0 || parts < search->best_parts)
            continue;
        if (parts > search->best_parts)
            forget_files(search);
        search->best_parts = parts;
        vector_add(&search->files, (struct file){module->id, .document = document});
        if (!search->files.failed)
            list_statements(&search->files.at[search->files.count - 1], md, pdb);
    }
    writer_free(&text);
    bool is_wanted = false;
    FOR_EACH (hit, &search->hits)
        is_wanted |= hit->method.module_id == module->id;
    if (!is_wanted)
        catalog_trim_module(module);
}

static bool find_files(struct search *search, const struct pattern *pattern, struct error *err)
{
    struct span folders = pattern->file, name = span_take_last_part(&folders, FOLDER_SEPARATORS);
    snprintf(search->typed_name, sizeof search->typed_name, "%.*s", (int)name.length, name.text);
    forget_files(search);
    writer_rewind(&search->no_lines, 0);
    search->pattern = pattern;
    search->best_parts = 0;
    search->blames_pdb = false;
    search->nearest = (struct nearest){.typed = search->typed_name};
    bool has_any_pdb = false;
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        struct catalog_module *module = catalog_at(search->catalog, i);
        size_t explained = search->no_lines.size;
        if ((module->framework && pattern->assembly.length == 0) ||
            (search->pending && module->id <= search->pending->after_module_id) ||
            !pattern_allows_assembly(pattern, module->name))
            continue;
        search_module(search, module);
        has_any_pdb |= search->no_lines.size == explained && !search->blames_pdb;
    }
    if (search->files.count > 0)
        return true;
    bool blames_pdb = search->blames_pdb || (!has_any_pdb && search->no_lines.size > 0);
    error_set(err, blames_pdb ? ERR_UNSUPPORTED : ERR_NOT_FOUND,
              "no loaded assembly is known to be built from %s", search->typed_name);
    if (search->nearest.best && !blames_pdb)
        error_append(err, " (did you mean %s?)", search->nearest.best);
    return error_append(err, "%s", writer_as_text(&search->no_lines));
}

/* The lines with code before and after one that has none nearby. 0 for none. */
struct neighbours {
    uint32_t before, after;
};

static void search_file(struct search *search, const struct file *file, uint32_t line,
                        uint32_t typed, struct neighbours *near)
{
    uint32_t next = UINT32_MAX;
    bool is_in_method = false;
    for (size_t i = 0; i < file->statements.count; i++) {
        const struct statement *statement = &file->statements.at[i];
        is_in_method |= statement->first_line <= line && line <= statement->last_line;
        if (statement->line >= line)
            next = MIN_OF(next, statement->line);
        else
            near->before = MAX_OF(near->before, statement->line);
    }
    near->after = next == UINT32_MAX ? near->after : next;
    for (size_t i = 0; i < file->statements.count; i++) {
        const struct statement *statement = &file->statements.at[i];
        if (statement->line == next && (is_in_method || next - line <= HEADER_LINES))
            vector_add(
                &search->hits,
                (struct hit){{file->module_id, statement->method}, file->document, next, typed});
    }
    search->hits.failed |= file->statements.failed;
}

static bool find_line(struct search *search, const struct pattern *pattern, uint32_t typed,
                      struct error *err)
{
    size_t before = search->hits.count;
    struct neighbours near = {0};
    FOR_EACH (file, &search->files)
        search_file(search, file, pattern->line, typed, &near);
    if (search->hits.failed || search->files.failed)
        return error_out_of_memory(err);
    if (search->hits.count > before)
        return true;
    error_set(err, ERR_NOT_FOUND, "line %u of %s is in no method", pattern->line,
              search->typed_name);
    if (near.before && near.after)
        return error_append(err, "; the nearest lines with code are %u and %u", near.before,
                            near.after);
    return (near.before || near.after) &&
           error_append(err, "; the nearest line with code is %u", near.before + near.after);
}

static bool are_same(struct span a, struct span b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.text, b.text, a.length) == 0);
}

static bool find_hits(struct search *search, const char *const *texts, size_t count,
                      struct error *err)
{
    struct pattern last = {0};
    bool is_found = true;
    for (uint32_t i = 0; is_found && i < count; i++) {
        struct pattern pattern;
        size_t before = search->hits.count;
        is_found =
            parse(texts[i], &pattern, err) &&
            ((are_same(pattern.file, last.file) && are_same(pattern.assembly, last.assembly)) ||
             find_files(search, &pattern, err)) &&
            find_line(search, &pattern, i, err);
        if (search->pending) {
            search->pending->patterns[i].is_matched |= search->hits.count > before;
            is_found = is_found || err->kind != ERR_INTERNAL;
        }
        pattern_free(&last);
        last = pattern;
    }
    pattern_free(&last);
    return is_found;
}

static int by_method(const struct hit *a, const struct hit *b)
{
    int order = COMPARE(a->method.module_id, b->method.module_id);
    return order ? order : COMPARE(a->method.token, b->method.token);
}

static int by_place(const void *left, const void *right)
{
    const struct hit *a = left, *b = right;
    int order = by_method(a, b);
    order = order ? order : COMPARE(a->document, b->document);
    order = order ? order : COMPARE(a->line, b->line);
    return order ? order : COMPARE(a->typed, b->typed);
}

static bool add_watches(const struct hit *hit, struct watchable *method, struct watches *watches,
                        struct places *out, struct error *err)
{
    struct instruction_list sites = {0};
    sites_of_line(&method->body, hit->document, hit->line, &sites);
    bool is_added = !sites.failed || error_out_of_memory(err);
    for (size_t i = 0; is_added && i < sites.count; i++) {
        vector_add(&out->typed, hit->typed);
        is_added = watches_add_line(watches, method, sites.at[i], err);
    }
    vector_free(&sites);
    return is_added && (!out->typed.failed || error_out_of_memory(err)) &&
           (watches->list.count <= PLACES_MAX_WATCHES ||
            error_set(err, ERR_INVALID, "these places need more than %d probes; name fewer",
                      PLACES_MAX_WATCHES));
}

bool places_find(struct catalog *catalog, const char *const *texts, size_t count,
                 struct pending_search *pending, size_t max_methods,
                 const struct secret_names *rules, struct watches *watches, struct places *out,
                 struct error *err)
{
    struct search search = {.catalog = catalog, .pending = pending};
    struct watchable method = {0};
    bool is_found =
        (pending ? pending_search_advance(pending, catalog, err) : catalog_refresh(catalog, err)) &&
        find_hits(&search, texts, count, err) &&
        (search.hits.count > 0 || pending_search_finds_nothing(err));
    vector_sort(&search.hits, by_place);
    for (size_t i = 0, method_count = pending ? pending->taken.count : 0;
         is_found && i < search.hits.count; i++) {
        const struct hit *hit = &search.hits.at[i];
        if (i == 0 || by_method(hit - 1, hit) != 0) {
            watchable_free(&method);
            if (pending)
                method_list_add(&pending->taken, hit->method);
            is_found = (++method_count <= max_methods ||
                        error_set(err, ERR_INVALID,
                                  "these places are in more than %zu methods; name fewer, or raise "
                                  "max_methods",
                                  max_methods)) &&
                       watchable_open(&method, catalog, hit->method, rules, err);
        } else if (hit[-1].document == hit->document && hit[-1].line == hit->line) {
            continue;
        }
        is_found = is_found && add_watches(hit, &method, watches, out, err);
    }
    watchable_free(&method);
    forget_files(&search);
    vector_free(&search.files);
    vector_free(&search.hits);
    writer_free(&search.no_lines);
    return is_found && (watches->list.count > 0 ||
                        error_set(err, ERR_NOT_FOUND, "the code of that line can never run"));
}

void places_free(struct places *places)
{
    vector_free(&places->typed);
}

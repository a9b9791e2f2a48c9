#include "agent/methods/source_lines.h"

#include "agent/support/nearest.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/state_machine.h"

#include <stdio.h>

enum {
    /* An optimized build records nothing for a method's declaration and opening brace. */
    HEADER_LINES = 2,
};

/* From a method's first statement in one file to its last. A position is a line and a column. */
struct extent {
    uint32_t method;
    uint64_t start, end;
};

struct line_search {
    struct catalog *catalog;
    const struct pattern *pattern;
    struct method_list *found;
    size_t best_parts; /* how many final parts of the typed path the best file shares */
    struct writer path;
    struct writer neighbours;           /* the methods around a line that none holds */
    char typed_file[NEAREST_MAX_BYTES]; /* without its folders */
    char nearest_file[NEAREST_MAX_BYTES];
    struct nearest nearest;
    struct writer no_lines; /* which modules have none, and why */
};

static uint64_t position(uint32_t line, uint32_t column)
{
    return (uint64_t)line << 32 | column;
}

static uint32_t line_of(uint64_t place)
{
    return place >> 32;
}

bool source_lines_first(const struct pdb *pdb, const struct metadata *md, uint32_t method,
                        struct sequence_point *out)
{
    struct state_machine machine;
    if (state_machine_of(md, method, &machine) != STATE_MACHINE_NONE && machine.move_next != 0)
        method = machine.move_next;
    /* A constructor begins with the initializers of fields, which may be anywhere in the type. */
    bool constructor = *metadata_name(md, method) == '.';
    *out = (struct sequence_point){0};
    for (struct sequence_points all = pdb_points(pdb, method); pdb_next_point(&all);)
        if (!all.point.hidden && (out->line == 0 || constructor))
            *out = all.point;
    return out->line > 0;
}

size_t source_lines_shared_parts(struct span typed, struct span recorded)
{
    while (span_take_prefix(&typed, "./"))
        continue;
    bool absolute = typed.length > 1 && (typed.text[0] == '/' || typed.text[1] == ':');
    size_t count = 0;
    for (; typed.length > 0; count++)
        if (!dotted_name_matches(span_take_last_part(&typed, FOLDER_SEPARATORS),
                                 span_take_last_part(&recorded, FOLDER_SEPARATORS), CASE_ANY))
            return absolute ? count : 0;
    return count;
}

/* Of a constructor, only the statements on that line count: others' methods may lie in between. */
static bool find_extent(const struct pdb *pdb, const struct metadata *md, uint32_t method,
                        uint32_t document, uint32_t line, struct extent *out)
{
    *out = (struct extent){.method = method, .start = UINT64_MAX};
    bool constructor = *metadata_name(md, method) == '.';
    for (struct sequence_points all = pdb_points(pdb, method); pdb_next_point(&all);) {
        const struct sequence_point *point = &all.point;
        if (point->hidden || point->document != document ||
            (constructor && (point->line > line || point->end_line < line)))
            continue;
        out->start = MIN_OF(out->start, position(point->line, point->column));
        out->end = MAX_OF(out->end, position(point->end_line, point->end_column));
    }
    return out->end > 0;
}

static void add_method(struct line_search *search, const struct catalog_module *module,
                       const struct metadata *md, uint32_t method)
{
    struct source_name source;
    source_name_of(md, method, &source);
    method_list_add(search->found, (struct method_ref){module->id, source.method});
}

static bool surrounds_another(const struct extent *outer, const struct extent *all, size_t count)
{
    for (const struct extent *inner = all; inner < all + count; inner++)
        if (outer->start <= inner->start && inner->end <= outer->end &&
            (outer->start != inner->start || inner->end != outer->end))
            return true;
    return false;
}

static void name_neighbour(struct line_search *search, const struct metadata *md, uint32_t method,
                           const char *verb, uint32_t line)
{
    if (method == 0)
        return;
    writer_text(&search->neighbours, "; ");
    names_method(&search->neighbours, md, method);
    writer_format(&search->neighbours, " %s at line %u", verb, line);
}

static void search_document(struct line_search *search, const struct catalog_module *module,
                            const struct metadata *md, const struct pdb *pdb, uint32_t document)
{
    uint32_t line = search->pattern->line;
    struct VECTOR(struct extent) holders = {0};
    struct extent before = {0}, after = {.start = UINT64_MAX}, extent;
    struct token_range methods = metadata_all(md, TABLE_METHOD_DEF);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        if (!find_extent(pdb, md, method, document, line, &extent))
            continue;
        if (line_of(extent.end) < line)
            before = extent.end > before.end ? extent : before;
        else if (line_of(extent.start) > line)
            after = extent.start < after.start ? extent : after;
        else
            vector_add(&holders, extent);
    }

    const struct extent *all = holders.at;
    size_t count = holders.count;
    for (size_t i = 0; i < count; i++)
        if (!surrounds_another(&all[i], all, count))
            add_method(search, module, md, all[i].method);
    bool may_be_closing_brace = before.method != 0 && line_of(before.end) == line - 1;
    if (count == 0 && line_of(after.start) - line <= HEADER_LINES && !may_be_closing_brace)
        add_method(search, module, md, after.method);
    name_neighbour(search, md, before.method, "ends", line_of(before.end));
    name_neighbour(search, md, after.method, "starts", line_of(after.start));
    search->found->failed |= holders.failed;
    vector_free(&holders);
}

static void consider_file_name(struct line_search *search, struct span path)
{
    struct span name = span_take_last_part(&path, FOLDER_SEPARATORS);
    if (nearest_consider(&search->nearest, name.text)) {
        snprintf(search->nearest_file, sizeof search->nearest_file, "%s", name.text);
        search->nearest.best = search->nearest_file;
    }
}

static void search_module(struct line_search *search, struct catalog_module *module)
{
    struct error why;
    const struct pdb *pdb = catalog_pdb(search->catalog, module, &why);
    const struct metadata *md = pdb ? catalog_metadata(search->catalog, module, &why) : NULL;
    if (!md) {
        writer_format(&search->no_lines, ". %s has no lines: %s", module->name, why.detail);
        return;
    }
    struct token_range documents = pdb_documents(pdb);
    for (uint32_t document = documents.first; document < documents.end; document++) {
        writer_rewind(&search->path, 0);
        pdb_write_document(&search->path, pdb, document);
        struct span path = span_of(writer_as_text(&search->path));
        size_t parts = source_lines_shared_parts(search->pattern->file, path);
        if (parts == 0)
            consider_file_name(search, path);
        if (parts == 0 || parts < search->best_parts)
            continue;
        if (parts > search->best_parts) {
            method_list_free(search->found);
            writer_rewind(&search->neighbours, 0);
            search->best_parts = parts;
        }
        search_document(search, module, md, pdb, document);
    }
}

static bool explain(struct line_search *search, struct error *err)
{
    error_set(err, ERR_NOT_FOUND, "no method matches \"%.300s\": ", search->pattern->text);
    if (search->best_parts > 0)
        return error_append(err, "that line is in none%s", writer_as_text(&search->neighbours));
    error_append(err, "no loaded assembly is known to be built from that file");
    if (search->nearest.best)
        error_append(err, " (did you mean %s?)", search->nearest.best);
    return error_append(err, "%s", writer_as_text(&search->no_lines));
}

bool source_lines_find(struct catalog *catalog, const struct pattern *pattern,
                       struct method_list *found, struct error *err)
{
    struct line_search search = {.catalog = catalog, .pattern = pattern, .found = found};
    struct span folders = pattern->file, name = span_take_last_part(&folders, FOLDER_SEPARATORS);
    snprintf(search.typed_file, sizeof search.typed_file, "%.*s", (int)name.length, name.text);
    search.nearest.typed = search.typed_file;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        struct catalog_module *module = catalog_at(catalog, i);
        if ((!module->framework || pattern->assembly.length > 0) &&
            pattern_allows_assembly(pattern, module->name)) {
            search_module(&search, module);
            catalog_trim_module(module);
        }
    }
    bool any = found->count > 0 || explain(&search, err);
    writer_free(&search.path);
    writer_free(&search.neighbours);
    writer_free(&search.no_lines);
    return any;
}

#include "agent/methods/suggest.h"

#include "agent/methods/framework.h"
#include "agent/methods/scan.h"
#include "agent/support/nearest.h"
#include "profiler/shared/image/names.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_SUGGESTIONS = 3,
    MAX_OVERLOADS = 8,
    WRONG_PART = 10,
    TOO_FAR = 1000,
};

struct suggestions {
    size_t count;
    struct suggestion {
        size_t distance;
        char name[NEAREST_MAX_BYTES];
    } at[MAX_SUGGESTIONS]; /* nearest first */
};

static void offer(struct suggestions *best, const char *name, size_t distance)
{
    if (distance >= TOO_FAR || strlen(name) >= sizeof best->at[0].name)
        return;
    size_t place = 0;
    for (size_t i = 0; i < best->count; i++) {
        if (strcmp(best->at[i].name, name) == 0)
            return;
        place += best->at[i].distance <= distance;
    }
    if (place == MAX_SUGGESTIONS)
        return;
    best->count = MIN_OF(best->count + 1, MAX_SUGGESTIONS);
    memmove(&best->at[place + 1], &best->at[place], (best->count - 1 - place) * sizeof *best->at);
    best->at[place].distance = distance;
    snprintf(best->at[place].name, sizeof best->at[place].name, "%s", name);
}

static size_t part_distance(struct span typed, struct span known)
{
    if (dotted_name_matches(typed, known, CASE_ANY))
        return 0;
    char typed_text[NEAREST_MAX_BYTES], known_text[NEAREST_MAX_BYTES];
    size_t allowed = (MAX_OF(typed.length, known.length) + 1) / 3;
    if (typed.length >= sizeof typed_text || known.length >= sizeof known_text)
        return TOO_FAR;
    *(char *)mempcpy(typed_text, typed.text, typed.length) = 0;
    *(char *)mempcpy(known_text, known.text, known.length) = 0;
    if (typed.length >= 4 && strcasestr(known_text, typed_text)) /* Quote for QuoteAsync */
        return 2;
    if ((size_t)labs((long)typed.length - (long)known.length) > allowed)
        return TOO_FAR;
    size_t distance = nearest_distance(typed_text, known_text);
    return distance <= allowed ? distance : TOO_FAR;
}

/* The last parts must be near. One of the others may be quite different, if the last is right: the
 * method may be inherited, or the namespace misremembered. */
static size_t name_distance(struct span typed, struct span known)
{
    struct span last = span_take_last_part(&typed, ".");
    size_t total = part_distance(last, span_take_last_part(&known, "."));
    bool forgiving = total == 0 && !memchr(last.text, '*', last.length);
    while (typed.length > 0 && total < TOO_FAR) {
        size_t distance =
            part_distance(span_take_last_part(&typed, "."), span_take_last_part(&known, "."));
        total += forgiving ? MIN_OF(distance, WRONG_PART) : distance;
    }
    return total;
}

/* A type's name alone, or a mistyped one before ".*", suggests all of its methods. As a last
 * resort, so does its name before that of a method like none of its own. */
static void offer_types(struct suggestions *best, const struct pattern *pattern,
                        const struct metadata *md, struct writer *name)
{
    struct span typed = pattern->name;
    span_take_suffix(&typed, ".*");
    struct span owner = typed;
    span_take_last_part(&owner, ".");
    struct token_range all = metadata_all(md, TABLE_TYPE_DEF);
    for (uint32_t type = all.first; type < all.end; type++) {
        struct token_range methods = metadata_methods(md, type);
        if (methods.first == methods.end || *metadata_name(md, type) == '<')
            continue;
        writer_rewind(name, 0);
        names_type_path(name, md, type);
        struct span path = span_of(writer_as_text(name));
        size_t distance = name_distance(typed, path);
        if (owner.length > 0 && dotted_name_ends_with(owner, path, CASE_ANY))
            distance = MIN_OF(distance, 2 * WRONG_PART);
        writer_text(name, ".*");
        offer(best, writer_as_text(name), distance > 0 ? distance + 1 : 0);
    }
}

static void offer_methods(struct suggestions *best, const struct pattern *pattern,
                          const struct metadata *md, struct writer *name)
{
    struct token_range all = metadata_all(md, TABLE_METHOD_DEF);
    for (uint32_t method = all.first; method < all.end; method++) {
        const char *raw_name = metadata_name(md, method);
        struct name_part plain = source_name_of_member(raw_name);
        struct span member = {plain.text, plain.length};
        bool getter = span_take_prefix(&member, "get_");
        if ((*raw_name != '<' && part_distance(pattern->last_part, member) == TOO_FAR &&
             part_distance(pattern->last_part, span_of(plain.text)) == TOO_FAR) ||
            match_is_scaffolding(md, method))
            continue;
        writer_rewind(name, 0);
        names_method(name, md, method);
        if (getter && !name->failed) {
            writer_rewind(name, name->size - MIN_OF(plain.length, name->size));
            names_text(name, member.text, member.length);
        }
        const char *text = writer_as_text(name);
        offer(best, text, name_distance(pattern->name, span_of(text)));
    }
}

static void offer_from(struct suggestions *best, struct catalog *catalog,
                       const struct pattern *pattern, enum scan_scope scope)
{
    struct writer name = {0};
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        struct catalog_module *module = catalog_at(catalog, i);
        bool wanted = scan_covers(scope, module) && pattern_allows_assembly(pattern, module->name);
        const struct metadata *md = wanted ? catalog_metadata(catalog, module, NULL) : NULL;
        if (!md)
            continue;
        if (!span_is(pattern->last_part, "*"))
            offer_methods(best, pattern, md, &name);
        offer_types(best, pattern, md, &name);
        catalog_trim_module(module);
    }
    writer_free(&name);
}

static bool append_question(const struct suggestions *best, struct error *err)
{
    for (size_t i = 0; i < best->count; i++)
        error_append(err, "%s%s", i == 0 ? "; did you mean " : " or ", best->at[i].name);
    return error_append(err, "?");
}

bool suggest_own_code(struct catalog *catalog, const struct pattern *pattern,
                      struct method_ref in_framework, struct error *err)
{
    struct suggestions best = {0};
    offer_from(&best, catalog, pattern, SCAN_OWN_CODE);
    while (best.count > 0 && best.at[best.count - 1].distance >= WRONG_PART)
        best.count--;
    if (best.count == 0)
        return false;
    error_set(err, ERR_NOT_FOUND, "no method matches \"%.300s\" in the app's own code",
              pattern->text);
    append_question(&best, err);
    const struct metadata *md = catalog_metadata_of(catalog, in_framework);
    if (md) {
        struct writer name = {0};
        names_method(&name, md, in_framework.token);
        error_append(err, " For the framework's, name the type, as in %s", writer_as_text(&name));
        writer_free(&name);
    }
    return true;
}

static bool suggest_names(struct catalog *catalog, const struct pattern *pattern, struct error *err)
{
    struct suggestions best = {0};
    offer_from(&best, catalog, pattern, SCAN_OWN_CODE);
    if (best.count == 0)
        offer_from(&best, catalog, pattern,
                   pattern->wildcard ? SCAN_FRAMEWORK : SCAN_FRAMEWORK | SCAN_CORE_LIBRARY);
    if (best.count > 0)
        return append_question(&best, err);
    return error_append(err, "; search with /v1/processes/default/methods?q=TEXT, which like a "
                             "capture sees only the assemblies that the app has loaded so far");
}

static bool explain_assembly(struct catalog *catalog, const struct pattern *pattern,
                             struct error *err)
{
    char typed[NEAREST_MAX_BYTES];
    snprintf(typed, sizeof typed, "%.*s", (int)pattern->assembly.length, pattern->assembly.text);
    struct nearest search = {.typed = typed};
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const char *name = catalog_at(catalog, i)->name;
        if (pattern_allows_assembly(pattern, name))
            return false;
        nearest_consider(&search, name);
    }
    error_append(err, ": the process has loaded no assembly named %s", typed);
    if (search.best)
        error_append(err, "; did you mean %s?", search.best);
    return true;
}

static bool explain_overloads(struct catalog *catalog, const struct pattern *pattern,
                              struct error *err)
{
    struct pattern bare = *pattern;
    bare.parameters.text = NULL;
    bare.ordinal = 0;
    bare.typed_name = bare.name;
    if (!pattern->parameters.text && pattern->ordinal == 0 &&
        pattern->typed_name.length == pattern->name.length)
        return false;
    struct scan scan = {.catalog = catalog, .pattern = &bare};
    scan_by_preference(&scan);
    struct writer list = {0};
    for (size_t i = 0; i < MIN_OF(scan.found.count, MAX_OVERLOADS); i++) {
        struct method_ref method = scan.found.at[i];
        const struct metadata *md = catalog_metadata_of(catalog, method);
        if (!md)
            continue;
        struct source_name source;
        source_name_of(md, method.token, &source);
        writer_text(&list, list.size > 0 ? ", " : "");
        names_type_token(&list, md, source.type, NAME_SHORT);
        writer_text(&list, ".");
        names_signature(&list, md, method.token);
    }
    if (scan.found.count > MAX_OVERLOADS)
        writer_format(&list, " and %zu more", scan.found.count - MAX_OVERLOADS);
    bool explained = list.size > 0;
    if (explained)
        error_append(err, "; the methods of that name are %s", writer_as_text(&list));
    writer_free(&list);
    scan_free(&scan);
    return explained;
}

static struct catalog_module *first_match(struct catalog *catalog, const struct pattern *pattern,
                                          enum scan_scope scope)
{
    struct scan scan = {.catalog = catalog, .pattern = pattern};
    scan_modules(&scan, scope, START_AT_ANY_PART, CASE_EXACT);
    struct catalog_module *module =
        scan.found.count > 0 ? catalog_find(catalog, scan.found.at[0].module_id) : NULL;
    scan_free(&scan);
    return module;
}

static bool explain_wildcard(struct catalog *catalog, const struct pattern *pattern,
                             struct error *err)
{
    struct catalog_module *module = first_match(catalog, pattern, SCAN_FRAMEWORK);
    if (module)
        error_append(err,
                     " in the app's own code; a wildcard reaches a framework assembly only when "
                     "it is named, as in %s!%s",
                     module->name, pattern->name.text);
    else if ((module = first_match(catalog, pattern, SCAN_CORE_LIBRARY)))
        error_append(err, " outside " CORE_LIBRARY_NAME ", which wildcards always skip; name each "
                          "of its methods without one");
    return module != NULL;
}

bool suggest_for_pattern(struct catalog *catalog, const struct pattern *pattern, struct error *err)
{
    error_set(err, ERR_NOT_FOUND, "no method matches \"%.300s\"", pattern->text);
    if (explain_assembly(catalog, pattern, err) || explain_overloads(catalog, pattern, err) ||
        (pattern->wildcard && explain_wildcard(catalog, pattern, err)))
        return false;
    return suggest_names(catalog, pattern, err);
}

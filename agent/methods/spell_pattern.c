#include "agent/methods/spell_pattern.h"

#include "agent/methods/match.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/parameters.h"

static void write_parameters(struct writer *out, const struct metadata *md, uint32_t method,
                             enum name_style style)
{
    static const char *const prefixes[] = {
        [PASS_BY_VALUE] = "", [PASS_REF] = "ref ", [PASS_IN] = "in ", [PASS_OUT] = "out "};
    struct parameters list;
    if (!parameters_begin(&list, md, method))
        return;
    writer_text(out, "(");
    const char *separator = "";
    for (struct parameter parameter; parameters_next(&list, &parameter);) {
        if (parameter.closure)
            continue;
        writer_text(out, separator);
        writer_text(out, prefixes[parameter.passing]);
        names_type(out, md, parameter.type, method, style);
        separator = ", ";
    }
    writer_text(out, ")");
}

static void write_generics(struct writer *out, const struct metadata *md, uint32_t method)
{
    struct token_range all = metadata_generic_params(md, method);
    for (uint32_t token = all.first; token < all.end; token++) {
        const char *name = metadata_name(md, token);
        writer_text(out, token == all.first ? "<" : ", ");
        names_text(out, name, strlen(name));
    }
    writer_text(out, all.first < all.end ? ">" : "");
}

/* The method's place, from 1, among several that the pattern selects; 0 if it selects no other. */
static size_t find_ordinal(const char *text, const struct metadata *md, uint32_t method,
                           const uint32_t *namesakes, size_t namesake_count)
{
    struct pattern pattern;
    struct matcher matcher = {.pattern = &pattern};
    struct error ignored;
    size_t rivals = 0, earlier = 0;
    if (pattern_parse(text, &pattern, &ignored)) {
        unsigned score = match_method(&matcher, md, method);
        for (size_t i = 0; i < namesake_count; i++) {
            if (namesakes[i] != method && match_method(&matcher, md, namesakes[i]) == score) {
                rivals++;
                earlier += namesakes[i] < method;
            }
        }
    }
    writer_free(&matcher.name);
    pattern_free(&pattern);
    return rivals > 0 ? earlier + 1 : 0;
}

static void spell_by_name(struct writer *out, const char *assembly, const struct metadata *md,
                          uint32_t method, const uint32_t *namesakes, size_t namesake_count)
{
    static const enum name_style styles[] = {NAME_SHORT, NAME_FULL, NAME_SHORT};
    size_t start = out->size, ordinal = 0;
    writer_format(out, "%s!", assembly);
    names_method(out, md, method);
    write_generics(out, md, method);
    size_t name_end = out->size;
    for (size_t i = 0; i < COUNT_OF(styles) && !out->failed; i++) {
        writer_rewind(out, name_end);
        write_parameters(out, md, method, styles[i]);
        const char *text = writer_as_text(out);
        if (namesake_count > 1 && !out->failed)
            ordinal = find_ordinal(text + start, md, method, namesakes, namesake_count);
        if (ordinal == 0)
            return;
    }
    writer_format(out, "#%zu", ordinal);
}

/* Whether the pattern is read as the very name that it was spelled from. */
static bool reads_back(const char *text, const char *assembly, const struct metadata *md,
                       uint32_t method)
{
    struct pattern pattern;
    struct matcher matcher = {.pattern = &pattern};
    struct writer name = {0};
    struct error ignored;
    names_method(&name, md, method);
    bool same = pattern_parse(text, &pattern, &ignored) && !pattern.file.text && !pattern.token &&
                !pattern.wildcard && span_is(pattern.assembly, assembly) &&
                span_is(pattern.name, writer_as_text(&name)) &&
                match_method(&matcher, md, method) > 0;
    writer_free(&name);
    writer_free(&matcher.name);
    pattern_free(&pattern);
    return same;
}

void spell_pattern(struct writer *out, const char *assembly, const struct metadata *md,
                   uint32_t method, const uint32_t *namesakes, size_t namesake_count)
{
    size_t start = out->size;
    spell_by_name(out, assembly, md, method, namesakes, namesake_count);
    const char *text = writer_as_text(out);
    if (out->failed || reads_back(text + start, assembly, md, method))
        return;
    writer_rewind(out, start);
    writer_format(out, "%s!0x%08x", assembly, method);
}

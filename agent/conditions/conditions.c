#include "agent/conditions/conditions.h"

#include "agent/conditions/checker.h"
#include "agent/conditions/emit.h"
#include "agent/conditions/outcomes.h"

/* The request's texts and their syntax. */
struct parsed {
    struct arena arena;
    struct source when_source, path_sources[BYTECODE_MAX_PATHS];
    struct syntax *when, *paths[BYTECODE_MAX_PATHS];
};

static bool is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\r\n")] == '\0';
}

static bool parse_path(const struct conditions_source *source, size_t index, struct parsed *out,
                       struct error *err)
{
    struct source *path = &out->path_sources[index];
    *path = (struct source){.text = source->select[index], .field = "select", .item = (int)index};
    out->paths[index] = syntax_parse_path(path, &out->arena, err);
    for (size_t i = 0; out->paths[index] && i < index; i++)
        if (strcmp(source->select[i], path->text) == 0)
            return source_error(path, out->paths[index]->span, err, "this path is listed twice");
    return out->paths[index];
}

/* Free out->arena either way. */
static bool parse(const struct conditions_source *source, struct parsed *out, struct error *err)
{
    *out = (struct parsed){.when_source = {.text = source->when, .field = "when", .item = -1}};
    if (source->select_count > BYTECODE_MAX_PATHS)
        return error_set(err, ERR_INVALID, "select takes at most %d paths, and has %zu",
                         BYTECODE_MAX_PATHS, source->select_count);
    for (size_t i = 0; i < source->select_count; i++)
        if (!parse_path(source, i, out, err))
            return false;
    if (is_blank(source->when))
        return true;
    out->when = syntax_parse_condition(&out->when_source, &out->arena, err);
    return out->when;
}

bool conditions_check_syntax(const struct conditions_source *source, struct error *err)
{
    struct parsed parsed;
    bool valid = parse(source, &parsed, err);
    arena_free(&parsed.arena);
    return valid;
}

static void write_program(struct writer *out, const struct checker *checker,
                          struct syntax *const *roots, size_t root_count)
{
    struct variables variables = {0};
    emit_program(out, roots, root_count, &variables);
    for (size_t i = 0; i < checker->method_count; i++)
        for (size_t v = 0; v < variables.names.count; v++)
            writer_u16(out, checker_parameter_index(checker, i, variables.names.at[v]));
    vector_free(&variables.names);
}

static bool compile_condition(struct checker *checker, struct parsed *parsed, enum engine engine,
                              const struct redaction_words *redaction, struct writer *out)
{
    struct secret_names secrets;
    if (!secret_names_load(&secrets, redaction->redact, redaction->unredact))
        return error_out_of_memory(checker->err);
    checker->source = &parsed->when_source;
    checker->secrets = &secrets;
    bool valid = (!checker_has_calls(checker) || outcomes_check(checker, parsed->when, engine)) &&
                 checker_check_condition(checker, parsed->when);
    checker->secrets = NULL;
    secret_names_free(&secrets);
    if (valid)
        write_program(out, checker, &parsed->when, 1);
    return valid;
}

static bool compile_selection(struct checker *checker, struct parsed *parsed, size_t count,
                              struct writer *out)
{
    for (size_t i = 0; i < count; i++) {
        checker->source = &parsed->path_sources[i];
        if (!checker_check_path(checker, parsed->paths[i]))
            return false;
    }
    write_program(out, checker, parsed->paths, count);
    return true;
}

bool conditions_compile(struct catalog *catalog, const struct conditions_source *source,
                        const struct method_ref *methods, size_t method_count,
                        const struct redaction_words *redaction, struct conditions_code *out,
                        struct error *err)
{
    *out = (struct conditions_code){0};
    struct parsed parsed;
    struct checker checker = {.arena = &parsed.arena,
                              .declarations.catalog = catalog,
                              .methods = methods,
                              .lines = source->lines,
                              .method_count = method_count,
                              .warnings = &out->warnings,
                              .err = err};
    bool compiled = parse(source, &parsed, err) &&
                    (!parsed.when || compile_condition(&checker, &parsed, source->engine, redaction,
                                                       &out->condition)) &&
                    (source->select_count == 0 ||
                     compile_selection(&checker, &parsed, source->select_count, &out->selection));
    if (checker.declarations.types.failed || out->condition.failed || out->selection.failed)
        compiled = error_out_of_memory(err);
    declarations_free(&checker.declarations);
    arena_free(&parsed.arena);
    return compiled;
}

void conditions_code_free(struct conditions_code *code)
{
    writer_free(&code->condition);
    writer_free(&code->selection);
    writer_free(&code->warnings);
}

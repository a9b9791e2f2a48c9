#include "agent/conditions/outcomes.h"

#include "agent/methods/call_search.h"
#include "agent/methods/namesakes.h"
#include "agent/methods/spell_pattern.h"
#include "agent/support/distinct.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/outcome.h"
#include "profiler/shared/image/tail_calls.h"

enum {
    MAX_NAMED = 5,
    MAX_CALLERS_ASKED = 8, /* each is a search of the app's IL */
};

static const char hooked_reason[] =
    "it ends when its task does, and the engine `elt` does not follow tasks";
static const char tail_reason[] = "it makes explicit tail calls, so its end cannot be seen";

static const struct syntax *find_outcome_path(const struct syntax *syntax)
{
    if (syntax->opcode == OP_PATH)
        return syntax->root == ROOT_PARAMETER || syntax->root == ROOT_THIS ? NULL : syntax;
    const struct syntax *found = NULL;
    for (const struct syntax *part = syntax->first; part && !found; part = part->next)
        found = find_outcome_path(part);
    return found;
}

static bool leaves_unseen(const struct metadata *md, uint32_t method)
{
    struct il_body code = method_code_read(md, method);
    bool unseen = tail_calls_are_needed(md, &code);
    for (uint32_t i = 0; i < code.instruction_count; i++)
        unseen |= code.instructions[i].opcode == IL_JMP;
    il_free(&code);
    return unseen;
}

/* NULL if the method has an outcome. */
static const char *why_none(struct catalog *catalog, struct method_ref method, enum engine engine)
{
    const struct metadata *md = catalog_metadata_of(catalog, method);
    if (!md)
        return NULL;
    struct state_machine machine;
    state_machine_of(md, method.token, &machine);
    struct outcome outcome = outcome_of(md, method.token, &machine);
    if (outcome.moment == OUTCOME_NOWHERE)
        return outcome.reason;
    if (engine == ENGINE_ELT)
        return outcome.moment == OUTCOME_AT_COMPLETION ? hooked_reason : NULL;
    return leaves_unseen(md, method.token) ? tail_reason : NULL;
}

/* The nearest caller whose own time includes the method's work. One that returns a sequence has
 * most likely only handed the work on. Its token is 0 if there is none. */
static struct method_ref find_substitute(struct catalog *catalog, struct method_ref method,
                                         enum engine engine)
{
    struct method_list near = {0};
    struct method_ref found = {0};
    method_list_add(&near, method);
    for (size_t i = 0; i < near.count && !found.token; i++) {
        const struct metadata *md = catalog_metadata_of(catalog, near.at[i]);
        if (i > 0 && md && !outcome_is_sequence(md, near.at[i].token) &&
            !why_none(catalog, near.at[i], engine))
            found = near.at[i];
        else if (i < MAX_CALLERS_ASKED)
            call_search_callers(catalog, near.at[i], &near);
    }
    method_list_free(&near);
    return found;
}

static void write_pattern(struct writer *out, struct catalog *catalog, struct method_ref method)
{
    const struct metadata *md = catalog_metadata_of(catalog, method);
    struct writer name = {0};
    struct namesakes all;
    names_method(&name, md, method.token);
    struct reader namesakes = namesakes_find(md, &method, 1, &all)
                                  ? namesakes_of(&all, writer_as_text(&name))
                                  : reader_of("", 0);
    spell_pattern(out, catalog_find(catalog, method.module_id)->name, md, method.token,
                  (const void *)namesakes.next, namesakes.left / sizeof(uint32_t));
    namesakes_free(&all);
    writer_free(&name);
}

static void write_name(struct writer *out, struct catalog *catalog, struct method_ref method)
{
    const struct metadata *md = catalog_metadata_of(catalog, method);
    if (md)
        names_method(out, md, method.token);
}

static bool refuse(struct checker *checker, const struct syntax *path, enum engine engine)
{
    struct catalog *catalog = checker->declarations.catalog;
    struct method_ref method = checker->methods[0];
    const char *reason = why_none(catalog, method, engine);
    struct method_ref substitute =
        reason == hooked_reason ? (struct method_ref){0} : find_substitute(catalog, method, engine);
    struct writer name = {0}, advice = {0};
    write_name(&name, catalog, method);
    if (substitute.token) {
        write_pattern(&advice, catalog, substitute);
        writer_text(&advice, ", which runs it");
    } else {
        writer_text(&advice, reason == hooked_reason ? "the engine `rejit`"
                                                     : "a method that runs it to its end, which "
                                                       "\"stack\":true helps to find");
    }
    source_error(checker->source, path->root_span, checker->err,
                 "%.200s has no %.*s, as %s. Instead, use %s", writer_as_text(&name),
                 SPAN_TEXT(checker->source, path->root_span), reason, writer_as_text(&advice));
    writer_free(&name);
    writer_free(&advice);
    return false;
}

bool outcomes_check(struct checker *checker, const struct syntax *condition, enum engine engine)
{
    const struct syntax *path = find_outcome_path(condition);
    if (!path)
        return true;
    struct catalog *catalog = checker->declarations.catalog;
    struct writer warning = {0};
    size_t count = 0;
    writer_format(&warning, "%.*s is never known for ",
                  SPAN_TEXT(checker->source, path->root_span));
    for (size_t i = 0; i < checker->method_count; i++) {
        if (!why_none(catalog, checker->methods[i], engine) || count++ >= MAX_NAMED)
            continue;
        writer_text(&warning, count > 1 ? ", " : "");
        write_name(&warning, catalog, checker->methods[i]);
    }
    if (count > MAX_NAMED)
        writer_format(&warning, " and %zu more", count - MAX_NAMED);
    writer_text(&warning, ", whose calls have no end that a probe can see.");
    if (count > 0 && count < checker->method_count)
        distinct_add_string(checker->warnings, writer_as_text(&warning));
    writer_free(&warning);
    return count == 0 || count < checker->method_count || refuse(checker, path, engine);
}

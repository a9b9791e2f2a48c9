/* Compiles a request's `when` and `select` for the profiler. docs/conditions.md has the language.
 * A mistake in the text is ERR_INVALID, with its column in the message and in err->place. */
#pragma once

#include "agent/methods/catalog.h"
#include "profiler/shared/wire/arguments.h"

struct watch;

struct conditions_source {
    const char *when; /* NULL or blank for none */
    const char *const *select;
    size_t select_count;
    enum engine engine;
    /* NULL, or for each method the watch of a line, whose variables take the place of its own. */
    const struct watch *const *lines;
};

/* Needs no process, so a malformed request can be refused before anything is attached. */
MUST_USE bool conditions_check_syntax(const struct conditions_source *source, struct error *err);

struct conditions_code {
    struct writer condition, selection; /* for struct arguments_request; empty for none */
    struct writer warnings;             /* zero-ended sentences, for reader_string */
};

/* Checks names and types against `methods`, which must be those of the request, in its order.
 * In place of methods they may be TypeDefs or Fields, or have no token, and `this` is then such a
 * value. Free `out` either way. */
MUST_USE bool conditions_compile(struct catalog *catalog, const struct conditions_source *source,
                                 const struct method_ref *methods, size_t method_count,
                                 const struct redaction_words *redaction,
                                 struct conditions_code *out, struct error *err);
void conditions_code_free(struct conditions_code *code);

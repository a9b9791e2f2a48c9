/* Checks syntax against the methods of a capture. What is right in none of them is an error, and
 * what is right in only some is null in the others, with a warning. */
#pragma once

#include "agent/conditions/paths.h"
#include "profiler/shared/wire/arguments.h"

struct checker {
    const struct source *source;
    struct arena *arena; /* the syntax's */
    struct declarations declarations;
    const struct secret_names *secrets; /* as in struct path_context */
    const struct method_ref *methods;
    const struct watch *const *lines; /* as in struct conditions_source */
    size_t method_count;
    struct writer *warnings;
    struct error *err;
};

/* Otherwise it is for places, types or fields. */
static inline bool checker_has_calls(const struct checker *checker)
{
    return !checker->lines && (checker->method_count == 0 ||
                               token_table(checker->methods[0].token) == TABLE_METHOD_DEF);
}

/* Of the parameter or variable by this name in a method's record, or BYTECODE_NO_PARAMETER. */
uint16_t checker_parameter_index(const struct checker *checker, size_t method, const char *name);

/* Also turns the names of constants and types into text. */
MUST_USE bool checker_check_condition(struct checker *checker, struct syntax *condition);
MUST_USE bool checker_check_path(struct checker *checker, struct syntax *path);

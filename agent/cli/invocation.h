/* A command, and a command line that has been read for it. */
#pragma once

#include "agent/captures/request.h"
#include "agent/cli/flags.h"

struct invocation;

/* Beside the flags that all commands take, it has one for each of its fields. It may point into
 * itself, so it is not copied. */
struct command {
    const char *name, *about;
    const char *operand; /* the field that plain words go to, or NULL */
    const struct field *tables[KIND_MAX_TABLES + 3];
    /* A failure that it has reported already has an empty `detail`. */
    bool (*run)(const struct invocation *invocation, struct error *err);
    bool asks_agents; /* so its ERR_INVALID means a wrong command line */

    const struct kind *kind; /* of a command that captures */
    struct request_fields request;
};

struct invocation {
    struct command command;
    struct flags flags;
    json_t *given;  /* the fields on the command line, as a request would have them */
    json_t *values; /* all fields, from fields_check */
};

/* Reads the arguments after the command's name. `invocation` is zeroed but for its command. */
MUST_USE bool invocation_parse(struct invocation *invocation, char **arguments, struct error *err);
void invocation_free(struct invocation *invocation);

/* The command's fields in order, or NULL past the last. */
const struct field *invocation_field_at(const struct command *command, size_t index);
/* NULL if the command has no such field. */
const struct field *invocation_field_named(const struct command *command, const char *name);

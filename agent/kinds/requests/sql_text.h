/* Reads SQL just well enough to tell its values from the rest, in the dialects of PostgreSQL,
 * SQLite, SQL Server and MySQL. Any text is accepted, and the time is linear in its length. */
#pragma once

#include "agent/support/numbering.h"
#include "profiler/shared/secrets/secret_names.h"

struct sql {
    const char *text;
    bool has_backslash_escapes; /* and strings in double quotes, as in MySQL */
};

/* Appends the form that all runs of one query share: each literal is `?`, so is a whole IN list,
 * blanks are single, and comments are gone. */
void sql_text_normalize(struct writer *out, struct sql sql);

/* What a text says of its parameters. A zeroed one may be freed. */
struct sql_secrets {
    struct numbering parameters; /* a bool, by the name in lower case and with no prefix */
    bool has_secret_names;
    struct VECTOR(struct reader) literals; /* those that were hidden, without their quotes */
};

/* Appends the text without the literals that are compared with, or stored in, a column that has a
 * secret's name. The profiler cannot see that: to it, EF Core's `@p0` is a harmless name. */
void sql_text_redact(struct writer *out, struct sql sql, const struct secret_names *rules,
                     struct sql_secrets *secrets);

/* `place` counts from 1, and stands for a parameter whose name is empty. */
bool sql_secrets_cover(const struct sql_secrets *secrets, const char *name, uint32_t place);
void sql_secrets_free(struct sql_secrets *secrets);

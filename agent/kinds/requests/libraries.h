/* What `requests` probes: a table of methods in the framework and in libraries, with the paths at
 * which their calls hold what we want. These names are private to each library, so
 * library_probes.c checks each row against the version that is loaded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What a call of the method means. */
enum role {
    ROLE_BEGIN,
    ROLE_ROUTE,   /* counts while the status is 200, since an error page is routed too */
    ROLE_HANDLER, /* for one that the route does not tell */
    ROLE_ERROR,   /* an exception that became an error response */
    ROLE_CLOSED,  /* the connection with this KEY was closed after a whole response */
    ROLE_END,
    ROLE_SQL,        /* lasts as long as its command */
    ROLE_SQL_FAILED, /* its exception is that of the request's last command with this text */
    ROLE_SQL_BEGIN,  /* with the next, for a command that no one call spans; they share a KEY */
    ROLE_SQL_END,
    ROLE_HTTP, /* lasts until the response's headers have come */
    ROLE_LOG,
};

enum datum {
    DATUM_NONE, /* for a row that wants nothing, since a selection cannot be empty */
    DATUM_VERB,
    DATUM_PATH,
    DATUM_QUERY,
    DATUM_ROUTE,
    DATUM_HANDLER_TYPE,
    DATUM_HANDLER_NAME,
    DATUM_HANDLER_ROW, /* in place of its name: see method_lookup.h */
    DATUM_STATUS,
    DATUM_ABORTED,
    DATUM_PROGRESS, /* Kestrel's RequestProcessingStatus */
    DATUM_WRITTEN,  /* the app has written the last byte of its response */
    DATUM_ERROR,
    DATUM_TEXT,
    DATUM_PARAMETERS,
    DATUM_BATCH, /* a list of DbBatchCommand, for a command with no text */
    DATUM_KEY,
    DATUM_URL,
    DATUM_LEVEL,
    DATUM_CATEGORY,
    DATUM_STATE,
    DATUM_COUNT
};

enum {
    LIBRARY_MAX_READS = 20,
    LIBRARY_MAX_METHODS = 3,
};

struct library_row {
    const char *assembly;
    const char *subject; /* what is missing without it, as in "its SQL" */
    enum role role;
    const char *methods[LIBRARY_MAX_METHODS]; /* patterns; the first that fits is used */
    const char *when;                         /* a condition, or NULL */
    /* Where a datum has several paths, the first that is not null counts. One must fit. */
    struct library_read {
        enum datum datum;
        const char *path;
        bool is_early; /* only for a request that began before the capture; these come last */
    } reads[LIBRARY_MAX_READS];
    const char *statement;      /* the SQL of a method that always sends the same */
    bool has_backslash_escapes; /* its SQL is MySQL's */
};

extern const struct library_row library_rows[];
extern const size_t library_row_count;

/* An error is written once, by the function that knows the cause, and reaches the client as it is.
 * It names the remedy where there is one, and never holds a token or a captured value. */
#pragma once

#include "profiler/shared/base/macros.h"

#include <stdbool.h>

/* These numbers cross the wire: append only. */
enum error_kind {
    ERR_INTERNAL,     /* our fault, or the system's */
    ERR_INVALID,      /* malformed or out of range */
    ERR_NOT_FOUND,    /* no such process, capture or method */
    ERR_UNSUPPORTED,  /* not possible in this process or state */
    ERR_TOO_LARGE,    /* past a stated size limit */
    ERR_BUSY,         /* too many at once; may work later */
    ERR_TIMEOUT,      /* the other side did not answer */
    ERR_UNAUTHORIZED, /* no valid token */
    ERR_FORBIDDEN,    /* a valid token without this right */
    /* Only the agent sets these, since an older one would take them for ERR_INTERNAL. */
    ERR_SHUTTING_DOWN,
    ERR_VERSION, /* a profiler or a file is too old or too new for this clrprobe */
    ERR_DAMAGED, /* a stored capture cannot be read */
    ERR_KIND_COUNT
};

/* The part of a request's text that is at fault, for a client to point at. error_set clears it. */
struct error_place {
    const char *field;       /* a string constant; NULL when the error has no place */
    unsigned column, length; /* in code points, counting from 1 */
    int item;                /* in a field that is a list; else -1 */
};

struct error {
    enum error_kind kind;
    struct error_place place;
    char detail[1024]; /* valid UTF-8 even when cut short: jansson rejects anything else */
};

/* All of these return false, so failing takes one statement. */
PRINTF_LIKE(3, 4) bool error_set(struct error *err, enum error_kind kind, const char *format, ...);
/* Puts "CONTEXT: " before the detail. */
PRINTF_LIKE(2, 3) bool error_wrap(struct error *err, const char *format, ...);
/* Adds text after the detail, with no separator. */
PRINTF_LIKE(2, 3) bool error_append(struct error *err, const char *format, ...);
bool error_out_of_memory(struct error *err);

#ifdef __clang_analyzer__
/* The analyzer sees one file at a time, so it must be told that these return false. */
#define error_set(...) (error_set(__VA_ARGS__), false)
#define error_wrap(...) (error_wrap(__VA_ARGS__), false)
#define error_append(...) (error_append(__VA_ARGS__), false)
#define error_out_of_memory(err) (error_out_of_memory(err), false)
#endif

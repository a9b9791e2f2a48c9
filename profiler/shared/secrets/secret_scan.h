/* Finds the secrets in UTF-16 or UTF-8 text by their shapes, in one pass and in linear time. It
 * allocates nothing, so a probe may use it, and it stays within text that another thread changes.
 */
#pragma once

#include "profiler/shared/secrets/secret_names.h"

enum {
    /* This much of what follows a place settles whether a secret starts there. Where the text is
     * cut sooner, whatever might be the start of a secret counts as one. */
    SECRET_LOOKAHEAD_UNITS = 64,
};

struct secret_span {
    uint32_t start, end;
    bool needs_quotes; /* it is a number, array or object of JSON, whose replacement is a string */
};

/* Start the private part at zero. */
struct secret_scan {
    const struct secret_names *rules;
    const uint8_t *units; /* need not be aligned */
    uint32_t length;
    bool is_utf16;
    bool is_cut;       /* the text goes on past `length` */
    uint32_t position; /* how far it has come */

    /* Private. */
    uint32_t floor;             /* the end of the last secret; nothing before it is read again */
    uint32_t not_jwt_until;     /* the end of a run that is no JWT */
    bool has_unclosed_element;  /* so closing tags are not searched for again */
    struct secret_span element; /* the content of an XML element whose tag is being scanned */
};

/* The next secret, which is not empty and lies after the last. False means that there is none left
 * that starts before `until`. One that is given may start later. */
bool secret_scan_next(struct secret_scan *scan, uint32_t until, struct secret_span *out);

/* Whether a whole UTF-8 text has any. */
bool secret_scan_finds_any(const struct secret_names *rules, const char *text);

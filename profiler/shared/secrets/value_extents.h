/* Where a value in text ends. Each function is given its start, and leans to the later end. */
#pragma once

#include "profiler/shared/secrets/scan_units.h"

/* For a value that has no quotes of its own. */
enum value_setting {
    IN_QUERY,             /* or a form */
    IN_ENCODED_QUERY,     /* a URL that is a parameter of another */
    IN_CONNECTION_STRING, /* it may hold blanks */
    IN_LINE,              /* the same, in pairs of any kind */
    IN_HEADER,            /* all the rest of the line */
    IN_QUOTED_HEADER,     /* the same, inside a string */
    IN_BRACES,            /* as in { a: 1, b: 2 } */
    IN_PROSE,             /* one word */
};

uint32_t value_extents_bare(const struct secret_scan *scan, uint32_t start,
                            enum value_setting setting);
/* Of an array or object of JSON. */
uint32_t value_extents_brackets(const struct secret_scan *scan, uint32_t start);
/* Of a value in ODBC's braces. */
uint32_t value_extents_braces(const struct secret_scan *scan, uint32_t start);

/* Whether a quote here closes a string that the name and its value are inside of. */
bool value_extents_is_outer_quote(const struct secret_scan *scan, uint32_t place);

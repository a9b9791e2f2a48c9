/* One pattern, taken apart: [Assembly!]Namespace.Type.Method[(types)][#n], File.cs:42, or
 * Assembly!0x06000012. */
#pragma once

#include "agent/methods/dotted_name.h"
#include "profiler/shared/base/error.h"

enum {
    PATTERN_MAX_BYTES = 4096
};

/* The text of a span is NULL where the pattern lacks that piece. */
struct pattern {
    const char *text; /* as typed; borrowed, and most spans point into it */
    struct span assembly;

    struct span typed_name; /* with generic arguments and any kind of separator */
    struct span name;       /* as dotted_name_write spells it */
    struct span last_part;  /* of `name` */
    struct span parameters; /* between the parentheses */
    uint32_t ordinal;       /* picks one of the methods that match, from 1; 0 for all */
    bool wildcard;          /* in the name */

    struct span file;
    uint32_t line;

    uint32_t token; /* a MethodDef, for a method whose name no pattern can spell; else 0 */

    struct writer storage;
};

/* Fails with ERR_INVALID. Free `out` either way. */
MUST_USE bool pattern_parse(const char *text, struct pattern *out, struct error *err);
void pattern_free(struct pattern *pattern);

bool pattern_allows_assembly(const struct pattern *pattern, const char *name);

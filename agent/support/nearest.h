/* Finds the known name that is nearest to a mistyped one, for "did you mean". */
#pragma once

#include "profiler/shared/base/error.h"

#include <stddef.h>

enum {
    NEAREST_MAX_BYTES = 256 /* of a name; the rest is not compared */
};

/* The insertions, deletions, replacements and swaps of neighbours that turn one name into the
 * other, ignoring the case of ASCII letters. */
size_t nearest_distance(const char *a, const char *b);

/* A search over names that come one at a time. Start with `{.typed = name}`. */
struct nearest {
    const char *typed;
    const char *best; /* the caller's own pointer; NULL until a name is near enough to suggest */
    size_t distance;
};

/* True if `name` is the best so far. A name is near enough when about a third of it differs at
 * most, or when one of the two contains the other. */
bool nearest_consider(struct nearest *search, const char *name);

/* The same over an array. NULL when none is near enough. */
const char *nearest_name(const char *typed, const char *const *names, size_t count);

/* Ends an error about `typed` with `; did you mean "NAME"?`, or with the list of names when none
 * is near. Returns false. */
bool nearest_suggest(struct error *err, const char *typed, const char *const *names, size_t count);

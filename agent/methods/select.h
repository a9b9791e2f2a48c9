/* Turns the patterns of a request into methods. docs/patterns.md has the rules. */
#pragma once

#include "agent/methods/pending_search.h"
#include "profiler/shared/wire/arguments.h"

struct selected_methods {
    struct method_ref *at; /* each once, in the order of the patterns */
    size_t count;
    struct writer warnings; /* zero-ended sentences, for reader_string */
};

/* Refreshes the catalog first, and may trim it. Fails with ERR_NOT_FOUND and near matches if a
 * pattern selects nothing, and with ERR_INVALID if one is malformed or more than `max_methods` are
 * selected. Free `out` either way. To print a method, give catalog_metadata to names_method and
 * names_signature. */
MUST_USE bool select_methods(struct catalog *catalog, const char *const *patterns,
                             size_t pattern_count, size_t max_methods, struct selected_methods *out,
                             struct error *err);
/* The same among the methods that `search` has not taken yet. A pattern may select nothing, and if
 * all do, that is pending_search_finds_nothing. `max_methods` is for all searches together. */
MUST_USE bool select_new_methods(struct catalog *catalog, const char *const *patterns,
                                 struct pending_search *search, size_t max_methods,
                                 struct selected_methods *out, struct error *err);
void selected_methods_free(struct selected_methods *methods);

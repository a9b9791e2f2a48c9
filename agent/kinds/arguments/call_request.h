/* From the fields of a request for calls to what the profiler is asked. */
#pragma once

#include "agent/kinds/arguments/probed_methods.h"
#include "agent/methods/select.h"
#include "agent/recording/kind.h"

enum {
    CALL_MAX_CONDITION_CHARS = 4096
};

/* Rows for the table of any kind that records values. */
// clang-format off
#define VALUE_LIMIT_FIELDS \
    {"depth", FIELD_NUMBER, .fallback = 3, .most = 8, .about = "Levels of objects.", \
     .label = "Levels of objects"}, \
    {"items", FIELD_NUMBER, .fallback = 100, .most = 10000, .about = "Items of each collection.", \
     .label = "Items of a collection"}, \
    {"chars", FIELD_NUMBER, .fallback = 1000, .most = 100000, \
     .about = "Characters of each string.", \
     .label = "Characters of a string"}
// clang-format on

/* Those that choose methods and calls, and those that the kind `locals` has too. */
extern const struct field call_method_fields[], call_request_fields[];
/* The same fields, in the words of calls and in those of the passes of a line. */
extern const struct field call_event_fields[], line_event_fields[];

/* Checks the syntax of `when` and `select`. */
MUST_USE bool call_request_check(const json_t *values, struct error *err);

/* Stores the paths of `select`, which events refer to by their index. */
void call_request_define_selection(const json_t *values, struct recording *recording);

/* `search` is NULL unless the capture is pending. */
MUST_USE bool call_request_find_methods(struct catalog *catalog, const json_t *values,
                                        struct pending_search *search,
                                        struct selected_methods *selected, struct error *err);

struct watch;

/* The methods to probe: those that were chosen, and then more. */
struct call_targets {
    const struct method_ref *all;
    size_t count, chosen_count;
    const struct watch *const *lines; /* NULL, or the watch that each chosen one stands for */
};

/* Compiles the conditions, opens a row of the tally for each target, and writes an
 * arguments_request. */
MUST_USE bool call_request_write(const json_t *values, struct recording *recording,
                                 struct catalog *catalog, const struct call_targets *targets,
                                 struct writer *request, struct error *err);

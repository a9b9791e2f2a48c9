/* The watches of one capture: what the profiler is told of each, and what is kept to put names and
 * lines to the values that it sends. A zeroed list is empty. */
#pragma once

#include "agent/locals/sites.h"
#include "agent/locals/variables.h"

struct site_notes {
    const char *file;
    uint32_t line;
    bool is_late; /* a `finally` has run since the return or the throw, so it has no values */
    struct reader constants;    /* those in scope, as stored parts */
    struct reader dereferences; /* see null_cause.h */
};

struct planned_watch {
    struct method_ref method; /* whose IL it is in */
    struct watch *watch;      /* its types last only as the module's metadata does */
    const struct site_notes *sites;
    uint32_t left_out; /* variables that it had no room for */
};

struct watches {
    struct VECTOR(struct planned_watch) list;
    struct arena arena;
};

void watches_free(struct watches *watches);

/* A method that is ready for watches to be planned in it. */
struct watchable {
    struct body body;
    struct source_variables variables;
};

/* Fails as body_open does. Free it either way. */
MUST_USE bool watchable_open(struct watchable *method, struct catalog *catalog,
                             struct method_ref ref, const struct secret_names *rules,
                             struct error *err);
void watchable_free(struct watchable *method);

/* Each adds one watch. `index` is that of an instruction. */
MUST_USE bool watches_add_line(struct watches *watches, struct watchable *method, uint32_t index,
                               struct error *err);
MUST_USE bool watches_add_whole(struct watches *watches, struct watchable *method,
                                enum watch_purpose purpose, struct error *err);

/* Appends the parts that the profiler sent for a site in their stored form, which needs no watch
 * to be read. False if there is no such site, or they are malformed. */
MUST_USE bool watches_store_parts(struct writer *out, const struct planned_watch *watch,
                                  uint32_t site, struct reader parts, bool with_constants);

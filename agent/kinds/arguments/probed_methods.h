/* The methods of one capture: their names, and what the profiler made of each. A method's index is
 * that of its records and of its row in the tally. A zeroed list is empty. */
#pragma once

#include "agent/methods/catalog.h"
#include "profiler/shared/wire/arguments.h"

#include <jansson.h>

struct probed_method {
    size_t names_offset, names_size; /* in `names` */
    enum method_state state;
    char *reason; /* NULL for none */
};

struct probed_methods {
    struct probed_method *at;
    uint32_t count;
    struct writer names;
    bool lacks_parameter_names;
};

MUST_USE bool probed_methods_fill(struct probed_methods *list, struct catalog *catalog,
                                  const struct method_ref *methods, size_t count,
                                  struct error *err);
void probed_methods_free(struct probed_methods *list);

/* The body of its DEFINITION_METHOD, which begins with its name. */
struct reader probed_methods_names(const struct probed_methods *list, uint32_t index);

/* A refusal is final: it can overtake the reply that calls the method armed. */
void probed_methods_set_status(struct probed_methods *list, uint32_t index,
                               const struct method_status *status);
uint32_t probed_methods_count_in(const struct probed_methods *list, enum method_state state);

/* Sets an ERR_UNSUPPORTED that gives the reasons for the refusals. Returns false. */
bool probed_methods_explain_refusals(const struct probed_methods *list, struct error *err);

/* {method, signature} */
json_t *probed_methods_identity(const struct probed_methods *list, uint32_t index);
/* [{method, signature, state, reason}] */
json_t *probed_methods_to_json(const struct probed_methods *list);

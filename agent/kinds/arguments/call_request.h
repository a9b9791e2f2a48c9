/* From the fields of a request for calls to what the profiler is asked. */
#pragma once

#include "agent/kinds/arguments/probed_methods.h"
#include "agent/methods/select.h"
#include "agent/recording/kind.h"

extern const struct field call_request_fields[];

/* Checks the syntax of `when` and `select`. */
MUST_USE bool call_request_check(const json_t *values, struct error *err);

/* Stores the paths of `select`, which events refer to by their index. */
void call_request_define_selection(const json_t *values, struct recording *recording);

/* Sets `all` to the struct method_refs to probe: those that were chosen, and then more. */
typedef bool method_adder(void *context, struct catalog *catalog,
                          const struct selected_methods *chosen, struct reader *all,
                          struct error *err);

/* `add_methods` may be NULL. Finds the methods, opens a row of the tally for each, and writes an
 * arguments_request. */
MUST_USE bool call_request_prepare(const json_t *values, struct recording *recording,
                                   struct probed_methods *methods, method_adder *add_methods,
                                   void *context, struct writer *request, struct error *err);

/* `locals` in an `arguments` capture: each method gets a watch of its exits, in a further row. */
#pragma once

#include "agent/kinds/arguments/arguments.h"

/* For `add_methods` and `set_added_status`. */
MUST_USE bool exit_watches_add(void *state, struct catalog *catalog,
                               const struct selected_methods *chosen, struct reader *all,
                               struct error *err);
void exit_watches_set_status(void *state, uint32_t index, struct method_status status);

/* Replaces an exit's parts with their stored form. False if they are malformed. */
MUST_USE bool exit_watches_store(struct arguments *self, struct reader *parts);

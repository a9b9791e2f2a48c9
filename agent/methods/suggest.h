/* Says why a pattern matched nothing, and what would have. */
#pragma once

#include "agent/methods/catalog.h"
#include "agent/methods/pattern.h"

/* Fills `err` with ERR_NOT_FOUND, and returns false. */
bool suggest_for_pattern(struct catalog *catalog, const struct pattern *pattern, struct error *err);

/* Returns whether the app's own code has names near the pattern in each of its parts. If so, fills
 * `err` with ERR_NOT_FOUND, those names, and how to ask for the framework's method instead. */
bool suggest_own_code(struct catalog *catalog, const struct pattern *pattern,
                      struct method_ref in_framework, struct error *err);

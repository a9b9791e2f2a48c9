/* The table of capture kinds. */
#pragma once

#include "agent/recording/kind.h"

extern const struct kind *const all_kinds[]; /* ended by NULL */

/* NULL for an unknown name. */
const struct kind *kinds_find(const char *name);

/* Ends an error with the kind nearest to `typed`, or with all of them. Returns false. */
bool kinds_suggest(struct error *err, const char *typed);

/* Pages of captures, newest first. */
#pragma once

#include "agent/captures/registry.h"

/* {captures, next}. `rule` is a name and `before` an id, or NULL. A page of very large captures
 * ends early; `next` is null only at the end. Running captures are shown as they were up to a
 * second ago. */
json_t *listing_page(struct registry *registry, const char *rule, size_t limit, const char *before,
                     struct error *err);

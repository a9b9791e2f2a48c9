/* Finds, for many methods of one module at once, all the methods that print the same name. */
#pragma once

#include "agent/methods/method_list.h"
#include "agent/support/numbering.h"
#include "profiler/shared/image/metadata.h"

struct namesakes {
    struct numbering types;   /* the names of those that the methods are written in */
    struct numbering methods; /* by name, a struct writer of tokens */
    struct writer name;
};

/* False when out of memory. Free `out` either way. */
MUST_USE bool namesakes_find(const struct metadata *md, const struct method_ref *methods,
                             size_t count, struct namesakes *out);
void namesakes_free(struct namesakes *namesakes);

/* The tokens, for the name of one of those methods. */
struct reader namesakes_of(const struct namesakes *namesakes, const char *name);

/* The names that could have been meant, for the end of an error. A zeroed list is empty. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

struct names_list {
    struct writer names; /* zero-ended, each once */
};

void names_list_add(struct names_list *list, const char *name);

/* Appends `; did you mean "NAME"?` if one is near, then "HEADING: a, b, c". Frees the list.
 * Returns false. */
bool names_list_explain(struct names_list *list, const char *typed, const char *heading,
                        struct error *err);

#include "agent/methods/framework.h"

#include "profiler/shared/base/macros.h"

#include <stdlib.h>
#include <string.h>

static const char *const names[] = {
#include "agent/methods/framework_names.inc"
};

static int compare_names(const void *key, const void *entry)
{
    return strcmp(key, *(const char *const *)entry);
}

bool framework_has_assembly(const char *name)
{
    return bsearch(name, names, COUNT_OF(names), sizeof *names, compare_names) != NULL;
}

/* Names a request's handler so that the name works as a pattern. Reflection calls a lambda
 * `<<Main>$>b__0_1`, and only the metadata tells what clrprobe calls it. A zeroed one is empty. */
#pragma once

#include "agent/support/numbering.h"
#include "agent/targets/target.h"

struct handlers {
    struct numbering names; /* a char *, by the type's and the method's name in reflection */
};

/* Lives until handlers_free. NULL if it cannot be named. It may borrow the target's catalog. */
const char *handlers_name(struct handlers *handlers, struct target *target, const char *type,
                          const char *method);
void handlers_free(struct handlers *handlers);

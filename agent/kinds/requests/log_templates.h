/* The templates of [LoggerMessage] methods whose generator has made a struct for the state. Such a
 * struct holds only the values, and the template is a literal in its code. A zeroed one is empty.
 */
#pragma once

#include "agent/render/type_table.h"
#include "agent/support/numbering.h"
#include "agent/targets/target.h"

struct log_templates {
    struct numbering by_type; /* a char *, by the type's id */
};

/* Lives until log_templates_free. NULL for any other type. It may borrow the target's catalog. */
const char *log_templates_find(struct log_templates *templates, struct target *target,
                               const struct type_definition *type);
void log_templates_free(struct log_templates *templates);

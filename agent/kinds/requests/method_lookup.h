/* Finds a method's metadata from the names that reflection and captured values give. */
#pragma once

#include "agent/targets/target.h"

/* All of it lives only during the call of `describe`. */
struct found_method {
    struct catalog *catalog;
    struct catalog_module *module;
    const struct metadata *md;
    uint32_t token;
};

/* Has `describe` write to the empty `out`, which stays empty if there is no such method. `type` is
 * a full name. `method` is a name, or # and the low 12 bits of its row as a number. It borrows the
 * target's catalog, and may read many modules, so keep the result. */
void method_lookup(struct writer *out, struct target *target, const char *type, const char *method,
                   void (*describe)(struct writer *out, const struct found_method *found));

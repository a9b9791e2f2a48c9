/* Follows a reference to a type or a method into the loaded module that defines it. */
#pragma once

#include "agent/methods/catalog.h"
#include "profiler/shared/wire/arguments.h"

/* `md` lives as catalog_metadata says. */
struct defined_type {
    struct catalog_module *module;
    const struct metadata *md;
    uint32_t token; /* a TypeDef */
};

/* `token` is a TypeDef, a TypeRef or the TypeSpec of a generic instance, in `from`. Forwarders and
 * nesting are followed. False if no loaded module defines it: the app loads assemblies lazily. */
MUST_USE bool resolve_type(struct catalog *catalog, struct catalog_module *from, uint32_t token,
                           struct defined_type *out);

/* The same for a MethodDef or a MemberRef. */
MUST_USE bool resolve_method(struct catalog *catalog, struct catalog_module *from, uint32_t token,
                             struct method_ref *out);

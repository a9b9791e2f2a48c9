/* Works out the declared type of a path in one method. */
#pragma once

#include "agent/conditions/declared.h"
#include "agent/conditions/syntax.h"
#include "profiler/shared/image/watch.h"
#include "profiler/shared/secrets/secret_names.h"

struct path_context {
    const struct source *source;
    struct declarations *declarations;
    const struct secret_names *secrets; /* NULL where a path may end in a secret */
    struct catalog_module *module;
    const struct metadata *md;
    uint32_t method;
    const struct watch *line; /* NULL, or its variables are the roots */
    struct error *err;
    /* Set to the first step that only the running app can check, and the type that it starts at. */
    const struct syntax_step *unchecked;
    const struct declared *unchecked_owner;
    /* Set on failure: how many of the path's parts were right, its root included. */
    uint32_t parts_found;
};

/* NULL sets context->err. The type lives in the declarations' arena. */
const struct declared *paths_type(struct path_context *context, struct syntax *path);

/* BYTECODE_NO_PARAMETER if the method has none by this name. */
uint16_t paths_parameter_index(const struct metadata *md, uint32_t method, const char *name);
uint16_t paths_variable_index(const struct watch *line, const char *name);

/* The variables of a method as its source has them, and where the compiler has put each. */
#pragma once

#include "agent/locals/body.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/image/watch.h"
#include "profiler/shared/secrets/secret_names.h"

enum home {
    HOME_ARGUMENT,
    HOME_OUT_ARGUMENT,
    HOME_LOCAL,
    HOME_MACHINE,        /* a field of the state machine */
    HOME_CLOSURE,        /* a field of an object that is made anew for each pass of its scope */
    HOME_STRUCT_CLOSURE, /* that of a local function, which is not */
};

struct source_variable {
    struct variable place; /* without what watch_read fills in */
    enum home home;
    bool has_scope; /* otherwise it is there all the time */
    struct il_scope scope;
    uint32_t sure_end; /* see closure_sure_end */
    bool starts_assigned;
    bool is_fleeting; /* a byref or a ref struct, which an await of a runtime-async method loses */
    const uint8_t *states; /* see assignments.h */
};

struct source_constant {
    const char *name;
    struct il_scope scope;
    struct reader value; /* as profiler/shared/wire/values.h encodes it, and redacted */
};

/* `this` comes first, then the parameters, and then the locals, outer ones first. */
struct source_variables {
    struct VECTOR(struct source_variable) list;
    struct VECTOR(struct source_constant) constants;
};

/* What they point to lives in the body. False when out of memory. Free `out` either way. */
MUST_USE bool variables_find(struct body *body, const struct secret_names *rules,
                             struct source_variables *out);
void variables_free(struct source_variables *variables);

/* A method's parameters as the source declares them, `this` left out. Nothing allocates. */
#pragma once

#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/signature.h"

enum passing {
    PASS_BY_VALUE,
    PASS_REF,
    PASS_IN, /* also `ref readonly` */
    PASS_OUT,
};

struct parameter {
    uint32_t index;   /* from 0 */
    uint32_t token;   /* of its Param row, or 0 */
    const char *name; /* "" if the assembly has none; see parameter_write_name */
    enum passing passing;
    struct reader declared_type; /* as in the signature, BYREF included */
    struct reader type;          /* of the value: without the BYREF */
    bool closure; /* not in the source: it hands a local function the variables it captures */
};

struct parameters {
    struct method_signature signature; /* for the caller to read */
    uint32_t result_token; /* the same: the Param row with the result's attributes, or 0 */
    const struct metadata *md;
    struct token_range rows;
    struct reader types;
    uint32_t next_index;
};

/* False if `method` is not a MethodDef with a well-formed signature. */
MUST_USE bool parameters_begin(struct parameters *list, const struct metadata *md, uint32_t method);
bool parameters_next(struct parameters *list, struct parameter *out);

/* Its name, or "arg0" and so on where it has none, as valid UTF-8. */
void parameter_write_name(struct writer *out, const struct parameter *parameter);

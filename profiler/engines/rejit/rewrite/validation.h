/* What the passes of validate.c share. */
#pragma once

#include "profiler/engines/rejit/rewrite/added_rows.h"
#include "profiler/shared/image/il.h"
#include "profiler/shared/image/signature.h"

struct validation {
    const struct metadata *md;
    const struct added_rows *added;
    struct il_body body;
    struct method_signature signature;
    struct type_list locals;
    uint16_t *depths; /* NULL, or gets that of the stack before each instruction */
    struct error *err;
};

/* Reports that the instruction at `index` breaks `rule`, and returns false. */
static inline bool validation_fail(const struct validation *v, uint32_t index, const char *rule)
{
    return error_set(v->err, ERR_INVALID, "%s at IL_%04x", rule,
                     v->body.instructions[index].offset);
}

/* Of a field, a method, an instance of a generic method or a calli; failed if there is none. */
struct reader validation_signature(const struct validation *v, uint32_t token);

/* Exception regions, and every transfer of control between them. */
MUST_USE bool validate_regions(const struct validation *v);
/* The evaluation stack along every path. The other passes must have succeeded. */
MUST_USE bool validate_stack(const struct validation *v);

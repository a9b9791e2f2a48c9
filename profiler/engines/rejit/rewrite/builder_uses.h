/* Finds where a MoveNext awaits and where it completes, whichever compiler made it. */
#pragma once

#include "profiler/shared/image/il.h"
#include "profiler/shared/image/metadata.h"

/* What a call instruction does with the state machine's builder, or with an iterator's promise. */
enum builder_use {
    USE_NONE,
    USE_AWAIT,
    USE_SET_VOID_RESULT,
    USE_SET_RESULT,
    USE_SET_EXCEPTION,
};

struct builder_uses {
    uint8_t *at; /* enum builder_use, for each instruction */
    /* The builder is `argument.field`, or in F# `argument.field.inner_field`. The tokens are as the
     * IL has them: MemberRefs if the types are generic. */
    uint32_t machine_argument, field, inner_field;
    struct reader result_type; /* failed if there is no USE_SET_RESULT */
    bool has_steps;            /* it is an async iterator's */
};

/* `builder_field` is that of struct state_machine. Fails with ERR_UNSUPPORTED unless every use is
 * understood: one that was missed would leave calls open for ever. Free `out` either way. */
MUST_USE bool builder_uses_find(const struct metadata *md, uint32_t move_next,
                                const struct il_body *code, uint32_t builder_field,
                                struct builder_uses *out, struct error *err);
void builder_uses_free(struct builder_uses *uses);

/* The link between an async method or iterator and the type that a compiler made of its body. An
 * attribute gives it where there is one, and otherwise the IL does: see makers.h.
 * Both directions scan: keep the answer if it is needed often. */
#pragma once

#include "profiler/shared/image/made_types.h"

enum state_machine_kind {
    STATE_MACHINE_NONE,
    STATE_MACHINE_ASYNC,
    STATE_MACHINE_ITERATOR,
    STATE_MACHINE_ASYNC_ITERATOR,
    STATE_MACHINE_RUNTIME_ASYNC, /* the runtime suspends the method itself: there is no type */
};

/* A token is 0 where the part is missing. */
struct state_machine {
    enum state_machine_kind kind;
    uint32_t type;      /* TypeDef */
    uint32_t move_next; /* MethodDef */

    /* The rest is for STATE_MACHINE_ASYNC. */
    uint32_t builder_field; /* the Field that is the builder or, in F#, that holds it */
    uint32_t builder_type;  /* TypeDef or TypeRef */
    /* An async iterator's MoveNextAsync counts as an async method, which runs one step. This is the
     * Field that it completes in place of a task. */
    uint32_t promise_field;
    /* The type's arguments are those of the method's type and then the method's own, in order. */
    bool has_same_type_arguments;
    /* In F#, a method may have code of its own before the machine starts. That code may return
     * without starting it, and may call something that calls the method again. */
    bool is_conditional, may_reenter;
    uint32_t start_index; /* of the instruction that starts it */
};

/* Always fills `out`, and returns out->kind. A method has a state machine only if it returns what
 * that produces. Of several, as in the branches of an F# `match`, this is the first. */
enum state_machine_kind state_machine_of(const struct metadata *md, uint32_t method,
                                         struct state_machine *out);

/* Replaces `machine` with the next of the method's. False if there is none. */
bool state_machine_next(const struct metadata *md, uint32_t method, struct state_machine *machine);

/* The MethodDef that has the source of the TypeDef `type` in its own, or 0 unless that is a state
 * machine or a part of an F# task. */
uint32_t state_machine_source(const struct metadata *md, uint32_t type);

/* The MoveNextAsync of an async iterator's type, or 0 for any other type. */
uint32_t state_machine_step(const struct metadata *md, uint32_t type);

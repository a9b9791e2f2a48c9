/* The pieces that every kind of point is made of: see probe_abi.h. */
#pragma once

#include "profiler/engines/rejit/rewrite/assembler.h"

struct emitter {
    const struct rewrite_request *request;
    struct method_signature signature; /* of the method */
    struct assembler code;
    struct added_rows added;
    uint32_t call, progress, reply; /* locals */
    struct watch_points *watches;   /* NULL without any */
};

/* A call to a point's function, while its slots are being pushed. */
struct point_call {
    const struct probe_point *point;
    uint32_t start; /* label */
    uint32_t slot_count;
    bool allows_no_try; /* the stack holds values, or this is inside a filter */
};

/* NULL if the request has no such point. */
const struct probe_point *emitter_point(const struct emitter *e, enum point_kind kind);

/* Declares the locals above, and zeroes `call` and `progress`. */
void emitter_begin(struct emitter *e);

/* Each branches with IL_BRTRUE or IL_BRFALSE. */
void emitter_test_word(struct emitter *e, const void *word, enum il_opcode branch, uint32_t label);
void emitter_test_armed(struct emitter *e, enum il_opcode branch, uint32_t label);
void emitter_test_traced(struct emitter *e, enum il_opcode branch, uint32_t label);
void emitter_test_call(struct emitter *e, enum il_opcode branch, uint32_t label);

/* How many slots emitter_type_argument_slots fills. */
uint32_t emitter_type_argument_count(const struct emitter *e);

struct point_call emitter_begin_call(struct emitter *e, enum point_kind kind);
struct point_call emitter_begin_call_of(struct emitter *e, const struct probe_point *point,
                                        const struct method_context *context);
/* A variable's address, or the value of one that is a native integer. */
void emitter_slot(struct emitter *e, struct point_call *call, enum il_access access,
                  uint32_t index);
void emitter_type_argument_slots(struct emitter *e, struct point_call *call);
/* The same, whatever the request says. */
void emitter_all_type_argument_slots(struct emitter *e, struct point_call *call);

/* For a point that always answers PROBE_DONE. The stack may hold values. */
void emitter_call_once(struct emitter *e, const struct point_call *call);
/* The same, and it leaves the reply on the stack. */
void emitter_call_for_value(struct emitter *e, const struct point_call *call);
/* Goes to `done` on PROBE_DONE, and otherwise on, having waited if it was asked to. What follows
 * must end with emitter_repeat. */
void emitter_call_and_wait(struct emitter *e, const struct point_call *call, uint32_t done);
void emitter_repeat(struct emitter *e, const struct point_call *call);
/* The whole loop, for a point that answers only PROBE_DONE or PROBE_WAIT. It goes by `progress`. */
void emitter_call_until_done(struct emitter *e, const struct point_call *call, uint32_t done);

/* Ends a filter that lets the exception pass, and adds the handler that it must have. */
void emitter_end_filter(struct emitter *e, struct il_clause *clause);

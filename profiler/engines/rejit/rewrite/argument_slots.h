/* Chooses the variable whose address a probe gets for an argument.
 *
 * As a rule that is the argument itself, which adds nothing to the frame. But once its address is
 * taken, the JIT keeps it in memory, checks every index against it, and holds its object alive to
 * the method's end. So in a method that loops, small arguments are copied to locals. */
#pragma once

#include "profiler/engines/rejit/rewrite/emitter.h"

struct argument_slots {
    struct argument_slot {
        struct il_variable address;
        bool is_object_copy;
    } at[PROBE_MAX_SLOTS];
    uint32_t count;
};

enum copying {
    COPYING_NONE, /* it may be large */
    COPYING_VALUE,
    COPYING_OBJECT,
};

bool argument_slots_has_loop(const struct il_body *body);
enum copying argument_slots_copying(const struct emitter *e, struct reader type);
/* Failed where it is not plain whether `this` is an object or a byref: the collector must know. */
struct reader argument_slots_type_of_this(const struct emitter *e);

/* These emit the copying. For POINT_ENTRY: `this` if asked for, and each parameter. */
void argument_slots_for_entry(struct emitter *e, bool with_this, struct argument_slots *out);
/* For POINT_RETURN, before the original runs: each byref parameter. */
void argument_slots_for_return(struct emitter *e, struct argument_slots *out);

void argument_slots_pass(struct emitter *e, struct point_call *call,
                         const struct argument_slots *slots);
/* Lets go of the objects that the copies refer to. */
void argument_slots_clear(struct emitter *e, const struct argument_slots *slots);

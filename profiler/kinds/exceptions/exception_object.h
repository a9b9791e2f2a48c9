/* Reads a thrown object, on its thread and in cooperative mode, where it stands still. Unlike
 * profiler/values it needs no layout thread, which cannot work beside another profiler.
 * The rules of object_fields.h hold. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/writer.h"

enum {
    EXCEPTION_MAX_CAUSES = 9, /* the exception itself, and its inner ones */
    EXCEPTION_MAX_MESSAGE_UNITS = 1000,
};

/* Control thread, before the rest. False if CoreLib is not as we know it. */
MUST_USE bool exception_object_prepare(void);

class_id exception_object_class(const void *object);

/* Whether it is going on from an earlier throw, as after `await` or `throw;`. `throw e;` is not. */
bool exception_object_is_rethrown(const void *object);

/* From the exception's own trace. Unlike a stack walk, that sees into catch and finally blocks.
 * Each is an address with marks, or 0 if the trace does not have it. */
struct trace_ends {
    uint64_t innermost[4]; /* the throw is in the first that is no hidden helper */
    uint64_t caught_at;    /* what the catching method was running */
};

struct trace_ends exception_object_trace_ends(const void *object, function_id catcher);

/* Followed by a block of UTF-16: the start of the message. */
struct copied_cause {
    class_id type;
    uint32_t message_units; /* of the whole message */
    uint8_t has_message;
    uint8_t is_partial; /* its type's code computes more of the message than is stored */
    uint16_t has_inner;
};

/* Appends one for the exception and for each inner one, as far as the fixed `out` has room. */
void exception_object_copy_causes(const void *object, struct writer *out);

/* What the generated IL of one method hands to its probes. It is never freed, because old code
 * keeps running after a revert, and it knows captures only by their slots. */
#pragma once

#include "profiler/calls/probe_abi.h"
#include "profiler/shared/wire/messages.h"

#include <stdatomic.h>

struct fast_reject;
struct shape;

struct method_context {
    _Atomic uint32_t armed;   /* a bit for each slot; no call is looked at while it is 0 */
    _Atomic uint32_t traced;  /* those of them that build call trees */
    _Atomic uint32_t callees; /* those of these for which it is never a root */
    _Atomic uint32_t tagging; /* those of `armed` for which its calls tag their contexts */
    uint8_t type_argument_count, parameter_count;
    bool has_this, has_result;
    bool sees_end;
    bool awaited;           /* a call may end after it has left its thread */
    bool has_state_machine; /* it is `awaited`, and its MoveNext takes the call over */
    bool is_runtime_async;  /* it is `awaited`, and the runtime suspends it */
    bool may_reenter;       /* it can be called again before that has happened */
    uint8_t returned_task;  /* enum task_type: it is `awaited`, and may end with that task */
    bool hands_task; /* it is not `sees_end`, but hooks see it return a task that is not followed */
    bool gives_source_result; /* see task_sources.h */
    const struct shape *shape;
    const uint8_t *presences; /* of the first site, where this is the context of a watch */
    const struct fast_reject *_Atomic fast_reject; /* NULL unless the armed slots have one */
    uint16_t rows[CAPTURE_SLOT_COUNT]; /* the method's index in each armed slot's capture */

    /* Async calls that have handed on their continuation, and are not yet filed under a key. */
    _Atomic uint32_t suspending_count;
    /* Completions that gave up waiting for such a call. */
    _Atomic uint32_t missed_count;
};

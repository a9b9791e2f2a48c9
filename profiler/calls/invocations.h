/* The calls whose end some capture wants to see. Generated IL keeps an invocation's id, never a
 * pointer. The table is static, since old code may report an end at any later time.
 * No lock; any thread, unless said otherwise. */
#pragma once

#include "profiler/calls/probe_abi.h"
#include "profiler/runtime/app_threads.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    INVOCATION_COUNT = 16384
};

struct method_context;

/* An instant or a duration, on the three clocks of delays.h. */
struct call_time {
    int64_t own_ns, least_ns, most_ns;
};

/* The thread that runs the call owns it. While it is suspended, whoever resumes it does. */
struct invocation {
    _Alignas(64) _Atomic uint64_t id; /* 0 while free */
    uint32_t generation;
    _Atomic uint32_t slots; /* the captures that have yet to see its end */
    const struct method_context *_Atomic method;
    _Atomic uint64_t key; /* while suspended */
    struct call_time end; /* zeros until it is read */
    union {               /* the next call up its thread's stack that is at the same stage */
        uint64_t outer_starting_call;
        uint64_t outer_suspending_call;
    };
    const void *suspending_box; /* MoveNext's `&box`, while `suspending` */
    uint32_t missed_before_suspending;
    bool suspending;
    bool was_reentered; /* before its state machine started, which then must not take it over */
    uint8_t naming, result_secrecy; /* see values.h */

    bool is_waiting; /* it has been given to invocation_wait_for */
    uint16_t source_token;
    uint64_t next_waiting; /* an id, or 0. In a source's GetResult: the calls that it consumes */

    _Atomic uint64_t released_id; /* see invocation_release */

    /* For delays.h. */
    const struct app_thread *thread; /* of a call that stays on it */
    _Atomic int64_t charged_ns;
    int64_t opened_ns;
    _Atomic uint32_t awaiter, last_delay; /* the first is a tag */

    /* Where on the stack the exceptions that POINT_FILTER keeps were being dispatched. */
    uint32_t exception_count;
    uintptr_t exception_places[PROBE_EXCEPTION_COUNT];
};

/* NULL when too many calls are open. */
struct invocation *invocation_open(const struct method_context *method);
void invocation_close(struct invocation *invocation);

/* The control thread only ever clears bits, so the first needs no locked instruction. */
static inline void invocation_add_slot(struct invocation *invocation, uint8_t slot)
{
    if (atomic_load_explicit(&invocation->slots, memory_order_relaxed) == 0)
        atomic_store_explicit(&invocation->slots, UINT32_C(1) << slot, memory_order_release);
    else
        invocation->slots |= UINT32_C(1) << slot;
}

/* NULL if it has been closed, and for the id 0. */
struct invocation *invocation_from_id(uint64_t id);

/* Below INVOCATION_COUNT, and distinct among open invocations. */
static inline uint32_t invocation_index(uint64_t id)
{
    return (uint32_t)id % INVOCATION_COUNT;
}

/* An id in 32 bits, for where taking a much later call for an earlier one does no harm. */
static inline uint32_t invocation_tag(const struct invocation *invocation)
{
    uint64_t id = invocation->id;
    return (uint32_t)(id >> 32) * INVOCATION_COUNT + invocation_index(id);
}

/* As invocation_from_id. */
struct invocation *invocation_from_tag(uint32_t tag);

/* No index from here on has been used yet. */
uint32_t invocations_used_count(void);

/* Gives up ownership, so that the call can be found by the key of its task. False if it is full. */
bool invocation_suspend(struct invocation *invocation, uint64_t key);
/* Takes ownership. NULL if no call of this method is suspended under the key. */
struct invocation *invocation_resume(const struct method_context *method, uint64_t key);
/* The same, but the call stays filed. */
struct invocation *invocation_find_suspended(const struct method_context *method, uint64_t key);

/* The runtime suspends a runtime-async call unseen, and may never resume it. So its probes give it
 * up as they leave, and claim it again. That gives NULL if it has been closed meanwhile. */
void invocation_release(struct invocation *invocation);
struct invocation *invocation_claim(uint64_t id);

/* Any number of calls, of any methods, can wait under one key. It is one of these, plus a task's
 * Id or what stands for a source. */
#define WAITING_FOR_TASK (UINT64_C(2) << 32)
#define WAITING_TO_RUN (UINT64_C(3) << 32)
#define WAITING_FOR_SOURCE (UINT64_C(1) << 63)

/* How many wait, by the low bits of their keys. */
extern _Atomic uint16_t invocations_waiting_counts[TASK_FILTER_SIZE];

static inline bool invocations_may_wait_for(uint64_t key)
{
    return invocations_waiting_counts[key % TASK_FILTER_SIZE] > 0;
}

/* Gives up ownership, unless the table is full. */
bool invocation_wait_for(struct invocation *invocation, uint64_t key);
/* Takes ownership of them all. Returns the id of the one that began to wait first, or 0. */
uint64_t invocations_take_waiting(uint64_t key);

/* Control thread, once no probe can see the slot's capture. Closes the suspended calls that no
 * capture is left to wait for, since their state machines may never run a probe again. */
void invocations_forget_slot(uint8_t slot);

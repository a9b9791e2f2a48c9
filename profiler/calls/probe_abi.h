/* The contract between generated IL and the C probes.
 *
 * A rewritten method has two zeroed 64-bit locals, `call` and `progress`, which belong to the
 * probes, and a null local `thread`. At a point it runs:
 *
 *     while ((reply = function(method, &call, &progress, {slots...})) != PROBE_DONE) {
 *         if (reply == PROBE_WAIT)
 *             try { } finally { wait(&progress); }
 *         thread = Thread.CurrentThread;    // at POINT_ENTRY only
 *     }
 *
 * A probe leaves `progress` at 0 when it is done, and never otherwise, so most points test that.
 * `function` is called with SuppressGCTransition, so objects stay still and it must not block.
 * `wait` is an ordinary unmanaged call, and may. Every argument and the reply are native integers.
 * The IL builds no array. It fills the argument registers with zeros, so that the slots lie in
 * order on the stack, and PROBE gives the probe a pointer to them.
 *
 * In the slots below, "type arguments" are the type handles of the declaring type's generic
 * parameters and then the method's, and are there only if the request asks for them. The address
 * of a byref parameter, of a byref result or of a struct's `this` is the address of that pointer.
 */
#pragma once

#include "profiler/shared/base/macros.h"

#include <stdint.h>

enum point_kind {
    /* If *armed. Slots: &thread, type arguments, &this (except in static methods and constructors),
     * each parameter's address, and the identity hash of `this` if the request asks for it. */
    POINT_ENTRY,
    /* If call != 0. Slots: type arguments, &result (unless void), each byref parameter's address.
     * Where the request says that the result is a task, two more come first: &task, an object local
     * that the probe may store to, and `hash`. See PROBE_NAME_TASK. */
    POINT_RETURN,
    /* Before and after an await of a runtime-async method; see await_points.c. No slots, no loop.
     */
    POINT_AWAITING,
    POINT_AWAITED,
    /* When the search for an exception's handler passes the method. Slots: the
     * addresses of PROBE_EXCEPTION_COUNT object locals, which the probe may store to. Afterwards
     * the exception is stored in the first. No loop. */
    POINT_FILTER,
    /* If call != 0, while an exception leaves the method. Slots: those of POINT_FILTER. */
    POINT_THROW,

    /* Before POINT_ENTRY. No slots, no loop. Unless the reply is 0, the IL then runs
     * `new AsyncLocal<object>().Value = (long)reply`; see profiler/shared/wire/requests.h. */
    POINT_TAG,

    /* At each site of a watch, if its own *armed; see watch_points.c. It is given its own context.
     * Slots: &thread, type arguments, the address of each variable's root, and the site's index. */
    POINT_WATCH,

    /* The rest are in an async method's MoveNext. `box` is a byref local that points at the
     * builder's reference to its task or pooled box. `key` is 0 while that reference is null, else
     * the task's Id or the box's identity hash, zero-extended, plus 1 << 32.
     * The first four always answer PROBE_DONE, so they need no loop. */

    /* On entry, if *armed and the box is null. No slots. */
    POINT_FIRST_RUN,
    /* Before the builder's AwaitOnCompleted or AwaitUnsafeOnCompleted, if call != 0. Slots: &box.
     */
    POINT_SUSPENDING,
    /* After that call, if call != 0. Slots: key. */
    POINT_SUSPENDED,
    /* Before each `ret`, if mark != 0. Slots: mark, a third such local. */
    POINT_LEAVING,
    /* On entry, if *traced and the box is not null. Slots: key, &box, &mark. */
    POINT_RESUMED,
    /* Before the builder's SetResult, if call != 0 or *armed.
     * Slots: key, &box, type arguments, &result (if there is one). */
    POINT_RESULT,
    /* Before the builder's SetException, likewise. Slots: key, &box, &exception. */
    POINT_FAILURE,
};

enum probe_reply {
    PROBE_DONE,
    PROBE_AGAIN,
    PROBE_WAIT,
    /* From POINT_RETURN, each as PROBE_AGAIN after this: */
    PROBE_NAME_TASK,   /* _ = ((Task)task).Id; */
    PROBE_NAME_SOURCE, /* hash = RuntimeHelpers.GetHashCode(task); */
};

enum task_type {
    NO_TASK,
    TASK_OBJECT, /* Task or Task<T> */
    TASK_STRUCT, /* ValueTask or ValueTask<T> */
};

/* The bits of `call` that the IL of a runtime-async method tests. */
#define CALL_IS_AWAITING UINT64_C(0x8000)
#define CALL_TRACE_MARK UINT64_C(0xffff0000)

enum {
    PROBE_MAX_SLOTS = 96,
    PROBE_EXCEPTION_COUNT = 3,
    TASK_FILTER_SIZE = 1 << 16, /* see task_points.h */
};

struct method_context;

typedef intptr_t probe_function(const struct method_context *method, uint64_t *call,
                                uint64_t *progress);

/* Defines a probe_function, whose body follows and also has `slots`. The arguments on the stack
 * start at the canonical frame address (DWARF 5, section 6.4). Past those that were passed lie the
 * frames of the probe's callers, which it must not change. */
#define PROBE(name)                                                                                \
    static inline intptr_t name##_body(PROBE_PARAMETERS);                                          \
    intptr_t name(const struct method_context *method, uint64_t *call, uint64_t *progress)         \
    {                                                                                              \
        return name##_body(method, call, progress, __builtin_dwarf_cfa());                         \
    }                                                                                              \
    static inline intptr_t name##_body(PROBE_PARAMETERS)

#define PROBE_PARAMETERS                                                                           \
    MAYBE_UNUSED const struct method_context *method, MAYBE_UNUSED uint64_t *call,                 \
        MAYBE_UNUSED uint64_t *progress, MAYBE_UNUSED const void *const *slots

typedef void probe_wait_function(uint64_t *progress);

/* A place in a method at which its IL calls a probe. */
struct probe_point {
    enum point_kind kind;
    probe_function *function;
};

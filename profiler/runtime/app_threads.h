/* One record for each app thread that has run a probe, and the means to wait for probes to finish.
 * A record is found through a pthread key, whose destructor reclaims it when the thread ends. */
#pragma once

#include "profiler/os/arch.h"
#include "profiler/os/stack_window.h"
#include "profiler/os/time_limit.h"
#include "profiler/runtime/trace_stack.h"
#include "profiler/shared/base/macros.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* See profiler/calls/callers.h. */
struct taken_callers {
    uint64_t key;
    uint16_t serial;
    uint8_t slot;
    bool is_taken;
};

/* See profiler/engines/elt/shadow_stack.h. */
struct shadow_stack {
    struct shadow_call *calls;
    uint32_t depth, exception_count;
    const void *const *exceptions[4]; /* handles of those that are in flight, the oldest first */
    int64_t unwinding_ns;             /* when one last left a frame */
    bool lacks_layouts;               /* for the newest */
    bool is_ready;                    /* for the record's present thread */
};

/* See profiler/calls/delays.h. */
struct thread_delays {
    int64_t start_ns; /* 0 outside a delay */
    int64_t longest_at_start_ns;
    _Atomic int64_t total_ns;
    /* The latest run of delays that were met outside any async call that we follow. */
    struct uncharged_delays {
        int64_t start_ns, end_ns, total_ns;
        uint32_t serial;
        bool is_claimed;
    } uncharged;
};

/* The calls that a task's completion is ending. Its point has no locals in which to keep these. */
struct completion {
    uint64_t calls, progress;
};

/* See profiler/calls/overhead.h. */
struct cost_sample {
    int32_t countdown; /* of the probes before the next that is timed */
    uint32_t weight;   /* how many that one stands for */
    uint32_t random, capture_slots;
    bool is_running;
    int64_t lap_ns, previous_ns;
};

struct app_thread {
    _Alignas(64) _Atomic uint32_t probe_count; /* odd inside a probe */
    _Atomic uintptr_t owner;                   /* its thread's arch_thread_pointer, or 0 */
    uint32_t number;                           /* small, and distinct among live threads */
    uint32_t os_id;
    struct stack_window stack;
    struct app_thread *next, *next_spare;
    uint32_t last_workspace;
    struct invocation *spare_invocation;
    struct cost_sample cost_sample;
    struct time_limit time_limit;
    /* An async call between its kickoff method's entry and the first run of its MoveNext. */
    uint64_t starting_call;
    /* The innermost async call that is handing its continuation to an awaiter. */
    uint64_t suspending_call;
    struct taken_callers callers;
    /* Its latest exception, while some capture wants the values of the frames that one passes. */
    struct thrown {
        int64_t first_ns; /* when it was first thrown; 0 if that is not known */
        bool is_rethrown, has_values;
    } thrown;
    struct completion completion;
    const void *const *beginning_task; /* see profiler/engines/rejit/probes/scope_probes.c */
    struct thread_delays delays;
    struct trace_stack trace_stack;
    struct shadow_stack shadow;
    struct window *window; /* see profiler/engines/elt/hook_window.h */
};

extern pthread_key_t app_thread_key;
/* Whether app_threads_wait_for_probes can fence every thread, which spares probes doing it. */
extern bool app_threads_have_membarrier;

MUST_USE bool app_threads_start(void);

enum {
    APP_THREAD_HINT_BITS = 12
};

/* By a hash of its owner, the record that was registered last. A thread writes only its own pointer
 * to `owner`, and clears it before it ends. So a record in which it finds that pointer is its own,
 * however stale the hint. */
extern struct app_thread *_Atomic app_thread_hints[1 << APP_THREAD_HINT_BITS];

static inline size_t app_thread_hint_index(uintptr_t owner)
{
    return owner * UINT64_C(0x9e3779b97f4a7c15) >> (64 - APP_THREAD_HINT_BITS);
}

/* As app_thread_current with no call, but also NULL where another thread has taken its hint. */
static inline struct app_thread *app_thread_hinted(void)
{
    uintptr_t self = arch_thread_pointer();
    struct app_thread *thread =
        atomic_load_explicit(&app_thread_hints[app_thread_hint_index(self)], memory_order_acquire);
    return thread && atomic_load_explicit(&thread->owner, memory_order_relaxed) == self ? thread
                                                                                        : NULL;
}

/* NULL until app_thread_register has run on this thread. Safe in a probe. */
static inline struct app_thread *app_thread_current(void)
{
    struct app_thread *thread = app_thread_hinted();
    return thread ? thread : pthread_getspecific(app_thread_key);
}

/* May allocate, so never in a probe. False when out of memory. */
bool app_thread_register(void);

/* For a point that has no way to wait. Once in a thread's life this allocates, which no thread that
 * the runtime has stopped can be in the middle of. NULL when out of memory. */
struct app_thread *app_thread_current_or_new(void);

/* Between these two, whatever the thread finds through a shared pointer stays valid. Load that
 * pointer after entering, with sequential consistency. They do not nest. */
static inline void app_thread_enter(struct app_thread *thread)
{
    uint32_t count = atomic_load_explicit(&thread->probe_count, memory_order_relaxed);
    atomic_store_explicit(&thread->probe_count, count + 1, memory_order_relaxed);
    if (app_threads_have_membarrier)
        atomic_signal_fence(memory_order_seq_cst);
    else
        atomic_thread_fence(memory_order_seq_cst);
}

static inline void app_thread_leave(struct app_thread *thread)
{
    uint32_t count = atomic_load_explicit(&thread->probe_count, memory_order_relaxed);
    atomic_store_explicit(&thread->probe_count, count + 1, memory_order_release);
}

/* Returns when every probe that is running now has left. To free what probes use: unpublish it,
 * call this, then free it. Probes never block, so the wait is short. */
void app_threads_wait_for_probes(void);

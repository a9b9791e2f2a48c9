/* Decides, from metadata and IL alone, whether and how a method may be probed. */
#pragma once

#include "profiler/engines/rejit/rewrite/rewrite.h"

struct module;

enum probe_style {
    STYLE_CALL,          /* the call ends when the method returns */
    STYLE_AWAITED,       /* it ends when its state machine completes */
    STYLE_RUNTIME_ASYNC, /* the runtime suspends it, and it ends when its IL returns */
    STYLE_HANDS_TASK,    /* it returns a task that it does not await */
    STYLE_ENTRY_ONLY,    /* its end cannot be seen */
};

enum {
    PLAN_MAX_MACHINES = 8 /* any more are left to the task that the method returns */
};

struct planned_machine {
    uint32_t move_next;
    struct async_builder builder;
};

struct plan {
    enum probe_style style;
    const char *reason; /* for STYLE_ENTRY_ONLY: static text for users */

    /* The rest is for STYLE_AWAITED. An F# method may have a state machine in each branch. */
    struct planned_machine machines[PLAN_MAX_MACHINES];
    uint32_t machine_count;
    bool may_return_other_task; /* a call is not always taken over by one of them */
    bool may_reenter;           /* it may be called again before its machine has started */
};

/* The module must not be collectible.
 * A refusal is ERR_UNSUPPORTED, with a reason that does not name the method. */
MUST_USE bool plan_method(const struct module *module, uint32_t method, struct plan *plan,
                          struct error *err);

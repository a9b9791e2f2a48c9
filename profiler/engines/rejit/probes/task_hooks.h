/* Puts our points into the methods of CoreLib that tasks pass through, for as long as some capture
 * needs them. Control thread only. The changes are made by the next rejit_reconcile. */
#pragma once

#include "profiler/shared/base/error.h"

enum task_hooks {
    TASK_HOOKS_FOR_OUTCOMES, /* they see tasks complete */
    TASK_HOOKS_FOR_TREES,    /* and also where tasks are started, and where other work is run */
};

/* Users are counted. */
MUST_USE bool task_hooks_acquire(enum task_hooks wanted, struct error *err);
void task_hooks_release(enum task_hooks wanted);

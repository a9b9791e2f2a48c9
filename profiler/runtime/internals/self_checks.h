/* Checks, in the running process, of what we assume about the runtime beyond its profiling
 * interface. A feature asks before it relies on one, and is off if that fails.
 * Assumptions that only one module makes are checked there, as it finds its offsets. */
#pragma once

#include <stdbool.h>

enum assumption {
    ASSUMED_OBJECTS,      /* the layout of objects, strings and MethodTables in clr_private.h */
    ASSUMED_TASK_STATES,  /* TASK_STATE_* */
    ASSUMED_HASH_ENTRIES, /* HASH_ENTRY_LAST_IN_CHAIN */
    ASSUMED_MEMORY_INDEX, /* MEMORY_INDEX_MASK */
    /* Nothing can check these without risk to the app, so they hold on tested versions only.
     */
    ASSUMED_HOOKS,      /* when the JIT asks whether to hook a method, and what its stubs save */
    ASSUMED_JIT_FRAMES, /* the JIT's prologs and epilogs, and the runtime's use of signals */
    ASSUMED_ROOTS,      /* where the collector finds references, and that it has no other roots */
    ASSUMED_LOCKS,      /* how the runtime notes a wait for a lock, and names that lock's owner */
    ASSUMPTION_COUNT
};

/* Any thread of ours. It takes modules_lock unless CoreLib is known already. */
bool self_checks_pass(enum assumption assumption);

/* The same for all that the view of this type of CoreLib assumes. True for any other type. */
bool self_checks_pass_for_type(const char *namespace_name, const char *name);

/* Of .NET. */
int self_checks_major_version(void);
bool self_checks_version_is_tested(void);

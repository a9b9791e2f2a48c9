/* Which lock a thread waits for, and who holds it. The runtime notes each such wait for debuggers,
 * in a list that lies on the thread's stack: natively for a Monitor up to .NET 10, and in managed
 * code for a Lock, which from 11 on serves a Monitor too. See vm/threaddebugblockinginfo.h and
 * ThreadBlockingInfo.cs. One thread of ours at a time. */
#pragma once

#include "profiler/runtime/corprof.h"

#include <stdbool.h>

struct lock_wait {
    bool is_waiting, has_timeout;
    bool owner_is_managed_id; /* and not the kernel's */
    uint32_t owner;           /* 0 if it is free just now */
    class_id type;            /* of what the source locks; 0 if that was not found */
};

/* Before each pause, without modules_lock. False if waits cannot be read in this runtime. */
bool lock_waits_prepare(void);

/* These are for the pause. */
struct lock_wait lock_waits_of(runtime_thread_id thread);
/* 0 if it has none. */
uint32_t lock_waits_managed_id(runtime_thread_id thread);

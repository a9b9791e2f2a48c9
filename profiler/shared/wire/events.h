/* The records of `allocations`, `contention` and `exceptions`. Stacks are as in stacks.h. */
#pragma once

#include <stdint.h>

/* RECORD_ALLOCATION is a stack, this, and the type's name as a string. */
struct allocation_sample {
    uint64_t bytes; /* all that was allocated since the sample before */
};

/* RECORD_WAIT_BEGAN and RECORD_WAIT_ENDED are a stack, which is empty in the second, and this. */
struct lock_wait {
    int64_t time_ns;
    uint64_t thread; /* any number that differs between live threads */
};

/* The request of an `exceptions` capture. A block follows, with two blocks for each of its `types`:
 * globs for the assembly's name and the type's. With CAPTURE_LOCALS known, a u8 may follow that
 * says whether another slot has watches of throws for it. The reply is empty. */
struct exceptions_request {
    uint32_t max_events, max_per_second, keep_counting;
};

/* The profiler numbers groups from 1. It tells frames apart by IL offset, so several of its groups
 * may be one in the report. */
enum {
    EXCEPTION_NO_GROUP = 0,
    EXCEPTION_MAX_GROUPS = 2000,
};

/* RECORD_EXCEPTION is the stack, a stack of just the catch or an empty one, this, a block with the
 * thread's name, and then to its end the exception and its inner ones. */
enum exception_flag {
    EXCEPTION_HAS_TRACE_ID = 1 << 30, /* a block with it, or an empty one, follows the name */
    EXCEPTION_UNHANDLED = 1 << 29,
    EXCEPTION_HAS_VALUES = 1 << 28,    /* never on the wire: the agent stores a further block */
    EXCEPTION_HAS_OWN_GROUP = 1 << 27, /* nor this: the number is the group's id in the report */
};

struct exception_head {
    int64_t time_ns;
    uint32_t thread_id;
    uint32_t group; /* and any enum exception_flag */
};

/* Each of those is this, its type as a string, and a block with its message. */
struct cause_head {
    uint32_t true_length; /* of a message that was cut, in UTF-16 units; else 0 */
    uint16_t has_message, has_inner;
};

/* RECORD_EXCEPTIONS_COUNTED: more of a group, which have no events. */
struct exceptions_counted {
    uint64_t count, group;
};

/* A `requests` capture is one of calls in which each method has a rule of its own, and each record
 * says which request it belongs to. The agent knows what the methods mean.
 *
 * A request is known by its tag, a boxed long that one method puts into an AsyncLocal<object>. The
 * runtime carries that across `await` and Task.Run, with or without an Activity.
 *
 * The request is a struct arguments_request with no condition or selection, and then for each
 * method a u8 of enum rule_flag and three blocks, each for that one method: its condition, its
 * selection, and one that may be empty for a request that began before the capture. The share of
 * max_overhead follows. The reply is that of `arguments`, and a string that says why exceptions
 * cannot be seen, or "". The counters have one row more, for exceptions.
 *
 * A CAPTURE_MORE_REQUESTS adds the methods of a library that has loaded since. It has the same
 * request and the same counters, and sees no exceptions. The rows that are armed already have a
 * zeroed method and empty blocks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum rule_flag {
    RULE_TAGS = 1,          /* each call gives its execution context a new tag */
    RULE_NEEDS_TAG = 2,     /* a call outside any request is not recorded */
    RULE_ENTRY_ONLY = 4,    /* no exit is recorded */
    RULE_TRACE_ID = 8,      /* the entry has PART_TRACE_ID */
    RULE_ENDS_REQUEST = 16, /* the entry may use the part of the ring that is kept for exits */
};

/* PART_REQUEST, in each entry. Our delays are those of profiler/calls/delays.h, summed so far. */
struct request_part {
    uint64_t tag; /* or 0 */
    int64_t thread_delays_ns, longest_delays_ns;
    int64_t armed_ns; /* 0 unless the selection is that for a request which began before this */
};

/* A tag is this plus a count, so that none of the app's own numbers is taken for one. */
#define REQUEST_TAG_BASE UINT64_C(0x6c72700000000000)

static inline bool request_tag_is_valid(uint64_t number)
{
    return (number ^ REQUEST_TAG_BASE) >> 40 == 0;
}

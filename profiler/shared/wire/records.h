/* What the profiler writes to the ring. Numbers never change, and the agent skips and counts the
 * records and parts that it does not know. Times are on the app's monotonic clock. */
#pragma once

#include "profiler/shared/base/writer.h"

enum record_type {
    /* A type definition (see values.h), before any record that uses it. It has no slot. */
    RECORD_TYPE = 1,
    /* u8 enum capture_end, i64 time. The slot's last record, and its counters are final. Calls that
     * have an entry and nothing else by then are unfinished. */
    RECORD_CAPTURE_END,
    /* u32 method index, and the reason as a string: the runtime rejected it after it was armed. */
    RECORD_METHOD_REFUSED,
    /* struct call_entry, then parts. */
    RECORD_CALL_ENTRY,
    /* struct call_exit, then parts. It follows its entry. */
    RECORD_CALL_EXIT,
    /* u64 call id. The exit is lost, so forget the entry; COUNTER_DROPPED includes it. */
    RECORD_CALL_LOST,
    /* struct gc_collection */
    RECORD_COLLECTION,
    /* u32 method index, and a struct method_status: its state has changed since it was armed. */
    RECORD_METHOD_STATE,
    /* No payload. See CAPABILITY_COVERAGE. */
    RECORD_ARMED,
    /* u32 share of the app's CPU time, as in the request. The capture is about to end for that. */
    RECORD_OVER_BUDGET,

    /* See stacks.h for these. */
    RECORD_FRAME = 32,
    RECORD_THREAD_STACK,
    RECORD_SAMPLE_END,
    /* A stack, and the u64 key by which PART_CALLERS refers to it. It may be repeated. */
    RECORD_CALLERS,

    /* See cpu.h for these. */
    RECORD_CPU_SAMPLE = 40,
    RECORD_CPU_THREAD_END,
    RECORD_CPU_TOTALS,

    /* See events.h for these. */
    RECORD_ALLOCATION = 48,
    RECORD_WAIT_BEGAN,
    RECORD_WAIT_ENDED,
    RECORD_EXCEPTION,
    RECORD_EXCEPTIONS_COUNTED,

    /* Trees (see trace.h) of calls that are timed and have no event, summed since the last one. */
    RECORD_TREE_SUMS = 56,
    /* u64 call id, and a PART_TREE: a call that is still running as its capture ends. */
    RECORD_TREE_SO_FAR,
    /* struct left_out_calls, counted since the last one. */
    RECORD_CALLS_LEFT_OUT,

    /* u64 tag (see requests.h): an exception was thrown in that request. Unless it is dropped, the
     * next record follows once it has been caught, which may be after the request's end. */
    RECORD_REQUEST_THREW = 64,
    /* u64 tag, a block as PART_FINGERPRINTS has it, and then all that a RECORD_EXCEPTION has. */
    RECORD_REQUEST_EXCEPTION,

    /* See heap.h for these. */
    RECORD_HEAP_ITEMS = 72,
    RECORD_HEAP_END,
    RECORD_HEAP_FAILED, /* a string that says why; it may come before RECORD_ARMED */
    RECORD_HEAP_EVENT,
    RECORD_TASK_GROUP,
    RECORD_TASK_PLACE,
    /* u64 bytes that the collector has committed, as a `gc` capture begins and as it ends. */
    RECORD_COMMITTED_HEAP,

    /* No payload. See loads.h. */
    RECORD_MODULE_LOADED = 96,
};

enum capture_end {
    CAPTURE_END_STOPPED = 1,
    CAPTURE_END_DEADLINE,
    CAPTURE_END_MASKED, /* a feature that it uses was switched off; older agents read it as a stop
                         */
};

enum {
    CALL_ENTRY_MAX_BYTES = 768 << 10,
    CALL_EXIT_MAX_BYTES = 256 << 10,
};

struct call_entry {
    uint64_t call_id; /* 0 when no exit will follow: the entry is the whole event */
    int64_t start_ns;
    uint32_t method_index, thread_id;
};

struct call_exit {
    uint64_t call_id;
    int64_t duration_ns;
};

/* A part is a u8 role, a u16 index and a block that holds one value (see values.h). */
enum part_role {
    PART_THREAD_NAME = 1,
    PART_TRACE_ID,
    PART_THIS,
    PART_ARGUMENT, /* the index counts declared parameters from 0 */
    PART_OUT,      /* likewise */
    PART_SELECTED, /* the index counts the request's paths from 0 */
    PART_RETURN,
    PART_EXCEPTION,
    PART_CALLERS = 32, /* no value, but a u64 key; 0 if the stack could not be taken */
    PART_STORED_STACK, /* never on the wire: what the agent makes of that key */
    PART_TIMING, /* no value, but a u8 of enum timing_flag, and two i64: the least and the most that
                    the duration can be. It is absent where there is nothing to add */
    PART_TREE = 56,    /* no value, but a tree: see trace.h */
    PART_REQUEST = 64, /* no value, but a struct request_part */
    PART_FINGERPRINTS, /* no value, but a struct fingerprint for each secret in the other parts */

    /* A watch's variables are sent as the receiver and the arguments of a call. */
    PART_THROW = 72,  /* no value, but a struct throw_part */
    PART_EXIT_LOCALS, /* the index is the watch's row; no value, but a u32 site and more parts */
    /* Never on the wire, but what the agent makes of those. */
    PART_STORED_PLACE,    /* no value, but the file as a string, and a u32 line */
    PART_STORED_ARGUMENT, /* its name as a string, and then the value */
    PART_STORED_LOCAL,    /* likewise */
};

/* The search for an exception's handler has passed a frame. */
struct throw_part {
    int64_t thrown_ns; /* as in the exception's own record */
    uint64_t frame;    /* an address in it */
    uint32_t site;
    uint32_t is_rethrown;
};

enum timing_flag {
    TIMING_UNTIL_AWAITED = 1, /* its ValueTask may have been ready before it was consumed */
    TIMING_END_UNSEEN = 2,    /* its task could not be followed, and the duration is negative */
};

enum {
    PART_HEAD_BYTES = 7
};

struct part {
    uint8_t role;
    uint16_t index;
    struct reader value;
};

/* Pass the result to writer_block_end after the value. */
static inline size_t part_begin(struct writer *out, enum part_role role, uint16_t index)
{
    uint8_t *head = writer_extend(out, PART_HEAD_BYTES);
    if (head) {
        head[0] = (uint8_t)role;
        memcpy(head + 1, &index, sizeof index);
    }
    return out->size;
}

/* False at the end, and on a malformed part, which fails `parts`. */
static inline bool part_next(struct reader *parts, struct part *part)
{
    if (parts->left == 0)
        return false;
    part->role = reader_u8(parts);
    part->index = reader_u16(parts);
    part->value = reader_block(parts);
    return !parts->failed;
}

/* The kinds `heap`, `objects`, `statics` and `tasks`. Their reply is empty, and RECORD_ARMED
 * follows once the app runs again after its first pause. */
#pragma once

#include "profiler/shared/wire/arguments.h"

/* `heap` uses only the first two. */
struct heap_request {
    uint32_t max_pause_ms;
    bool copies_under_seccomp;
    uint32_t max_events;
    struct value_limits limits;
    struct reader condition, selection; /* as for calls of one method; empty for none */
    struct reader targets;              /* as heap_target_write gives them */
};

void heap_request_write(struct writer *out, const struct heap_request *request);
MUST_USE bool heap_request_read(struct reader *in, struct heap_request *request);

enum {
    HEAP_MAX_TARGETS = 1000
};

enum heap_target_flag {
    TARGET_IS_ARRAY = 1,       /* of that type, at any depth */
    TARGET_IS_SECRET = 2,      /* of a field */
    TARGET_IS_SECRET_TEXT = 4, /* likewise, unless its value is a number or the like */
};

/* A TypeDef, which stands for its subclasses too, or a Field. For `tasks`, one with no token is a
 * module whose frames get their values. */
struct heap_target {
    uint32_t module_id, token;
    uint8_t flags;
    const char *name; /* "", or the one type that is meant, perhaps without namespaces */
};

void heap_target_write(struct writer *out, const struct heap_target *target);
/* False at the end. */
bool heap_target_read(struct reader *in, struct heap_target *target);

/* A RECORD_HEAP_ITEMS holds some of these, each after its u8 tag. Those of one tag are numbered
 * from 0 in the order in which they come, and come before anything refers to them. */
enum heap_item {
    HEAP_TYPE = 1, /* u64 count, u64 bytes, and its name as a string */
    HEAP_NAME,     /* a string: a root or a field; "" for an array's elements */
    HEAP_PATH,     /* struct heap_path */
};

#define HEAP_NONE UINT32_MAX

/* The objects of one type whose shortest way from a root is the same. */
struct heap_path {
    uint32_t parent; /* that of the objects which hold them, or HEAP_NONE at a root */
    uint32_t name;   /* of the field or the root */
    uint32_t type;   /* HEAP_NONE for all that the parent holds in ways too light to be sent */
    uint32_t unused;
    uint64_t count, bytes;
};

/* Each RECORD_HEAP_EVENT starts with the i64 time of the pause. Then comes:
 *   objects  a block of items whose last path is the object's, and then parts
 *   statics  the u32 index of the target, and then parts
 *   tasks    the u32 number of the group, and a block for each of its frames. That has for each
 *            variable the names of the fields that lead to it, with "/" between, as a string; a u8
 *            that says whether it is all zeros; and a block with its part
 * The whole value is a PART_THIS. */

/* A RECORD_TASK_GROUP is a u64 count, and then these, innermost first. */
struct task_frame {
    /* With no module, the token is the u32 that follows the one frame of an earlier
     * RECORD_TASK_PLACE, or HEAP_NONE for frames that were cut. */
    uint32_t module_id, token; /* the TypeDef of a state machine */
    int32_t state;
};

enum heap_flag {
    HEAP_WAS_COPIED = 1,
    HEAP_LACKS_THREAD_STATICS = 2,
    HEAP_LACKS_STACKS = 4,
    HEAP_RAN_OUT_OF_ROOM = 8, /* for events */
    HEAP_LACKS_OBJECTS = 16,
    HEAP_HAS_CYCLE = 32, /* of waiting calls */
    HEAP_LACKS_HOLDERS = 64,
};

/* RECORD_HEAP_END */
struct heap_end {
    int64_t pause_ns;     /* the longest */
    uint64_t stack_bytes; /* of the objects that only words on a stack lead to */
    uint32_t flags;       /* enum heap_flag */
    uint32_t pauses;
    /* Of the objects or the waiting calls. */
    uint64_t count, matched, undecided;
    uint64_t on_stacks; /* those that only words on a stack lead to */
};

/* An exception as it is stored: a RECORD_EXCEPTION whose two stacks hold frame numbers. */
#pragma once

#include "agent/recording/kind.h"
#include "profiler/shared/wire/events.h"

#define EXCEPTION_UNHANDLED_TEXT "unhandled, which ends the process"

/* These point into the bytes that were read. */
struct exception_cause {
    struct cause_head head;
    const char *type;
    struct reader message;
};

struct exception_details {
    struct exception_head head;
    struct reader thread_name, trace_id;
    /* Only in a stored one: what was null, as a string; and then for each frame that has values
     * its u32 index and a block with their parts. */
    struct reader values;
    bool is_unhandled;
    bool has_own_group; /* in a stored one, whose head then has the id in the report */
    struct exception_cause outermost;
    struct reader causes; /* all of them */
};

/* Reads what follows the stacks. False if it is malformed. */
MUST_USE bool exception_details_read(struct reader bytes, struct exception_details *details);

/* The reverse. */
void exception_details_write(struct writer *out, const struct exception_details *details);

/* Consumes one of `causes`. False at their end. */
bool exception_cause_next(struct reader *causes, struct exception_cause *cause);

event_writer exception_event_write;

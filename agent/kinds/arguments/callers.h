/* The stacks that calls refer to by key, for `stack: true`. */
#pragma once

#include "agent/stacks/frame_table.h"
#include "agent/support/numbering.h"

/* A zeroed one serves a capture without stacks. */
struct callers {
    struct recording *recording;
    struct frame_table *frames;
    struct numbering stacks; /* by their frames */
    struct numbering by_key; /* the stack's number */
    /* Events that wait for a stack, or behind one that does: u32 row, then key and event as blocks.
     */
    struct writer backlog;
    int64_t backlog_deadline_ns;
    bool stacks_lag;
};

/* `stacks_lag`: a call may arrive before its stack, since a hook cannot wait until that is sent. */
MUST_USE bool callers_open(struct callers *callers, struct recording *recording, bool stacks_lag,
                           struct error *err);
void callers_free(struct callers *callers);

/* Takes a RECORD_FRAME or a RECORD_CALLERS. False for any other, and for one that is malformed. */
bool callers_take_record(struct callers *callers, uint8_t type, struct reader payload);

/* Adds a call's event to the recording, now or later but in order, with a PART_STORED_STACK. False,
 * having done nothing, if the parts of its entry have no key. */
MUST_USE bool callers_add_event(struct callers *callers, uint32_t row, struct reader entry_parts,
                                struct writer *event);
/* Adds the events that need wait no longer. Call it often, and with `is_last` at the end. */
void callers_flush(struct callers *callers, bool is_last);

/* One call as it is stored: u32 method index, u32 thread id, i64 start on the app's clock, u8 enum
 * call_ending, i64 duration, and then the parts of its entry and of its exit. */
#pragma once

#include "agent/kinds/arguments/joiner.h"
#include "agent/recording/kind.h"
#include "agent/render/call.h"

struct call_outcome {
    enum call_ending ending;
    int64_t duration_ns;
    struct reader parts;
};

void call_event_encode(struct writer *out, const struct open_call *call,
                       const struct call_outcome *outcome);

/* Those of a stored call. */
struct reader call_event_parts(struct reader body);

event_writer call_event_write;
/* `tree` is rendered already, in the same format. */
bool call_event_write_with_tree(struct writer *out, const struct stored_event *event,
                                struct reader tree, enum output_format format);

/* Adds to each index of a method in an encoded event. */
void call_event_shift_rows(struct writer *event, uint32_t first_row);

/* Renders a stored capture's events in order, a row of the file at a time. */
#pragma once

#include "agent/captures/stored_capture.h"

/* Set the first four members, and leave the rest zero. */
struct event_cursor {
    uint64_t after_seq, left; /* both move as events are written */
    enum output_format format;
    bool as_array_items; /* with commas between them, where each would be a line of its own */

    uint64_t written;
    struct definitions definitions;
    struct writer row, scratch;
};

/* Appends some tens of kilobytes of events, or nothing if no more are stored or wanted. */
MUST_USE bool event_cursor_write(struct event_cursor *cursor, struct stored_capture *stored,
                                 struct writer *out, struct error *err);
void event_cursor_free(struct event_cursor *cursor);

/* One running capture's frames. It takes the profiler's definitions, names them in batches, and
 * gives frames that look the same one number. A kind that has stacks does this in `record`:
 *
 *     if (type == RECORD_FRAME)
 *         return frame_table_take_definition(self->frames, payload);
 *     struct stack stack;
 *     if (!frame_table_read_stack(self->frames, &payload, &stack))
 *         return false;
 *     frame_table_store(self->frames, stack, &event);   // for an event: see stored_stack.h
 *     call_tree_add(self->tree, stack, amounts);        // for a report: see call_tree.h
 *
 * The capture's thread only. Running out of memory fails the capture's next commit. */
#pragma once

#include "agent/methods/frame.h"

struct recording;
struct frame_table;

/* The numbers of its frames in a table, innermost first. */
struct stack {
    const uint32_t *frames;
    size_t count;
};

/* Every table has these. */
enum {
    FRAME_NUMBER_UNKNOWN,
    FRAME_NUMBER_CUT,
};

/* NULL when out of memory. */
MUST_USE struct frame_table *frame_table_create(struct recording *recording);
void frame_table_destroy(struct frame_table *table); /* accepts NULL */

/* Takes a RECORD_FRAME. False if it is malformed. */
bool frame_table_take_definition(struct frame_table *table, struct reader payload);

/* Consumes the stack at the front of a record, and may ask the process for names; so not while the
 * catalog is borrowed. `out` lives until the next call. False if it is malformed. */
MUST_USE bool frame_table_read_stack(struct frame_table *table, struct reader *record,
                                     struct stack *out);

/* Each returns the frame's number. The second is for one that the kind makes up itself. */
uint32_t frame_table_add(struct frame_table *table, const struct frame *frame);
uint32_t frame_table_add_named(struct frame_table *table, const char *method);

/* Its strings live as long as the table. */
struct frame frame_table_get(const struct frame_table *table, uint32_t number);
/* Its token is 0 unless it is a managed one. */
struct method_ref frame_table_method(const struct frame_table *table, uint32_t number);
/* The same frame without its IL offset, which differs between versions of one line's code. */
uint32_t frame_table_line_of(const struct frame_table *table, uint32_t number);

/* Each returns a new reference, or NULL. The frames' objects are shared, so change none. */
json_t *frame_table_json(struct frame_table *table, uint32_t number);
json_t *frame_table_stack_json(struct frame_table *table, struct stack stack);

void frame_table_store_frame(struct frame_table *table, uint32_t number);
/* Appends the stack to an event, as a block, and stores the frames that it needs. */
void frame_table_store(struct frame_table *table, struct stack stack, struct writer *event);

/* Renders a stack that frame_table_store put in an event. `stack` is the contents of that block.
 * A frame that the definitions lack is unknown. */
#pragma once

#include "agent/methods/frame.h"
#include "agent/recording/definitions.h"
#include "agent/render/output_format.h"

enum {
    STACK_TEXT_INDENT = 4
};

/* A JSON array, or whole lines of text. */
void stored_stack_write(struct writer *out, struct reader stack,
                        const struct definitions *definitions, enum output_format format);

/* Consumes one frame. */
struct frame stored_stack_next(struct reader *stack, const struct definitions *definitions);

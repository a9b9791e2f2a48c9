/* Sums stacks by their nearest line of the app's own code. That is the line which the user can
 * change, and a tree buries it under the framework's frames. */
#pragma once

#include "agent/stacks/frame_table.h"
#include "agent/stacks/weight.h"
#include "agent/support/numbering.h"

/* The index of that frame, or stack.count if there is none. */
size_t own_lines_nearest(const struct frame_table *frames, struct stack stack);

struct own_lines {
    struct frame_table *frames;
    const struct weight *weights;
    struct numbering sums;
};

/* Both arguments must outlive it. */
struct own_lines own_lines_of(struct frame_table *frames, const struct weight *weights);
void own_lines_free(struct own_lines *lines); /* accepts a zeroed one */

/* A stack with none of the app's code goes under its innermost frame. */
void own_lines_add(struct own_lines *lines, struct stack stack, const uint64_t *amounts);

/* A report's `lines`: the heaviest, each a frame with the weights. NULL if memory has run out. */
json_t *own_lines_json(const struct own_lines *lines);

/* A table of the first few, from a stored report. `total` is not 0. */
void own_lines_write_text(struct writer *out, const struct weight *weights, const json_t *lines,
                          uint64_t total);

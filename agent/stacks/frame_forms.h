/* A frame as it is stored, and as it is shown. What is read from bytes or JSON points into them,
 * and is an unknown frame if they are damaged. */
#pragma once

#include "agent/methods/frame.h"

/* Stands for frames that were left out. */
#define FRAME_CUT_METHOD "[cut]"

/* The body of a DEFINITION_FRAME. */
void frame_encode(struct writer *out, const struct frame *frame);
struct frame frame_decode(struct reader bytes);

struct frame frame_from_json(const json_t *json);
/* The same object as frame_json makes. */
void frame_write_json(struct writer *out, const struct frame *frame);

struct json_path;
struct value_json;
/* The same with the stored parts of its variables, if there are any. */
void frame_write_json_with_variables(struct value_json *json, const struct frame *frame,
                                     struct reader parts, const struct json_path *path);

/* For a terminal, with no line feed: "Shop.Checkout.Total  Checkout.cs:42". */
void frame_write_text(struct writer *out, const struct frame *frame);

/* A line for each frame, with recursion folded into a line that says how much. */
void frames_write_text(struct writer *out, const struct frame *frames, size_t count, int indent);
/* The same for an array of frames in JSON. */
void frames_write_json_as_text(struct writer *out, const json_t *stack, int indent);

/* A frame's values, in a probe. What the engine does not pass is null. */
#pragma once

#include "profiler/values/reading/access.h"
#include "profiler/values/values.h"

/* On entry. `index` counts declared parameters from 0. An `out` parameter is unreadable. */
struct value value_of_parameter(struct reading *reading, const struct frame *frame, uint32_t index);
struct value value_of_this(struct reading *reading, const struct frame *frame);
struct value value_of_result(struct reading *reading, const struct frame *frame);
/* Every exception has the member "Message". Its type's name is layout->name. */
struct value value_of_exception(struct reading *reading, const struct frame *frame);

/* How a value is stored on entry, if that holds for every call of the method and it is never a
 * secret; else NULL. It is layout_pending until one of the functions above has given a value. */
const struct layout *storage_of_parameter(const struct frame *frame, uint32_t index);
const struct layout *storage_of_this(const struct frame *frame);

/* In a probe, on return: a ref or out parameter. */
struct value value_of_out_parameter(struct reading *reading, const struct frame *frame,
                                    uint32_t index);

/* Appends one part (profiler/shared/wire/records.h) that holds `value`. `parts_left` counts this
 * one and those still to come, which share the room that is left. False as for values_write_entry.
 */
bool value_write_part(const struct frame *frame, const struct value_sink *sink, uint8_t role,
                      uint16_t index, uint32_t parts_left, struct value value);

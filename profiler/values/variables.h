/* The value of a watch's variable, in a probe. The rules of access.h hold. */
#pragma once

#include "profiler/values/layouts/shape.h"

/* Stands for a variable that is out of scope, or may not have been assigned. */
extern const struct layout layout_unassigned;

/* `root` is the address that the probe was given for it. Nothing is redacted yet. */
struct value variables_read(struct reading *reading, const struct frame *frame,
                            const struct slot_layout *slot, const void *root);

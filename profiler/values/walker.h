/* Encodes one value, and all that it holds, as profiler/shared/wire/values.h says. In a probe. */
#pragma once

#include "profiler/values/reading/access.h"
#include "profiler/values/values.h"

enum {
    WALKER_LEAST_BYTES = 20 /* any scalar fits in this, and so does any value when it is cut */
};

/* Each writes until the output's size is at most `end`, which leaves WALKER_LEAST_BYTES or more.
 * Where a layout is missing it goes on, to ask for as many as it can, and sets reading->asked. */
void walker_write(struct reading *reading, const struct value_sink *sink, size_t end,
                  struct value value);
/* As {type, message, inner}. */
void walker_write_exception(struct reading *reading, const struct value_sink *sink, size_t end,
                            struct value exception);

/* A trace's tree for a terminal. It comes from a file, so it may have any shape. */
#pragma once

#include "profiler/shared/base/writer.h"

#include <jansson.h>

/* A table of the children of `all` and what is below them. In a large tree, the light paths are
 * counted and not shown. */
void tree_text_write(struct writer *out, const json_t *all);

/* Finds secrets by their shapes in the app's text and bytes. The rules of access.h hold. */
#pragma once

#include "profiler/values/reading/items.h"
#include "profiler/values/reading/text.h"

/* Each is NULL if no unit from `start` to `end` is part of a secret, and otherwise what takes their
 * place. So a condition cannot spell out what an event would not show. */
const struct layout *secret_values_in_text(struct reading *reading, const struct text *text,
                                           uint32_t start, uint32_t end);
/* The same for adjacent elements, which have secrets only if they are bytes or chars. */
const struct layout *secret_values_in_run(struct reading *reading, const struct run *run,
                                          uint32_t start, uint32_t end);

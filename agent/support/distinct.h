/* Lists in a writer that hold each item once. */
#pragma once

#include "profiler/shared/base/writer.h"

/* Appends a zero-ended string, unless it is there already. For short lists. */
void distinct_add_string(struct writer *strings, const char *text);

/* Sorts a list of u64, and removes the repeats. */
void distinct_sort_numbers(struct writer *numbers);

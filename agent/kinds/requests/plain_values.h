/* Turns captured values into the plain text and numbers that a request is made of. Each `bytes` is
 * one value, or empty, and is not trusted. */
#pragma once

#include "agent/render/value.h"

#define PLAIN_CUT_MARK "..."

/* Appends UTF-8 with no zero in it, and no final one. Text that was cut ends with the mark, and a
 * value that is not there appends nothing. Anything but text is spelled as for a terminal. */
void plain_values_write(struct writer *out, struct reader bytes, const struct type_table *types);

/* Of a bool, an integer or an enum. 0 for anything else. */
uint64_t plain_values_number(struct reader bytes, const struct type_table *types);

/* Appends an exception and its inner ones, each as two strings: its type and its message. */
void plain_values_write_causes(struct writer *out, struct reader bytes,
                               const struct type_table *types);

/* Consumes the next value. Empty at the end of a list or a map, and if it is malformed. */
struct reader plain_values_next(struct reader *in, const struct type_table *types);
/* Of an object. Empty if it has none by this name. */
struct reader plain_values_member(struct reader bytes, const char *name,
                                  const struct type_table *types);

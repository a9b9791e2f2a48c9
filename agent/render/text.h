/* Pieces of text for a terminal, for events and reports alike. */
#pragma once

#include "profiler/shared/base/writer.h"

/* Appends UTF-8 text with whatever a terminal would act on written as in C#: `\n`, `\u001b`. That
 * covers C0, DEL, C1, line separators and the marks that reorder or hide text. */
void text_write_escaped(struct writer *out, const char *text);

/* The same for counted text, and for one code point. */
void text_write_utf8(struct writer *out, struct reader text);
void text_write_code_point(struct writer *out, uint32_t code_point);

/* Three significant digits and a unit: "850 ns", "12.3 ms", "1.50 s"; from a minute, "2m 05s". */
void text_write_duration(struct writer *out, int64_t ns);

/* Three significant digits and a unit, in powers of 1,000: "0 B", "85.0 kB", "1.05 GB". */
void text_write_size(struct writer *out, uint64_t size_bytes);

/* With commas between the thousands: "1,048,576". */
void text_write_count(struct writer *out, uint64_t count);

/* A C# type name without its namespaces: "List<Order>". Escaped as above. */
void text_write_short_type(struct writer *out, const char *name);

/* About how many columns the UTF-8 in `text` fills. */
size_t text_width(struct reader text);

/* Starts a line of a heading, with a label that is escaped and padded to its column. */
void text_write_label(struct writer *out, const char *label);

/* Dates and times as text, with no quotes around them. */
#pragma once

#include "profiler/shared/base/writer.h"

#include <jansson.h>

/* RFC 3339, UTC, with six fractional digits: "2024-05-01T12:00:00.000000Z". */
void times_write_rfc3339(struct writer *out, int64_t wall_ns);
/* The same as a new string, or NULL. */
json_t *times_to_json(int64_t wall_ns);

/* The same without the date: "12:00:00.000000Z". */
void times_write_time_of_day(struct writer *out, int64_t wall_ns);

/* Reads what times_write_rfc3339 wrote. Negative for anything else. */
int64_t times_read_rfc3339(const char *text);

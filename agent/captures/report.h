/* Writes a stored capture's report, in any format that its kind has. */
#pragma once

#include "agent/captures/stored_capture.h"

/* Fails, naming the formats that there are, unless the kind has this one. */
MUST_USE bool report_check_format(const struct kind *kind, enum output_format format,
                                  struct error *err);

/* The same for a report that is not stored, which it takes. NULL fails, and leaves err as it is. */
MUST_USE bool report_write_made(const struct kind *kind, const json_t *capture, json_t *report,
                                enum output_format format, struct writer *out, struct error *err);

/* `capture` is from stored_capture. JSON has no newline after it. */
MUST_USE bool report_write(struct stored_capture *stored, const json_t *capture,
                           enum output_format format, struct writer *out, struct error *err);

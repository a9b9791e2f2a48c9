/* A field of a request as a flag: `max_events` is --max-events. */
#pragma once

#include "agent/recording/fields.h"
#include "profiler/shared/base/writer.h"

struct flag_name {
    char text[64];
};

struct flag_name field_flags_name(const struct field *field);
/* As plain words in a line of usage: "METHODS...". */
struct flag_name field_flags_operand(const struct field *field);
/* What stands for its value in the help. NULL for a switch. */
const char *field_flags_placeholder(const struct field *field);

/* Puts the typed value in the object `given`, with the JSON type that the field takes. A list
 * grows. fields_check judges the value later. */
MUST_USE bool field_flags_set(json_t *given, const struct field *field, const char *text,
                              struct error *err);

/* Appends a sentence on its default and its range, or nothing. */
void field_flags_write_default(struct writer *out, const struct field *field);

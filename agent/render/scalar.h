/* Spells the values that hold no others, the same way for JSON and for a terminal. */
#pragma once

#include "agent/render/value.h"

/* Appends a piece of UTF-8 text in the way that one format needs. */
typedef void scalar_escape(struct writer *out, struct reader text);

/* Whether JSON has the value as a string. */
bool scalar_is_json_string(const struct value *value);

/* What JSON may hide about the value: "number", "bytes" and so on. NULL for plain text, and for
 * what has no such name. */
const char *scalar_type_name(const struct value *value);

/* Whether a VALUE_BYTES is UTF-8 text, with no control character but tabs and line ends. `text`
 * then leaves out a last character that was cut in two. */
bool scalar_bytes_as_text(const struct value *bytes, struct reader *text);

/* Appends, without quotes, any value but a compound one, a cut or a VALUE_STRING. Names and texts
 * pass through `escape`; all else is plain ASCII. */
void scalar_write(struct writer *out, const struct value *value, scalar_escape *escape);

/* Writes JSON strings straight into a writer. Malformed text becomes U+FFFD, and what a terminal
 * would act on is escaped, since people read JSON there too. */
#pragma once

#include "profiler/shared/base/writer.h"

/* With quotes. */
void json_write_string(struct writer *out, const char *text);

/* The inside of a string, from UTF-8 or from UTF-16. */
void json_write_utf8(struct writer *out, struct reader text);
void json_write_utf16(struct writer *out, struct reader text);

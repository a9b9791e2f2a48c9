/* The agent's log: one line on stderr for each thing that an operator should know.
 * Never pass a token, a captured value or an app's environment. Any thread may call. */
#pragma once

#include "profiler/shared/base/writer.h"

/* Writes "clrprobe: TEXT\n" in one piece. Control characters in TEXT are escaped, so that a name
 * from outside can neither forge a line nor steer the terminal. */
PRINTF_LIKE(1, 2) void log_line(const char *format, ...);

/* Appends `text` as log_line shows it. */
void log_escape(struct writer *out, const char *text);

/* A process's command line, without the secrets that people pass on one. */
#pragma once

#include "profiler/shared/base/writer.h"
#include "profiler/shared/secrets/secret_names.h"

/* Appends it. `is_cut` says that the real one goes on. */
void command_line_redact(struct writer *out, const struct secret_names *rules, const char *line,
                         bool is_cut);

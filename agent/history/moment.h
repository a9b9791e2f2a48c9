/* The times by which users choose a stretch of history. */
#pragma once

#include "profiler/shared/base/error.h"

#include <stdint.h>

/* `text` is RFC 3339, "now", or a time before now such as "-5m". `name` is for the message. */
MUST_USE bool moment_parse(const char *name, const char *text, int64_t now_ns, int64_t *wall_ns,
                           struct error *err);

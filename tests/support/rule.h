/* Rules, through the API. A rule is a test's JSON text. */
#pragma once

#include "tests/support/capture.h"

/* It must be new. */
PRINTF_LIKE(2, 3) json_t *rule_add(struct sidecar *sidecar, const char *format, ...);
json_t *rule_get(struct sidecar *sidecar, const char *name);
void rule_await_fired(struct sidecar *sidecar, const char *name, int64_t count);
/* Waits until `last_error` holds this text, and returns all of it. */
const char *rule_await_error(struct sidecar *sidecar, const char *name, const char *part);

/* Its captures, newest first. */
json_t *rule_captures(struct sidecar *sidecar, const char *name);
/* The newest of this kind. */
struct capture *rule_capture(struct sidecar *sidecar, const char *name, const char *kind);

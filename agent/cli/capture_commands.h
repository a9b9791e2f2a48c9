/* The commands that show a capture: one for each kind, `show` and `stop`. */
#pragma once

#include "agent/cli/invocation.h"

/* --format, --events and --report. */
extern const struct field capture_commands_output_fields[];

MUST_USE bool capture_commands_start(const struct invocation *invocation, struct error *err);
MUST_USE bool capture_commands_show(const struct invocation *invocation, struct error *err);
MUST_USE bool capture_commands_stop(const struct invocation *invocation, struct error *err);

/* `clrprobe token`, `cert` and `health`: for an image with no shell, cat or curl. They find the
 * agent by the same flags and variables as `serve`, and change nothing. */
#pragma once

#include "agent/cli/invocation.h"

MUST_USE bool local_agent_print_token(const struct invocation *invocation, struct error *err);
MUST_USE bool local_agent_print_certificate(const struct invocation *invocation, struct error *err);
MUST_USE bool local_agent_check_health(const struct invocation *invocation, struct error *err);

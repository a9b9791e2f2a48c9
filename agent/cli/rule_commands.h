/* The command `rules`, which lists them after any change that its flags ask for. */
#pragma once

#include "agent/cli/invocation.h"

extern const struct field rule_commands_fields[];

MUST_USE bool rule_commands_run(const struct invocation *invocation, struct error *err);

/* The command `history`: a kind's report over a stretch, or with no kind, what is kept. */
#pragma once

#include "agent/cli/invocation.h"

extern const struct field history_command_fields[];

MUST_USE bool history_command_run(const struct invocation *invocation, struct error *err);

/* `clrprobe serve`. */
#pragma once

#include "agent/cli/invocation.h"

/* Runs the agent and its server until a signal asks it to end. Call it before any thread starts. */
MUST_USE bool serve_run(const struct invocation *invocation, struct error *err);

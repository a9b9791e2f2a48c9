/* The list of commands. Each kind of capture is one, with its fields as flags. */
#pragma once

#include "agent/cli/invocation.h"

/* Fills `command` with the one at this place in the help. False past the last. */
bool commands_at(size_t index, struct command *command);

MUST_USE bool commands_find(const char *name, struct command *command, struct error *err);

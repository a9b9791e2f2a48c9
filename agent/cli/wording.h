/* The agent's messages speak of fields and routes. These put them in the words of a command. */
#pragma once

#include "agent/cli/invocation.h"

void wording_rewrite(struct writer *out, const struct command *command, const char *text);

/* Prints an error, after the agent's name unless that is NULL. Where it has a place in a value
 * that was typed, that is shown and marked. */
void wording_print_error(const struct invocation *invocation, const char *agent,
                         const struct error *err);

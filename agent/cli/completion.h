/* Completion for bash and zsh. Their scripts hold no names: they ask the program, so they never go
 * out of date. No agent is asked, since a method search would attach to the app. */
#pragma once

#include "agent/cli/invocation.h"

/* The hidden command that the scripts run. */
#define COMPLETION_COMMAND "__complete"

extern const struct field completion_fields[];

MUST_USE bool completion_print_script(const struct invocation *invocation, struct error *err);

/* `words` follow the program's name, and the last is being typed. Prints what it may become, a line
 * each. */
void completion_print_candidates(char **words);

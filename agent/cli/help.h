#pragma once

#include "agent/cli/invocation.h"

/* All commands, and the flags that they share. */
void help_print(FILE *out);
/* One command, with the flags of its fields. */
void help_print_command(FILE *out, const struct command *command);

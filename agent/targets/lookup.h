/* Picks the process that a user means. */
#pragma once

#include "agent/processes/discovery.h"

/* `wanted` is an id, a pid, a name or "default". Returns one of found->processes, or NULL with an
 * error that lists the choices: ERR_NOT_FOUND for none, ERR_UNSUPPORTED for several. */
const struct dotnet_process *lookup_process(const struct discovery *found, const char *wanted,
                                            struct error *err);

/* Whether `wanted` can mean it, in any of those ways. */
bool lookup_matches(const struct dotnet_process *process, const char *wanted);

/* The rules that are in force while the soak takes its steps and kills the agent. */
#pragma once

#include "tests/support/e2e.h"

/* Those that probe methods are added only if they `may_probe`. */
void rules_add(struct sidecar *sidecar, bool may_probe);
/* Each must have fired, and outlived the agents that were killed. Deletes them. Returns at least
 * how many methods they have had probed. */
long rules_check_and_delete(struct sidecar *sidecar);
/* How often each has fired. */
void rules_report(void);

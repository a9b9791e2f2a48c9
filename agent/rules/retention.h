/* Removes the finished captures that rules no longer keep. */
#pragma once

#include "agent/rules/rule_set.h"

/* The captures of a rule that has been deleted stay, until the store needs their room. */
void retention_apply(struct store *store, const struct rule_statuses *rules);

/* Removes the captures in which an earlier agent waited for conditions. Before any rule runs. */
void retention_remove_old_triggers(struct store *store);

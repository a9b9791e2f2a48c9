/* The formats of a report's `tree`, as call_tree_json made it. It has come from a file, so it may
 * have any shape. */
#pragma once

#include "agent/recording/report_sum.h"
#include "agent/stacks/profile.h"
#include "agent/stacks/weight.h"
#include "profiler/shared/base/writer.h"

#include <jansson.h>

/* For a node, and for anything else that has a node's weights. */
extern const struct sum_rule tree_report_sum_rules[];

/* A stack_lister, for `report.tree`. */
MUST_USE bool tree_report_list_stacks(struct profile *profile, const json_t *report);

/* For a terminal: callers above callees, with a line that counts the paths too light to show. */
void tree_report_write_text(struct writer *out, const struct weight *weights, const json_t *tree);

/* The report of `stacks` in the formats other than JSON. */
#pragma once

#include "agent/recording/kind.h"
#include "agent/stacks/weight.h"

extern const struct weight dump_weights[];

report_writer dump_report_write_text;
stack_lister dump_report_list_stacks;

/* A stored trace's events and report, in each format. */
#pragma once

#include "agent/recording/kind.h"
#include "agent/stacks/weight.h"

extern const struct weight trace_weights[];

event_writer trace_write_event;
report_writer trace_write_text;

/* The roots, and how many callees are followed. */
void trace_write_details(struct writer *out, const json_t *capture);

/* The nodes of the PART_TREE among these. It has failed if there is none. */
struct reader trace_find_tree(struct reader parts);

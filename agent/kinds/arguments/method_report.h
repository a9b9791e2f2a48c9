/* The report of a capture of calls: counts and durations for each method. */
#pragma once

#include "agent/kinds/arguments/probed_methods.h"
#include "agent/recording/kind.h"

/* {methods: [{method, signature, stats, in_flight, failures, duration_ns}]}, in the list's order.
 * `duration_ns` is left out where no call was timed. NULL when out of memory. */
json_t *method_report_make(const struct probed_methods *methods, const struct tally *tally);

report_writer method_report_write_text;

/* What is being probed and what is not, from the capture's `methods`. */
void method_report_write_states(struct writer *out, const json_t *capture);

/* {p50, p95, p99, max} */
json_t *method_report_durations(const struct durations *durations);

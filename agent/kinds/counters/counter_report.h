/* Sums up events of the kind `counters`, by the counters' names. A zeroed one is empty. */
#pragma once

#include "agent/kinds/counters/counter_event.h"
#include "agent/support/numbering.h"

struct counter_report {
    struct numbering totals; /* by name and unit */
};

void counter_report_free(struct counter_report *report);
void counter_report_add(struct counter_report *report, struct counter_event event);
/* NULL if memory has ever run out. */
json_t *counter_report_json(const struct counter_report *report);
/* {NAME: its highest value}, or NULL. */
json_t *counter_report_highest(const struct counter_report *report);

extern const struct merger counter_merger;

void counter_report_write_text(struct writer *out, const json_t *capture, const json_t *report);

/* The report of an `exceptions` capture: groups by type, and the lines of the throw and the catch.
 */
#pragma once

#include "agent/kinds/exceptions/exception_event.h"
#include "agent/stacks/frame_table.h"
#include "agent/support/numbering.h"

struct exception_report {
    struct recording *recording;
    struct frame_table *frames;
    struct numbering groups;
    /* By the profiler's number: ours plus 1, or 0 for none yet. */
    uint32_t numbers[EXCEPTION_MAX_GROUPS + 1];
    uint64_t count, ungrouped;
};

/* `report` is zeroed. The others must outlive it. */
void exception_report_init(struct exception_report *report, struct recording *recording,
                           struct frame_table *frames);
void exception_report_free(struct exception_report *report);

/* Counts an event. `caught_in` is a frame's number, or NUMBERING_NONE. False when out of memory. */
MUST_USE bool exception_report_add(struct exception_report *report,
                                   const struct exception_details *details, struct stack stack,
                                   uint32_t caught_in);
/* `group` is the profiler's number. */
void exception_report_count(struct exception_report *report, uint64_t group, uint64_t count,
                            int64_t wall_ns);
/* Of that group in the report, from 1; or 0 for none. */
uint32_t exception_report_id(const struct exception_report *report, uint64_t group);

json_t *exception_report_json(const struct exception_report *report);
report_writer exception_report_write_text;

extern const struct sum_rule exception_sum_rules[];
extern const struct merger exception_merger;

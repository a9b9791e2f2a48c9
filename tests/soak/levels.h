/* What the shop and the agent hold at a moment when no capture runs and no plug-in is loaded. */
#pragma once

#include "tests/soak/steps.h"

struct holdings {
    long descriptors;
    long threads;   /* without those that the runtime starts and ends as the load changes */
    long memory_kb; /* resident, and not backed by a file; the ring counts in full */
    long code_kb;   /* the part of that in which the runtime keeps compiled code and its tables */
};

struct levels {
    struct holdings app, agent;
    long app_heap_kb; /* in use from malloc */
    long profiler_heap_kb, profiler_mappings;
    long plugins_loaded, plugins_stuck;
    struct steps_totals totals;
};

struct levels levels_measure(struct shop *shop);
void levels_print_heading(void);
void levels_print(long seconds, const struct levels *levels);
